import random

import numpy as np
import pytest

from engine._native.strings import Strings
from engine.similarity import duplicates
from engine.similarity.simhash import fingerprints


def grouped(texts, keys=None, reads=None):
    def read(rows):
        assert rows.dtype == np.uint32
        assert 0 < len(rows) <= duplicates.BATCH_ROWS
        assert rows.tolist() == sorted(set(rows))
        if reads is not None:
            reads.extend(rows)
        return Strings.of(texts[row] for row in rows)

    column = Strings.of(texts)
    keys = fingerprints(column) if keys is None else np.uint64(keys)
    return duplicates.group(keys, np.asarray(column.hashes()), read).tolist()


def span(start, end):
    """A text whose shingles are the numbers from start up to end."""
    return " ".join(f"w{number}" for number in range(start, end + 2))


def similarity(left, right):
    one, other = (
        set(zip(words, words[1:], words[2:], strict=False))
        for words in (left.split(), right.split())
    )
    return len(one & other) / len(one | other)


def edited_copies(seed):
    chance = random.Random(seed)
    texts = [span(1000 * number, 1000 * number + 200) for number in range(40)]
    for _ in range(260):
        words = chance.choice(texts).split()
        for _ in range(chance.choice([0, 1, 1, 2, 4])):
            words[chance.randrange(len(words))] = f"x{chance.random()}".replace(".", "")
        texts.append(" ".join(words))
    chance.shuffle(texts)
    return texts


def test_exact_copies_fold_and_unrelated_texts_stay_without_being_read():
    reads = []
    assert grouped(["b c d", "a", "b c d", "e f", "a"], reads=reads) == [0, 1, 0, 3, 1]
    assert reads == []


def test_no_rows_make_no_groups():
    assert grouped([]) == []


@pytest.mark.parametrize(("shared", "leader"), [(90, 0), (89, 1)])
def test_the_threshold_is_exactly_nine_tenths(shared, leader):
    assert grouped([span(0, 100), span(0, shared)], keys=[0, 0]) == [0, leader]
    assert grouped([span(0, shared), span(0, 100)], keys=[0, 0]) == [0, leader]
    assert grouped([span(0, 95), span(95 - shared, 100)], keys=[0, 0]) == [0, leader]


def test_small_differences_do_not_chain():
    texts = [span(start, start + 100) for start in (0, 4, 8, 12)]
    assert grouped(texts, keys=[0] * 4) == [0, 0, 2, 2]


@pytest.mark.parametrize("seed", range(3))
def test_every_fold_is_right_and_no_two_close_leaders_are_alike(seed):
    texts = edited_copies(seed)
    keys = fingerprints(Strings.of(texts))
    leader_of = grouped(texts)
    for row, leader in enumerate(leader_of):
        assert leader_of[leader] == leader <= row
        assert similarity(texts[row], texts[leader]) >= 0.9
    leaders = sorted(set(leader_of))
    for one in leaders:
        for other in leaders:
            if one < other and int(keys[one] ^ keys[other]).bit_count() <= duplicates.RADIUS:
                assert similarity(texts[one], texts[other]) < 0.9


def test_the_memory_limit_does_not_change_the_groups(monkeypatch):
    texts = edited_copies(4)
    expected = grouped(texts)
    monkeypatch.setattr(duplicates, "KEPT_BYTES", 0)
    monkeypatch.setattr(duplicates, "BATCH_ROWS", 7)
    assert grouped(texts) == expected


def test_a_huge_cluster_is_one_group_and_each_text_is_read_once():
    common = span(0, 300)
    reads = []
    assert set(grouped([f"{common} {number}" for number in range(20_000)], reads=reads)) == {0}
    assert len(reads) == 20_000


def test_different_texts_with_one_fingerprint_stay_apart():
    texts = [f"page {number}" for number in range(50_000)]
    assert grouped(texts, keys=[7] * len(texts)) == list(range(len(texts)))
