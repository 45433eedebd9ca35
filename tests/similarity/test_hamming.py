import numpy as np
import pytest

from engine.errors import InputError
from engine.similarity.hamming import HammingIndex, nearest_earlier

SHAPES = {
    "even": 2**64 - 1,
    "low half": 2**32 - 1,
    "high bits": (2**20 - 1) << 44,
    "scattered": 0x1111_1111_1111_1111,
    "few values": 0x8000_0001_0000_0001,
}


def clustered_keys(seed, count, varying=2**64 - 1):
    random = np.random.default_rng(seed)
    centres = random.integers(0, 2**64, count // 4 + 1, np.uint64) & np.uint64(varying)
    keys = random.choice(centres, count)
    for _ in range(8):
        keys ^= (random.random(count) < 0.25).astype("u8") << random.integers(0, 64, count, "u8")
    return keys


def distances(left, right):
    return np.bitwise_count(left[:, np.newaxis] ^ right)


@pytest.mark.parametrize("radius", [0, 1, 2, 3, 4, 7, 12, 20, 64])
@pytest.mark.parametrize("shape", SHAPES)
def test_queries_and_pairs_equal_comparing_everything(shape, radius):
    for count in (0, 1, 40, 1200):
        keys, probes = np.split(clustered_keys(radius, count + 100, SHAPES[shape]), [count])
        index = HammingIndex(keys, radius)
        assert np.array_equal(
            index.pairs(), np.argwhere(np.triu(distances(keys, keys) <= radius, 1))
        )
        assert np.array_equal(index.query(probes), np.nonzero(distances(probes, keys) <= radius))


@pytest.mark.parametrize("radius", [3, 7])
def test_a_large_index_is_exact_too(radius):
    keys = clustered_keys(1, 200_000)
    index = HammingIndex(keys, radius)
    near = distances(keys[:50], keys) <= radius
    assert np.array_equal(index.query(keys[:50]), np.nonzero(near))
    pairs = index.pairs()
    assert np.array_equal(pairs[pairs[:, 0] < 50], np.argwhere(np.triu(near, 1)))


@pytest.mark.parametrize("radius", [0, 3, 7])
def test_crowded_buckets_are_searched_exactly(radius):
    spread = clustered_keys(4, 1500)
    keys = np.concatenate([spread, spread[0] ^ clustered_keys(5, 1500, 0x0101_0101_0101_0101)])
    keys = np.append(keys, [spread[1]] * 300)
    near = distances(keys, keys) <= radius
    index = HammingIndex(keys, radius)
    assert np.array_equal(index.pairs(), np.argwhere(np.triu(near, 1)))
    assert np.array_equal(index.query(keys), np.nonzero(near))


def test_rows_continue_across_additions():
    keys = clustered_keys(2, 900)
    index = HammingIndex()
    for part in np.split(keys, [500, 500, 501, 600, 620, 621, 800]):
        index.add(part)
        held = keys[: len(index)]
        assert np.array_equal(index.pairs(), HammingIndex(held).pairs())
        assert np.array_equal(index.query(keys), np.nonzero(distances(keys, held) <= 3))


def test_the_index_keeps_its_own_copy():
    keys = np.uint64([0, 1])
    index = HammingIndex(keys)
    keys[1] = 2**64 - 1
    assert index.pairs().tolist() == [[0, 1]]


def test_python_and_signed_integers_keep_every_bit():
    index = HammingIndex([2**64 - 1, 5, 2**64 - 2], radius=0)
    assert index.query([-2, 5])[1].tolist() == [2, 1]
    assert index.query(np.int64([-1]))[1].tolist() == [0]
    assert index.query(2**64 - 2)[1].tolist() == [2]


@pytest.mark.parametrize("keys", [[0.5], np.zeros(2), [[1, 2]], ["1"], [2**64], None, [1, [2]]])
def test_anything_but_integers_is_refused(keys):
    with pytest.raises(InputError, match="fingerprints must be 64-bit integers"):
        HammingIndex(keys)


@pytest.mark.parametrize("radius", [-1, 65, 2.5, "3"])
def test_a_bad_radius_is_refused(radius):
    with pytest.raises(InputError, match="radius must be"):
        HammingIndex([1], radius)


def test_the_nearest_earlier_rows_come_first():
    keys = clustered_keys(3, 600)
    apart = distances(keys, keys)
    for row, nearest in enumerate(nearest_earlier(keys, 7, 3, patience=600)):
        found = nearest[nearest != row]
        assert len(set(found)) == len(found)
        assert (found < row).all()
        assert apart[row, found].tolist() == sorted(d for d in apart[row, :row] if d <= 7)[:3]
