import gzip

import pytest

from engine.parse import sitemaps
from engine.parse.sitemaps import Listed, Listing, read_listing

URL = "http://h/maps/list"
NEW_YEAR = 1704067200  # 2024-01-01T00:00:00Z


def urls(body):
    return [listed.url for listed in read_listing(body, URL).pages]


def test_a_sitemap_gives_its_pages_and_dates_but_not_its_images():
    body = b"""\xef\xbb\xbf <?xml version="1.0"?><s:urlset xmlns:s="x">
        <s:url><i:image><i:loc>/no.png</i:loc></i:image><s:loc> http://h/a?b&amp;c&reg=1 </s:loc>
               <s:lastmod>2024-01-01T01:00+01:00</s:lastmod></s:url>
        <s:url><s:loc><![CDATA[/b]]></s:loc><s:lastmod>2024-01</s:lastmod></s:url>
        <s:url><s:loc>/c</s:loc><s:lastmod>soon</s:lastmod></s:url><s:url/>
        <s:url><s:loc>/c</s:loc></s:url><s:url><s:loc>file:///etc/hosts</s:loc></s:url>"""
    assert read_listing(body, URL) == Listing(
        [
            Listed("http://h/a?b&c&reg=1", NEW_YEAR),
            Listed("http://h/b", NEW_YEAR),
            Listed("http://h/c"),
        ]
    )


def test_an_index_gives_further_listings():
    body = "<sitemapindex><sitemap><loc>é.xml</loc></sitemap></sitemapindex>".encode("utf-16")
    assert read_listing(body, URL) == Listing(listings=[Listed("http://h/maps/%C3%A9.xml")])


def test_feeds_give_their_entries():
    rss = b"""<rss><channel><link>/no</link><item><description>a<br>b</description><link>/a</link>
        <pubDate>Mon, 01 Jan 2024 00:00:00 GMT</pubDate></item><item><guid>http://h/b</guid></item>
        <item><guid isPermaLink="false">http://h/no</guid></item></channel></rss>"""
    atom = b"""<feed xml:base="/blog/"><link href="/no"/><entry><link rel="edit" href="/no"/>
        <link href="c"/><published>2020-01-01</published>
        <updated>2024-01-01T00:00:00Z</updated></entry>"""
    assert read_listing(rss, URL).pages == [Listed("http://h/a", NEW_YEAR), Listed("http://h/b")]
    assert read_listing(atom, URL).pages == [Listed("http://h/blog/c", NEW_YEAR)]


def test_a_gzipped_text_list_is_told_after_unpacking():
    assert urls(gzip.compress(b"http://h/a\r\n\r\nwords\r\nhttp://h/b")) == [
        "http://h/a",
        "http://h/b",
    ]


def test_a_cut_file_gives_only_whole_urls():
    whole = [f"http://h/{number}/end" for number in range(5000)]
    listing = read_listing(gzip.compress("\n".join(whole).encode())[:5000], URL)
    assert listing.problem == "damaged gzip"
    assert [page.url for page in listing.pages] == whole[: max(len(listing.pages), 1000)]
    assert urls(b"<urlset><url><loc>/a</loc></url><url><loc>/b") == ["http://h/a"]


def test_entities_are_never_expanded_or_fetched(tmp_path):
    (tmp_path / "secret").write_text("secret")
    body = f"""<!DOCTYPE urlset [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "file://{tmp_path}/secret">]>
        <urlset><url><loc>/&a;&b;</loc></url></urlset>"""
    assert urls(body.encode()) == ["http://h/&a;&b;"]


@pytest.mark.parametrize("body", [b"<!doctype html><html><a href=/a>", b"Not found"])
def test_an_error_page_is_no_listing(body):
    assert read_listing(body, URL) == Listing(problem="not a sitemap or a feed")


@pytest.mark.parametrize(
    ("limit", "value", "problem"),
    [
        ("MAX_LISTING_BYTES", 1 << 20, "larger than 1 MB"),
        ("MAX_LISTED", 1, "more than 1 URLs"),
        ("MAX_TOKENS", 6, "more than 6 tags or lines"),
    ],
)
def test_reading_stops_at_a_limit_and_keeps_what_came_before(monkeypatch, limit, value, problem):
    monkeypatch.setattr(sitemaps, limit, value)
    body = b"<urlset><url><loc>/a</loc></url>" + b" " * (3 << 20) + b"<url><loc>/b</loc></url>"
    assert read_listing(gzip.compress(body), URL) == Listing(
        [Listed("http://h/a")], problem=problem
    )


def test_every_crawler_commons_file_is_read(public_data):
    counts = {}
    for folder in ("sitemaps", "rss"):
        for path in (public_data / "crawler-commons" / folder).rglob("*.*"):
            listing = read_listing(path.read_bytes(), URL)
            assert not listing.problem, path
            counts[path.name] = len(listing.pages + listing.listings)
    assert counts.pop("hebdenbridgetimes-articles-sitemap.xml") == 74
    assert counts.pop("sitemap.index.xml") == 15
    assert sorted(counts.values()) == [1] * 2 + [2] * 7 + [3] * 5 + [5, 5, 7]
