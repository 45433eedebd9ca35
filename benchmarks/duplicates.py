"""Fingerprints beside rensa, and duplicate groups against exact Jaccard similarity."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from rensa import RMinHash
from scipy.sparse import csr_array, tril

from benchmarks.harness import measure
from benchmarks.harness.parsed import main_texts
from benchmarks.harness.report import progress, table
from benchmarks.harness.work import cached
from engine._native.strings import Strings
from engine._native.words import Analyzer, split_words
from engine.similarity.duplicates import Rows, group
from engine.similarity.simhash import fingerprints

PARTS = ("fingerprints", "groups")
WORD_BITS = 21


@click.command(help=__doc__)
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--rounds", default=3)
def main(parts: Sequence[str], rounds: int) -> None:
    texts = main_texts()
    if "fingerprints" in parts:
        _fingerprints(texts[::10], rounds)
    if "groups" in parts:
        _groups(texts, rounds)


def _fingerprints(sample: Sequence[bytes], rounds: int) -> None:
    texts = [text.decode() for text in sample]

    def rensa(split: Callable[[str], list[str]]) -> None:
        for words in (split(text.lower()) for text in texts):
            shingles = map(" ".join, zip(words, words[1:], words[2:], strict=False))
            RMinHash(64, 1).update(list(shingles))

    contenders: dict[str, Callable[[], object]] = {
        "Engine": lambda: fingerprints(Strings.of(texts)),
        "rensa, from words": lambda: rensa(re.compile(r"\w+").findall),
        "rensa, split only at spaces": lambda: rensa(str.split),
    }
    runs = measure.race(contenders, rounds)
    megabytes = sum(map(len, sample)) / 1e6
    table(
        f"Fingerprints of three-word shingles, from {megabytes:.0f} MB of text",
        ["maker", "MB/s", "times Engine's time"],
        [[name, megabytes / took, took / runs["Engine"][0]] for name, (took, _) in runs.items()],
    )


def _groups(texts: Sequence[bytes], rounds: int) -> None:
    """Exact copies, which are easy, are left out of the scores."""
    texts = list(dict.fromkeys(texts))
    column = Strings.of(texts)
    keys, digests = fingerprints(column), np.asarray(column.hashes())
    read_rows = 0

    def read(rows: Rows) -> Strings:
        nonlocal read_rows
        read_rows += len(rows)
        return Strings.gather([column], np.zeros_like(rows), rows)

    def find_truth(folder: Path) -> None:
        np.save(folder / "pairs.npy", _alike_pairs(texts))

    seconds, found = measure.race({"": lambda: group(keys, digests, read)}, rounds)[""]
    leader_of: list[int] = found.tolist()
    alike = np.load(cached("parsed/alike", find_truth) / "pairs.npy").tolist()
    best = list(range(len(texts)))  # The groups that comparing with every leader would give.
    for row, earlier in alike:
        if best[row] == row and best[earlier] == earlier:
            best[row] = earlier
    folded = sum(leader != row for row, leader in enumerate(leader_of))
    foldable = sum(leader != row for row, leader in enumerate(best))
    right = sum(leader_of[row] == earlier for row, earlier in alike)

    def pair_scores(leaders: list[int]) -> tuple[int, float, float]:
        pairs = sum(size * (size - 1) // 2 for size in Counter(leaders).values())
        true = sum(leaders[row] == leaders[earlier] for row, earlier in alike)
        return pairs, true / pairs, true / len(alike)

    table(
        f"{len(texts):,} distinct main texts, grouped in {seconds:.2f} s"
        f" with {read_rows // rounds:,} reads, against a Jaccard similarity of 0.9",
        ["counted", "number", "precision", "recall"],
        [
            ["pages folded under a leader", folded, right / folded, right / foldable],
            ["pairs in one group", *pair_scores(leader_of)],
            ["the same, comparing with every leader", *pair_scores(best)],
        ],
    )


def _alike_pairs(texts: Sequence[bytes]) -> NDArray[np.int64]:
    """Every row and earlier row that are alike, in order, found without any hashing.

    Two such sets must share one of the rarest tenth of the members of each.
    """
    progress("Finding the true duplicates")
    numbers: dict[bytes, int] = {}
    sets = []
    for text in texts:
        words = split_words(text, Analyzer.PLAIN) or [text]
        ids = np.array([numbers.setdefault(word, len(numbers) + 1) for word in words])
        ids = np.pad(ids, (0, max(3 - len(ids), 0)))
        sets.append(np.unique((ids[:-2] << WORD_BITS | ids[1:-1]) << WORD_BITS | ids[2:]))
    assert len(numbers) < 1 << WORD_BITS
    _, members, counts = np.unique(np.concatenate(sets), return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(counts))
    sizes = np.array([len(each) for each in sets])
    sets = [np.sort(each) for each in np.split(rarity[members], np.cumsum(sizes)[:-1])]

    def matrix(rows: list[NDArray[np.int64]]) -> csr_array:
        starts = np.cumsum([0, *map(len, rows)])
        entries = np.ones(starts[-1], np.int32), np.concatenate(rows), starts
        return csr_array(entries, (len(rows), len(counts)))

    whole, rarest = matrix(sets), matrix([each[: len(each) // 10 + 1] for each in sets])
    candidates = tril(rarest @ rarest.T, -1, "csr")
    marks = np.zeros(len(counts), np.int32)
    pairs = []
    for row, others in enumerate(np.split(candidates.indices, candidates.indptr[1:-1])):
        others = np.sort(
            others[10 * abs(sizes[others] - sizes[row]) <= sizes[others].clip(sizes[row])]
        )
        marks[sets[row]] = 1
        shared = whole[others] @ marks
        marks[sets[row]] = 0
        union = sizes[others] + sizes[row] - shared
        pairs += [(row, other) for other in others[10 * shared >= 9 * union]]
    return np.array(pairs)
