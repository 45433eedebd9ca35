"""Engine, through its public interface only, and with its answer cache off."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import engine
from benchmarks.harness import measure
from benchmarks.harness.report import progress
from benchmarks.harness.work import cached
from benchmarks.text.corpora import documents
from benchmarks.text.workload import Batch, Hits, Micros, time_each
from engine.search.rankings import RankingName
from engine.search.searcher import Match


def record_id(line: int) -> str:
    """Engine orders documents by id, so ids sort as line numbers do."""
    return f"{line:07}"


def records(texts: Iterable[str]) -> Iterator[dict[str, str]]:
    """Texts as Engine takes them."""
    return ({"id": record_id(line), "text": text} for line, text in enumerate(texts))


def indexed(corpus: str, granularity: str = "word", *, rebuild: bool = False) -> Path:
    """A data folder with the corpus in one segment."""

    def build(data: Path) -> None:
        progress(f"Engine is indexing the {corpus} by {granularity}")
        with engine.Engine(data, analyzer="plain", granularity=granularity) as web:
            web.add(records(documents(corpus)))
            web.index()

    return cached(f"engine/{corpus}-{granularity}", build, rebuild=rebuild)


def measure_rebuild(data: Path, **settings: int) -> measure.Usage:
    """`engine index --rebuild` on a data folder."""
    flags = [f"--{name}={value}" for name, value in settings.items()]
    return measure.run(
        [sys.executable, "-m", "engine", "index", "--rebuild", "--data", data, *flags]
    )


def index_bytes(data: Path) -> tuple[int, int]:
    """The bytes of an index without its stored text and ids, and of those."""
    with engine.Engine(data) as web:
        parts = dict(web.status().index_bytes)
    stored = parts.pop("stored")
    return sum(parts.values()), stored


class Ours:
    """`Searcher.top` on a data folder."""

    warm_up_passes = 1

    def __init__(self, data: Path, ranking: RankingName = "bm25") -> None:
        with engine.Engine(data, cache=0) as web:
            self._searcher = web.searcher()
        self._ranking = ranking

    def time(self, batch: Batch, limit: int) -> Micros:
        return time_each(self._search(batch, limit), batch.typed())

    def answers(self, batch: Batch, limit: int) -> list[Hits]:
        found = map(self._search(batch, limit), batch.typed())
        return [[(int(name), score) for name, score in hits] for hits in found]

    def _search(self, batch: Batch, limit: int) -> Callable[[str], list[tuple[str, float]]]:
        top, ranking = self._searcher.top, self._ranking
        match: Match = "all" if batch.kind == "all" else "any"
        return lambda query: top(query, limit=limit, match=match, ranking=ranking)
