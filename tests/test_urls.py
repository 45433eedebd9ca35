import json
import random
import subprocess
import sys

import pytest

from engine.errors import SeedError
from engine.urls import MAX_URL_LENGTH, from_typed, host_of, normalise, origin_of

TOKEN = "0123456789abcdef0123456789abcdef"


def test_every_web_platform_case_gives_its_url_or_none(public_data):
    cases = json.loads((public_data / "wpt-url/urltestdata.json").read_text())
    web = 0
    for case in (case for case in cases if isinstance(case, dict)):
        expected = None
        if case.get("protocol") in ("http:", "https:"):
            web += 1
            query = case["search"] or "?" * case["href"].partition("#")[0].endswith("?")
            expected = f"{case['protocol']}//{case['host']}{case['pathname']}{query}"
            assert host_of(expected) == case["hostname"]
            assert origin_of(expected) == f"{case['protocol']}//{case['host']}"
        elif case.get("protocol") == "file:" and (case["base"] or "").startswith("file:"):
            continue
        assert normalise(case["input"], case["base"]) == expected, case
    assert web == 247


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("HTTP://User:Secret@Example.ORG:80/a/../b#c", "http://example.org/b"),
        ("http://bücher.example/é?é", "http://xn--bcher-kva.example/%C3%A9?%C3%A9"),
        ("http://h/?utm_source=a&id=3&FBCLID=b", "http://h/?id=3"),
        ("http://h/p?utm_source=a", "http://h/p"),
        (f"http://h/?sid={TOKEN}&t=1", "http://h/?t=1"),
        ("http://h/?sid=42&session=keynote&ref=v2", "http://h/?sid=42&session=keynote&ref=v2"),
        ("http://h/a;jsessionid=A1.node2?x=1", "http://h/a?x=1"),
        ("http://h/(S(abcdefghijklmnopqrstuvwx))/a.aspx", "http://h/a.aspx"),
        ("http://h/a/..;jsessionid=1/b", "http://h/b"),
        ("http://h/@me?to=a@b", "http://h/@me?to=a@b"),
        ("../../a/b/p.html", "http://h/a/b/p.html"),
        ("/../../a/b/p.html", "http://h/a/b/p.html"),
        ("http://[your-server]/x", None),
        ("mailto:a@example.org", None),
        ("file:///etc/hosts", None),
        ("/" + "a" * MAX_URL_LENGTH, None),
        ("/caf\udce9", "http://h/caf%E9"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_normal_form(written, normal):
    assert normalise(written, "http://h/a/b/p.html") == normal


def test_a_file_has_one_spelling_and_no_host():
    base = "file:///docs/index.html"
    assert normalise("a (1).html?v=2", base) == "file:///docs/a%20%281%29.html"
    assert normalise("%61%20%281).html", base) == "file:///docs/a%20%281%29.html"
    assert normalise("//cdn.example/x", base) is None
    assert normalise(base) is None


def test_normalising_twice_changes_nothing():
    pieces = [*"/?&#=.;@:% \\é", "..", "%2e", "a", "utm_x=1", ";jsessionid=1", f"sid={TOKEN}"]
    pieces += ["/(S(abcdefghijklmnopqrstuvwx))", ";jsession", "id="]
    generator = random.Random(1)
    for _ in range(20_000):
        base = generator.choice(["https://h/a/b?c", "file:///a/b"])
        if url := normalise("".join(generator.choices(pieces, k=generator.randrange(9))), base):
            assert normalise(url, base) == url


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.org", "https://example.org/"),
        (" <Example.org/Docs> ", "https://example.org/Docs"),
        ("example.org:443", "https://example.org/"),
        ("example.org:80", "http://example.org/"),
        ("example.org:8080/a", "http://example.org:8080/a"),
        ("localhost:8000/docs", "http://localhost:8000/docs"),
        ("127.0.0.1", "http://127.0.0.1/"),
        ("[::1]:81", "http://[::1]:81/"),
        ("wiki", "http://wiki/"),
        ("HTTP://example.org", "http://example.org/"),
    ],
)
def test_a_typed_seed_gets_its_scheme(typed, url):
    assert from_typed(typed) == url


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "htps://a.org",
        "http//a.org",
        "https//a.org",
        "ftp://a.org",
        "./docs",
        "/srv/www",
        "two words",
        "a,org",
        "a..org",
        "a.org:99999",
        "8000",
        "http://",
        "mailto:me@a.org",
    ],
)
def test_a_mistyped_seed_is_named(typed):
    with pytest.raises(SeedError, match=repr(typed)):
        from_typed(typed)


def test_importing_does_not_load_the_url_parser():
    code = "import sys, engine.urls; sys.exit('ada_url' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
