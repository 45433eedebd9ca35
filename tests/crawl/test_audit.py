import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from loopback import Reply, moved, page

from engine.config import Settings
from engine.crawl import audit
from engine.errors import FormatError
from engine.store import crawlstate


def test_explain_tells_where_a_url_was_found_and_what_came_of_it(serve, crawler):
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /docs/secret",
            "/docs/": page("old", "secret", "gone", "quiet", "draft", "/blog", "logo.png"),
            "/docs/old": moved("new"),
            "/docs/new": page(),
            "/docs/quiet": "<meta name=robots content=noindex>Hush",
            "/docs/listed": page(),
        }
    )
    site.pages["/docs/sitemap.xml"] = Reply(f"{site.url}/docs/listed", type="text/plain")
    crawler(f"{site.url}/docs/", exclude=["*/draft"])
    expected = {
        "/docs/#top": "It is a seed. It was fetched on 20",
        "/docs/old": f"redirects permanently to {site.url}/docs/new",
        "/docs/new": f"found by a redirect from {site.url}/docs/old",
        "/docs/secret": "1 click from a seed. It was skipped: forbidden by robots.txt",
        "/docs/gone": "HTTP 404 Not Found",
        "/docs/quiet": "asks not to be indexed",
        "/docs/draft": "matches `exclude`",
        "/docs/logo.png": "not HTML, text or PDF",
        "/docs/listed": f"listed in {site.url}/docs/sitemap.xml",
        "/blog": "outside the scope",
        "/docs/secret/unlinked": f"links to it. {site.url}/robots.txt forbids it",
        "/unlinked": "links to it. It would be skipped: outside the scope",
    }
    for path, words in expected.items():
        assert words in " ".join(audit.explain(crawler.data, site.url + path, Settings()).lines)
    counts = {"known": 10, "fetched": 5, "queued": 0, "failed": 1, "skipped": 4}
    assert audit.crawl_counts(crawler.data) == counts


def test_a_folder_that_was_never_crawled_is_sound_and_stays_untouched(tmp_path):
    assert audit.check_state(tmp_path) == []
    assert audit.crawl_counts(tmp_path)["known"] == 0
    assert audit.explain(tmp_path, "example.org", Settings()).stage == "unknown"
    assert list(tmp_path.iterdir()) == []


def test_the_state_can_be_read_during_a_crawl(serve, crawler):
    seen = []
    site = serve({"/": page()})
    crawler(site.url, on_progress=lambda _: seen.append(audit.crawl_counts(crawler.data)))
    assert seen[0]["queued"] == 1


def test_a_state_of_a_newer_version_is_refused_and_kept(serve, crawler):
    crawlstate.CrawlState(crawler.data, write=True).close()
    with closing(sqlite3.connect(crawlstate.path_in(crawler.data))) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(FormatError, match="version 99"):
        crawler(serve({}).url)
    assert "version 99" in audit.check_state(crawler.data)[0]


def test_the_coordinator_never_loads_aiohttp():
    code = "import sys, engine.crawl.audit, engine.crawl.run; sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
