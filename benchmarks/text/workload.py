"""Queries by class, and the one way that they are timed."""

import json
import os
import random
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.text.corpora import titles_and_sentences

Kind = Literal["any", "all", "phrase", "mixed"]  # Mixed queries have +, - and quotes of their own.
Hits = list[tuple[int, float]]  # Line numbers and textbook BM25 scores, best first.
Micros = NDArray[np.float64]

QUERIES_PER_CLASS = 300
CLASSES: dict[str, tuple[Kind, int, int]] = {  # With the least and the most words.
    "term": ("any", 1, 1),
    "AND": ("all", 2, 4),
    "OR": ("any", 2, 4),
    "long OR": ("any", 8, 12),
    "phrase": ("phrase", 2, 4),
}
REAL_CLASSES: dict[str, tuple[str, Kind]] = {
    "term": ("OR", "any"),  # There is only one.
    "union": ("OR", "any"),
    "intersection": ("AND", "all"),
    "phrase": ("phrase", "phrase"),
}


@dataclass(frozen=True, slots=True)
class Batch:
    """The queries of one class, as words with spaces between."""

    name: str
    kind: Kind
    queries: tuple[str, ...]

    def typed(self) -> list[str]:
        """The queries as a person types them, with phrases in quotes."""
        return [f'"{query}"' if self.kind == "phrase" else query for query in self.queries]


class Contender(Protocol):
    """An engine with an open index."""

    warm_up_passes: int

    def time(self, batch: Batch, limit: int) -> Micros | None:
        """The microseconds of each query in one pass, or None if it has no such queries."""


def seeded_batches(seed: int) -> list[Batch]:
    """Spans of real titles and sentences, from every site alike, with their stop words."""
    chance = random.Random(seed)
    sources = [texts for site in titles_and_sentences().values() for texts in site]

    def span(least: int, most: int) -> str:
        length = chance.randint(least, most)
        while True:
            words = chance.choice(chance.choice(sources)).split()
            start = chance.randint(0, max(len(words) - length, 0))
            # Engines disagree on what a repeated word weighs.
            if len(set(words[start : start + length])) == length:
                return " ".join(words[start : start + length])

    return [
        Batch(name, kind, tuple(span(least, most) for _ in range(QUERIES_PER_CLASS)))
        for name, (kind, least, most) in CLASSES.items()
    ]


def real_batches() -> list[Batch]:
    """The queries of quickwit-oss/search-benchmark-game, from the folder of public data."""
    file = Path(os.environ.get("ENGINE_TEST_DATA", ""), "benchmark-game-queries/queries.txt")
    if not file.exists():
        raise click.UsageError(f"{file} is missing; set ENGINE_TEST_DATA to the folder above it")
    found: dict[tuple[str, Kind], list[str]] = defaultdict(list)
    for entry in map(json.loads, file.read_text().splitlines()):
        name, kind = REAL_CLASSES.get(entry["tags"][0], ("mixed", "mixed"))
        query = entry["query"]
        found[name, kind].append(query if kind == "mixed" else query.strip('"').replace("+", ""))
    return [Batch(name, kind, tuple(queries)) for (name, kind), queries in found.items()]


def time_each(search: Callable[[str], object], queries: Sequence[str]) -> Micros:
    """The microseconds of each call."""
    clock = time.perf_counter_ns
    nanoseconds = []
    for query in queries:
        start = clock()
        search(query)
        nanoseconds.append(clock() - start)
    return np.array(nanoseconds, np.float64) / 1000


def best_times(
    contenders: Mapping[str, Contender], batches: Sequence[Batch], limit: int, passes: int
) -> dict[str, dict[str, Micros]]:
    """Each query's best time, by class and contender. They take turns at the whole set."""
    for contender in contenders.values():
        for batch in list(batches) * contender.warm_up_passes:
            contender.time(batch, limit)
    best: dict[str, dict[str, Micros]] = {batch.name: {} for batch in batches}
    for name in list(contenders) * passes:
        for batch in batches:
            if (times := contenders[name].time(batch, limit)) is not None:
                best[batch.name][name] = np.minimum(best[batch.name].get(name, times), times)
    return best
