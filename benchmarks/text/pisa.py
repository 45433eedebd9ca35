"""PISA with precomputed scores, called beneath its wrapper, and with its best algorithm."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from pyterrier_pisa import PisaIndex, _pisathon

from benchmarks.harness.report import progress
from benchmarks.harness.work import cached
from benchmarks.text.corpora import documents
from benchmarks.text.workload import Batch, Micros, time_each

ALGORITHMS = {
    "any": ("block_max_wand", "maxscore", "block_max_maxscore"),
    "all": ("block_max_ranked_and", "ranked_and"),
}


class Pisa:
    """It keeps no positions, so it answers no phrases."""

    warm_up_passes = 1

    def __init__(self, corpus: str) -> None:
        def build(folder: Path) -> None:
            progress(f"PISA is indexing the {corpus}")
            texts = enumerate(documents(corpus))
            _open(folder).index({"docno": str(line), "text": text} for line, text in texts)

        folder = cached(f"pisa/{corpus}", build)
        self._retriever = _open(folder).bm25(k1=1.2, b=0.75, precompute_impact=True)
        self._vocabulary = set((folder / "fwd.terms").read_text().split())
        self._fastest: dict[tuple[Batch, int], str] = {}

    def time(self, batch: Batch, limit: int) -> Micros | None:
        if batch.kind not in ALGORITHMS:
            return None
        # PISA would drop an unknown word from an AND, and do work that the others are spared.
        queries = [
            query if batch.kind == "any" or self._vocabulary.issuperset(query.split()) else ""
            for query in batch.queries
        ]
        if (batch, limit) not in self._fastest:
            self._fastest[batch, limit] = min(
                ALGORITHMS[batch.kind] * 2,  # Twice, since the first pass is a cold one.
                key=lambda algorithm: time_each(self._search(algorithm, limit), queries).sum(),
            )
        return time_each(self._search(self._fastest[batch, limit], limit), queries)

    def _search(self, algorithm: str, limit: int) -> Callable[[str], object]:
        context = self._retriever._ctxt
        results = [np.empty(limit, kind) for kind in (np.int32, object, np.int32, np.float32)]
        return lambda query: _pisathon.retrieve(
            context, algorithm, [(0, query)], limit, 1, 0, 0, *results
        )


def _open(folder: Path) -> PisaIndex:
    return PisaIndex(str(folder), text_field="text", stemmer="none", stops="none", threads=1)
