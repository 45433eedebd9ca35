import random

from engine._native.urltable import UrlTable


def test_it_numbers_urls_as_a_dict_does():
    rng = random.Random(1)
    table, ids = UrlTable(), {}
    for _ in range(2000):
        batch = [f"http://h/{rng.randrange(30_000)}" for _ in range(rng.randrange(40))]
        unseen = [url for url in dict.fromkeys(batch) if url not in ids]
        ids |= {url: number for number, url in enumerate(unseen, len(ids) + 1)}
        assert table.add("\n".join(batch).encode()) == unseen
    assert len(table) == len(ids)
    for url in (f"http://h/{number}" for number in range(31_000)):
        assert table.find(url.encode()) == ids.get(url, 0)


def test_empty_lines_are_no_urls():
    assert UrlTable().add(b"\na\n\nb\n") == ["a", "b"]
