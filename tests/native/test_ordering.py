import random
from array import array

from engine._native.ordering import find_rows, merge_rows, sorted_rows
from engine._native.strings import Strings


def random_strings(rng, count):
    starts = [b"", b"https://example.org/", b"\0"]
    return [
        rng.choice(starts) + bytes(rng.choices(b"ab\0\xff", k=rng.randrange(4)))
        for _ in range(count)
    ]


def test_sorting_is_stable_and_by_bytes():
    rng = random.Random(1)
    for count in (0, 1, 2, 500):
        items = random_strings(rng, count)
        assert list(sorted_rows(Strings.of(items))) == sorted(range(count), key=items.__getitem__)


def test_merging_orders_by_string_then_source_and_flags_the_last_of_equals():
    rng = random.Random(2)
    columns = [sorted(set(random_strings(rng, count))) for count in (0, 80, 1, 200, 40)]
    chosen = [array("I", sorted(rng.sample(range(len(c)), len(c) * 2 // 3))) for c in columns]
    naive = sorted((columns[s][row], s, row) for s, rows in enumerate(chosen) for row in rows)
    sources, rows, is_last = merge_rows(list(map(Strings.of, columns)), chosen)
    assert list(zip(sources, rows, strict=True)) == [entry[1:] for entry in naive]
    texts = [entry[0] for entry in naive]
    assert list(is_last) == [a != b for a, b in zip(texts, [*texts[1:], None], strict=True)]


def test_finding_gives_the_rows_of_the_keys_that_are_there():
    rng = random.Random(3)
    column, keys = sorted(set(random_strings(rng, 100))), random_strings(rng, 100)
    found = find_rows(Strings.of(column), Strings.of(keys))
    assert list(found) == [column.index(key) for key in keys if key in column]
