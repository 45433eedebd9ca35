import json
import shutil

import pytest
from corpora import page, write_site
from playwright.sync_api import expect, sync_playwright
from running import eventually, get, hosted, serve

from engine import Engine

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = '<img src=x onerror="document.title=1"></a><script>document.title=1</script>'

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    trees = {f"{n}.html": page(f"Tree {n}", f"Tree number {n} bears fruit.") for n in range(14)}
    pages = trees | {"plums.html": page("All about plums", "A ripe plum is sweet.")}
    pages["index.html"] = page("Orchard", "Welcome.", *[(name, "this") for name in pages])
    record = {
        "id": "x",
        "url": "javascript:alert(1)",
        "title": HOSTILE,
        "text": f"hostile {HOSTILE}",
    }
    Engine(folder / "engine-data").add([record])
    with (
        hosted(write_site(folder / "site", pages)) as url,
        serve(url, "--workers", 1, cwd=folder) as server,
    ):
        assert json.loads(server.stdout.readline())["fetched"] == 16
        eventually(lambda: json.loads(get(f"{server.url}healthz")[2])["documents"] == 17)
        yield server.url, url


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def search(browser, site):
    tab, complaints = browser.new_page(), []
    tab.on(
        "console", lambda message: complaints.append(message.text) if site[0] in tab.url else None
    )

    def submit(query):
        tab.goto(site[0])
        tab.get_by_role("searchbox").fill(query)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")
        assert complaints == []
        return tab

    yield submit
    tab.close()


def test_a_person_searches_and_follows_a_result(search, site):
    tab = search("ripe plum")
    expect(tab.locator("mark")).to_have_text(["ripe", "plum"])
    expect(tab.locator("time")).to_contain_text("fetched 20")
    tab.get_by_role("link", name="All about plums").click()
    expect(tab).to_have_url(f"{site[1]}plums.html")


def test_paging_shows_every_result_once(search):
    tab = search("fruit")
    titles = tab.locator("h2").all_inner_texts()
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator("h2")).to_have_count(4)
    assert len(set(titles + tab.locator("h2").all_inner_texts())) == 14
    expect(tab.get_by_role("link", name="Next")).to_have_count(0)
    expect(tab.get_by_role("link", name="Previous")).to_be_visible()


def test_stored_and_typed_text_stays_text(search):
    query = f'hostile "></title>{HOSTILE}'.replace('"', "'")
    tab = search(query)
    expect(tab.get_by_role("searchbox")).to_have_value(query)
    expect(tab.locator("h2").first).to_have_text(HOSTILE)
    expect(tab.locator("img, script, a[href^=javascript]")).to_have_count(0)
