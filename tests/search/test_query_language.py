import random

import pytest
from corpora import ids, page, write_site

from engine import Engine, InputError

TEXTS = {
    "phrase": ("Caches", "a cold start hurts the cache"),
    "apart": ("Weather", "start the cache when it is very very cold"),
    "french": ("Démarrage", "démarrage à froid du cache"),
    "build": ("Cold builds", "configure --with-libc then make; exit code -1"),
    "error": ("", "TypeError: foo() takes 1 argument or none"),
}
SOURCES = {
    "phrase": ("https://a.example.org/docs/1", "en", "2024-01-15"),
    "apart": ("https://example.org/docs/2", "en-GB", "2025-06-01"),
    "french": ("https://example.org:8443/blog/3", "fr", "2025-06-02"),
    "build": ("https://notexample.org/", "en", "2026-01-01"),
    "error": ("", "", "2026-01-01"),
}
RECORDS = [(id_, *TEXTS[id_], *SOURCES[id_]) for id_ in TEXTS]


@pytest.fixture(scope="module", params=["word", "block", "document"])
def engine(tmp_path_factory, request):
    engine = Engine(tmp_path_factory.mktemp("data"), granularity=request.param)
    names = ("id", "title", "text", "url", "language", "fetched_at")
    for part in (RECORDS[:2], RECORDS[2:]):
        engine.add(dict(zip(names, values, strict=True)) for values in part)
        engine.index(merge=False)
    return engine


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"cold start" cache', "phrase"),
        ("“cold start”", "phrase"),
        ('"caches a"', ""),
        ('"start cold"~1', "phrase"),
        ('"cold start"~6', "phrase"),
        ('"cold start"~7', "phrase apart"),
        ("+cold cache", "phrase apart build"),
        ("cache -cold", "french"),
        ('cache -"cold start"', "apart french"),
        ("cache -cold-start", "apart french"),
        ("cache froid OR hurts", "phrase french"),
        ("(cold hurts) OR (froid cache) OR (make hurts)", "phrase french"),
        ("cache -(cold very)", "phrase french"),
        ("cache -(hurts OR froid)", "apart"),
        ("conf*", "build"),
        ("DEMAR*", "french"),
        ("cache -hur*", "apart french"),
        ("title:cold", "build"),
        ("title:cach*", "phrase"),
        ('Title:"cold builds"', "build"),
        ("title:(weather OR caches)", "phrase apart"),
        ("url:blog", "french"),
        ("site:example.org", "phrase apart french"),
        ("site:a.example.org cache", "phrase"),
        ("site:https://EXAMPLE.org/docs", "phrase apart"),
        ("site:example.org:8443", "french"),
        ("site:example.org configure", ""),
        ("cold -site:example.org", "build"),
        ("cold site:notexample.org OR site:a.example.org", "phrase build"),
        ("lang:en cache", "phrase apart"),
        ("lang:FR", "french"),
        ("before:2025-06-02", "phrase apart"),
        ("after:2025-06-02 cache", "french"),
        ("after:2025 before:2026", "apart french"),
    ],
)
def test_operators(engine, query, expected):
    assert set(ids(engine.search(query))) == set(expected.split())


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ('"cold hurts', "phrase"),
        ("(cold hurts", "phrase"),
        ("cold) hurts", "phrase"),
        ("hurts :", "phrase"),
        ("title: hurts", "phrase"),
        ("before:hurts", "phrase"),
        ("--with-libc", "build"),
        ("-configure", "build"),
        ("make --with-libc", "build"),
        ("exit code -1", "build"),
        ("TypeError: foo() takes 1 argument", "error"),
        ("OR", "error"),
        ("none OR", "error"),
        ("argument or unheard", "error"),
    ],
)
def test_what_is_not_an_operator_is_words(engine, query, first):
    assert engine.search(query)[0].id == first


def test_whatever_is_typed_is_a_query(engine):
    rng = random.Random(1)
    pieces = [*'"()*:+-~ 5\ud800\0“', " ", " ", "OR", "cold", "cache", "title:", "site:", "after:"]
    queries = ["".join(rng.choices(pieces, k=rng.randrange(14))) for _ in range(1500)]
    for query in [*queries, "(" * 4000 + "cold", "cold OR " * 1000, '"cold"~999999999']:
        for match in ("auto", "any"):
            results = engine.search(query, match=match, exact_total=True)
            assert results.total == len(set(ids(results))), query


def test_match_decides_which_words_are_needed(engine):
    assert ids(engine.search("cold hurts unheard", match="all")) == []
    assert ids(engine.search("cold hurts unheard"))[0] == "phrase"
    assert len(engine.search('"cold start" froid', match="any")) == 2


def test_plain_words_ignore_operators(engine):
    found = engine.searcher().top("hurts -froid", match="any", operators=False)
    assert {id_ for id_, _ in found} == {"phrase", "french"}


def test_a_prefix_matches_every_completion_however_many(tmp_path):
    engine = Engine(tmp_path)
    engine.add({"id": number, "text": f"item{number}"} for number in range(3000))
    engine.index()
    assert engine.search("item*", exact_total=True).total == 3000
    assert engine.search("item12*").total == 111


def test_a_site_filter_narrows_pages_by_path(tmp_path):
    engine = Engine(tmp_path / "data")
    site = {
        f"{folder}/{n}.html": page(f"{folder} {n}", f"plum {n}") for folder in "ab" for n in "12"
    }
    for base in ("https://example.org/", "http://www.example.org/", "https://example.com/"):
        engine.import_(write_site(tmp_path / "site", site), base_url=base)
    assert sorted(ids(engine.search("plum site:example.org/b/", ranking="bm25"))) == [
        f"{origin}/b/{n}.html"
        for origin in ("http://www.example.org", "https://example.org")
        for n in "12"
    ]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"query": "a" * 10_001}, "10,000 characters"),
        ({"query": "a* " * 33}, "32 filters and prefixes"),
        ({"query": "a", "limit": -1}, "limit"),
        ({"query": "a", "offset": -1}, "offset"),
        ({"query": "a", "match": "most"}, "match"),
        ({"query": "a", "ranking": "best"}, "ranking"),
    ],
)
def test_a_bad_argument_is_named(engine, arguments, named):
    with pytest.raises(InputError, match=named):
        engine.search(**arguments)
