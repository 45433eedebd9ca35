import random
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from loopback import page, word

from engine.crawl import traps
from engine.crawl.reading import SOFT_404
from engine.parse.page import Gone, interpret


def test_an_endless_calendar_is_cut_and_deep_articles_are_kept(serve, crawler):
    def agenda(path):
        if path.startswith("/agenda?y="):
            year = int(path.rpartition("=")[2])
            return page(f"?y={year + 1}", f"?y={year - 1}", text=f"No events in {year}")
        return None

    articles = {f"/article/{n}": page(n + 2, text=word(n)) for n in range(28)}
    articles |= {"/article/28": page(), "/article/29": page()}
    site = serve({"/": page("/agenda?y=2024", "/article/0", "/article/1"), "*": agenda, **articles})
    summary = crawler(site.url)
    assert set(articles) <= crawler.paths(site)
    assert summary.fetched < 230  # 31 pages, at most 80 unwatched, a run of 100, some in flight.
    assert summary.notes[0].startswith(f"Cut {site.url}/agenda?y=* (calendar)")


def test_facets_and_session_ids_are_cut(serve, crawler):
    rng = random.Random(1)

    def shop(path):
        chosen = dict(parse_qsl(urlsplit(path).query))
        if path.startswith("/forum"):
            return page(*(f"/forum?visit=a1{rng.getrandbits(96):024x}" for _ in range(2)))
        if not path.startswith("/shop"):
            return None
        filters = (f"/shop?{urlencode(chosen | {word(n): 'yes'})}" for n in range(12))
        goods = "</p><p>".join(rng.sample(["Hat", "Coat", "Scarf", "Boot", "Sock"], 3))
        return page(*filters, text=f"Filters: {' '.join(chosen)}</p><p>{goods}")

    summary = crawler(serve({"/": page("/shop", "/forum"), "*": shop}).url, max_pages=3000)
    assert summary.fetched < 1500
    assert {"trap: facets", "trap: session ids"} <= set(summary.skipped)


def test_endless_subdomains_are_cut(serve, crawler):
    def farm(path):
        host = f"{word(len(site.log))}.farm.localhost:{site.port}"
        return page(f"http://a{host}/", f"http://b{host}/") if path == "/" else None

    site = serve({"*": farm})
    seed = f"http://farm.localhost:{site.port}/"
    summary = crawler(seed, scope="domain", allow_addresses=["127.0.0.1"], max_pages=3000)
    assert summary.fetched < 1000
    assert summary.notes[0].startswith("Cut *.farm.localhost (endless subdomains)")


def test_a_long_honest_chain_with_dates_and_parameters_is_crawled_whole(serve, crawler):
    def diary(path):
        if not path.startswith("/diary"):
            return None
        day = int(path.rpartition("=")[2])
        return page(f"/diary?lang=en&day={min(day + 1, 699)}", text=f"I saw a {word(day)}")

    summary = crawler(serve({"/": page("/diary?lang=en&day=0"), "*": diary}).url)
    assert (summary.fetched, summary.notes) == (701, [])


def test_soft_404s_are_gone_and_lead_nowhere(serve, crawler):
    site = serve(
        {
            "/": page("/real", "/lost/cause", "/sorry"),
            "/real": page(),
            "/sorry": page("more/", text="Sorry, /sorry was not found at 10:31. Plums!"),
            "*": lambda path: page("more/", text=f"Sorry, {path} was not found at 10:{len(path)}."),
        }
    )
    summary = crawler(site.url)
    assert crawler.paths(site) == {"/", "/real", "/sorry"}
    assert isinstance(interpret(crawler.captures()[f"{site.url}/lost/cause"]), Gone)
    assert "/lost/more/" not in site.paths
    assert summary.errors == {SOFT_404: 2}


def test_a_front_page_that_is_shown_for_unknown_paths_is_kept(serve, crawler):
    site = serve({"/a": page("/", "/lost", text="Apples"), "*": page("/a", text="Welcome")})
    crawler(f"{site.url}/a")
    assert crawler.paths(site) == {"/", "/a"}


def test_a_repeating_path_ends_unless_traps_are_followed(serve, crawler):
    site = serve(
        {"*": lambda path: page("loop/", text=word(len(path))) if path[-1] == "/" else None}
    )
    summary = crawler(site.url)
    assert (summary.fetched, summary.skipped) == (4, {traps.REPEATING: 1})
    assert crawler(site.url, traps="follow", max_pages=10).fetched == 10


@pytest.mark.parametrize(
    ("path", "pattern"),
    [
        ("about/team.html", ""),
        ("item/1234", "item/*"),
        ("2024/05/plums.html", "*/*/plums.html"),
        ("view?id=7", "view?id=*"),
        ("shop?size=m&colour=red", "shop?*"),
        ("shop/red/large/wool/", "shop/**"),
    ],
)
def test_a_pattern_stars_what_looks_generated(path, pattern):
    assert traps.pattern_of(f"http://h/{path}") == (pattern and f"http://h/{pattern}")


def test_repeated_small_numbers_are_no_loop():
    assert not traps.repeats("http://h/law/1/1/1/1/1")
    assert traps.repeats("http://h/a/b/a/b/a/b/a/b")
