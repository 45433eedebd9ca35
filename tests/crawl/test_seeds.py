import socket

import pytest
from loopback import Reply, moved, page

from engine.errors import SeedError

TWO_FOLDERS = {
    "/": page("/docs/", "/blog/"),
    "/docs": moved("/docs/"),
    "/docs/": page("a", "/blog/", "/docs-old/"),
    "/docs/a": page("b"),
    "/docs/b": page(),
    "/blog/": page("post"),
    "/blog/post": page(),
}
DOCS = {"/docs/", "/docs/a", "/docs/b"}


def test_the_scope_is_the_folder_that_the_seed_leads_to_and_can_be_widened(serve, crawler):
    site = serve(TWO_FOLDERS)
    crawler(f"localhost:{site.port}/docs")
    site.url = f"http://localhost:{site.port}"
    assert crawler.paths(site) == DOCS

    site.log.clear()
    crawler(f"{site.url}/docs", scope="host")
    assert crawler.paths(site) == DOCS | {"/blog/", "/blog/post"}
    assert not DOCS & set(site.paths)

    site.log.clear()
    summary = crawler(f"{site.url}/docs", scope="host")
    assert (summary.fetched, site.paths) == (0, [])
    assert summary.notes[0].startswith("Nothing new")


def test_a_seed_that_moves_to_another_host_takes_the_scope_along(serve, crawler):
    new = serve(TWO_FOLDERS, "127.0.0.2")
    old = serve({"/": moved(f"{new.url}/docs/a", 302)})
    crawler(old.url, allow_addresses=["127.0.0.2"])
    assert crawler.paths(new) == {"/docs/a", "/docs/b"}


def test_other_seeds_leave_the_old_queue_for_a_run_without_seeds(serve, crawler):
    first, second = serve(TWO_FOLDERS), serve(TWO_FOLDERS)
    assert crawler(first.url, max_pages=1, exclude=["*/post"]).queued >= 2
    first.log.clear()
    assert crawler(f"{second.url}/docs/").fetched == 3
    assert first.paths == []
    crawler()
    assert crawler.paths(first) == DOCS | {"/", "/blog/"}
    assert crawler.paths(second) == DOCS


def test_a_depth_limit_counts_the_fewest_clicks_from_this_runs_seeds(serve, crawler):
    site = serve(
        {f"/{name}": page(following) for name, following in zip("abcde", "bcdef", strict=True)}
    )
    crawler(f"{site.url}/a", max_depth=2)
    assert crawler.paths(site) == {"/a", "/b", "/c"}
    crawler(f"{site.url}/c", max_depth=1)
    assert crawler.paths(site) == {"/a", "/b", "/c", "/d"}


def test_a_seed_that_failed_is_tried_again_when_typed_again(serve, crawler):
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /"})
    with pytest.raises(SeedError, match=r"^cannot crawl .*: forbidden by robots.txt; "):
        crawler(site.url)
    assert site.paths == ["/robots.txt"]
    site.pages = {}
    with pytest.raises(SeedError, match="HTTP 404 Not Found; check the address"):
        crawler(site.url)
    site.pages = {"/": page()}
    assert crawler(site.url).fetched == 1


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"/": moved("/a"), "/a": moved("/")}, "redirect loop"),
        ({"/": Reply(status=401)}, "HTTP 401 Unauthorized; give `credentials`"),
        ({"/": Reply(b"GIF89a", type="image/gif")}, "not HTML, text or PDF"),
        ({"/": Reply(status=429, headers={"Retry-After": 9000})}, "9,000 s away"),
    ],
)
def test_a_seed_that_leads_nowhere_is_one_line(serve, crawler, pages, cause):
    with pytest.raises(SeedError, match=cause) as raised:
        crawler(serve(pages).url)
    assert "\n" not in str(raised.value)


def test_a_mistyped_seed_is_refused_before_anything_is_written(crawler):
    with pytest.raises(SeedError, match="not a web address"):
        crawler("htp://localhost/")
    assert not crawler.data.exists()


def test_one_unreachable_seed_does_not_stop_the_others(serve, crawler):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{unheard.getsockname()[1]}/"
        summary = crawler(dead, serve(TWO_FOLDERS).url)
    assert summary.fetched == 6
    assert summary.failed_seeds == (f"cannot crawl {dead}: connection refused; check the address",)


def test_a_run_without_seeds_in_a_new_folder_says_so(crawler):
    assert crawler().notes == ["Nothing is queued; give a URL to start from"]


def test_a_seed_that_never_worked_is_not_remembered(serve, crawler):
    with pytest.raises(SeedError):
        crawler(serve({}).url)
    assert crawler().failed_seeds == ()


def test_a_bare_name_falls_back_to_http_if_it_has_no_tls(serve, crawler, monkeypatch):
    site = serve({"/": page()})
    # Only a public name on the usual port is taken for https, and a test can serve neither.
    monkeypatch.setattr("engine.crawl.from_typed", lambda _: f"https://127.0.0.1:{site.port}/")
    with pytest.raises(SeedError, match="TLS handshake failed"):
        crawler("https://plain.example")
    assert crawler("plain.example").fetched == 1
