"""`Engine`: a data folder, and everything that can be done with it.

Searching must start fast, so each method imports the stages that only it needs.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeAlias

from engine.config import Settings, load_settings
from engine.errors import EngineError, InputError
from engine.index.snapshot import Snapshot
from engine.search.rankings import RankingName
from engine.search.results import Results
from engine.search.searcher import Match, Searcher
from engine.store import files
from engine.store.manifest import manifest_stamp, read_manifest
from engine.text import TextOptions

if TYPE_CHECKING:
    from threading import Event

    from engine.crawl.summary import CrawlSummary
    from engine.exchange.tally import ImportTally
    from engine.index.status import Status
    from engine.index.summary import IndexProgress, IndexSummary
    from engine.inspection import Inspection
    from engine.store.pagelog import LogWriter

    Progress: TypeAlias = CrawlSummary | ImportTally | IndexProgress | IndexSummary
    OnProgress: TypeAlias = Callable[[Progress], None] | None

PathLike: TypeAlias = str | os.PathLike[str]


class Engine:
    """A search engine in a folder. `settings` override those in the folder's engine.toml.

    Any number of processes can search one folder, and one at a time can write to it. Long work
    calls `on_progress` now and then, with an object that tells how far its stage is.
    """

    def __init__(self, data: PathLike = "engine-data", **settings: object) -> None:
        self.data = Path(data).expanduser().absolute()
        self.settings = load_settings(self.data, _as_indexed(self.data)).override(settings)
        self._current: tuple[object, Searcher] | None = None

    def crawl(
        self,
        seeds: str | Iterable[str] = (),
        *,
        index: bool = True,
        publish_every: float = 20.0,
        on_progress: OnProgress = None,
        stop: Event | None = None,
        **settings: object,
    ) -> CrawlSummary:
        """Crawl from the seeds, or go on with an earlier crawl; then rank and index.

        Meanwhile, pages become searchable every `publish_every` seconds. Setting `stop` ends the
        crawl early, and keeps all that it has fetched.
        """
        from engine.crawl import crawl
        from engine.index.job import Job
        from engine.index.live import indexing_meanwhile
        from engine.urls import from_typed

        chosen = self.settings.override(settings)
        seeds = _listed(seeds)
        for seed in seeds:
            from_typed(seed)  # A typing mistake should leave no empty data folder behind.
        with self._writing(chosen) as log:
            with ExitStack() as meanwhile:
                if index:
                    make_job = partial(Job, self.data, 1, chosen.memory << 20, None)
                    meanwhile.enter_context(
                        indexing_meanwhile(
                            make_job, _options(chosen), lambda: log.committed, publish_every
                        )
                    )
                summary = crawl(self.data, log, seeds, chosen, on_progress=on_progress, stop=stop)
            if index:
                self._update(log, chosen, on_progress)
        return summary

    def import_(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        base_url: str = "",
        exclude: str | Iterable[str] = (),
        index: bool = True,
        on_progress: OnProgress = None,
    ) -> ImportTally:
        """Import folders of pages, WARC files and JSON Lines; then rank and index.

        A file or line that cannot be read costs only itself, and is among the `problems`.
        """
        from engine.exchange.importing import append_all, check_paths, read_paths
        from engine.exchange.tally import ImportTally

        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        chosen = [Path(path).expanduser() for path in listed]
        check_paths(chosen)
        tally = ImportTally()

        def count(appended: int) -> None:
            tally.imported += appended
            if on_progress:
                on_progress(tally)

        with self._writing(self.settings) as log:
            entries = read_paths(chosen, base_url, _listed(exclude), tally)
            append_all(log, entries, self.settings.cores, count)
            if index:
                self._update(log, self.settings, on_progress)
        return tally

    def add(self, records: Iterable[Mapping[str, object]]) -> int:
        """Store records, each with an `id` and a `text`, and return how many. See `index`."""
        from engine.exchange.importing import append_all
        from engine.exchange.records import gather, to_lines

        counts: list[int] = []
        with self._writing(self.settings) as log:
            lines = to_lines([records] if isinstance(records, Mapping) else records)
            append_all(log, gather(lines), self.settings.cores, counts.append)
        return sum(counts)

    def remove(self, ids: str | int | Iterable[str | int]) -> None:
        """Store the removal of documents. Unknown ids are ignored. See `index`."""
        from engine.exchange.records import to_removal
        from engine.store.pagelog import to_frame

        removal = to_removal([ids] if isinstance(ids, str | int) else ids)
        with self._writing(self.settings) as log:
            log.append(to_frame(removal))

    def index(
        self, *, rebuild: bool = False, merge: bool = True, on_progress: OnProgress = None
    ) -> IndexSummary:
        """Make searches reflect everything that is stored.

        `rebuild` starts again from the page log. Without `merge`, the new documents stay in a
        segment of their own, which is quicker now and a little slower to search.
        """
        with self._writing(self.settings) as log:
            return self._update(log, self.settings, on_progress, rebuild=rebuild, merge=merge)

    def searcher(self) -> Searcher:
        """The latest snapshot. Keep it to go on searching the index as it is now."""
        stamp, current = manifest_stamp(self.data), self._current
        if current is None or current[0] != stamp:
            current = self._current = stamp, Searcher(Snapshot(self.data), self.settings.cache)
        return current[1]

    def search(
        self,
        query: str,
        limit: int = 10,
        offset: int = 0,
        match: Match = "auto",
        ranking: RankingName = "web",
        *,
        exact_total: bool = False,
    ) -> Results:
        """One page of hits from the latest snapshot, with snippets."""
        return self.searcher().search(query, limit, offset, match, ranking, exact_total=exact_total)

    def export(self, format: Literal["jsonl", "warc", "edges"]) -> Iterator[bytes]:  # noqa: A002
        """The stored documents or links, a line or a WARC record at a time."""
        from engine.exchange.exporting import EXPORTERS

        if format not in EXPORTERS:
            raise InputError(f"`format` must be one of {', '.join(EXPORTERS)}")
        return EXPORTERS[format](self.data)

    def inspect(self, url: str) -> Inspection:
        """Why a page, given by its URL or id, is or is not searchable."""
        from engine.inspection import inspect

        return inspect(self.data, url, self.settings)

    def status(self) -> Status:
        """Counts and sizes."""
        from engine.crawl.audit import crawl_counts
        from engine.index.status import read_status

        return read_status(self.data, crawl_counts(self.data))

    def check(self) -> list[str]:
        """Verify every stored byte. Returns a line per fault, with its cure."""
        from engine.crawl.audit import check_state
        from engine.index.check import check_derived, check_log

        return [*check_log(self.data), *check_state(self.data), *check_derived(self.data)]

    def close(self) -> None:
        """Let go of the index's files. Searchers that were handed out keep working."""
        self._current = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _writing(self, settings: Settings) -> Iterator[LogWriter]:
        from engine.store.pagelog import LogWriter
        from engine.store.settings import remember_sticky

        if settings.parser == "html5":
            from engine.parse.html5 import require_html5_parser

            require_html5_parser()
        with files.writer_lock(self.data), LogWriter(self.data) as log:
            remember_sticky(self.data, settings)
            yield log

    def _update(
        self, log: LogWriter, settings: Settings, on_progress: OnProgress, **how: bool
    ) -> IndexSummary:
        from engine.index.job import Job
        from engine.index.update import update

        job = Job(self.data, settings.cores, settings.memory << 20, on_progress)
        summary = update(job, _options(settings), log.commit(), **how)
        if on_progress:
            on_progress(summary)
        return summary


def _as_indexed(data: Path) -> Settings:
    """The defaults, with the options of the index, in case engine.toml has lost them."""
    try:
        return Settings(**asdict(read_manifest(data).options))
    except (EngineError, OSError):  # Whatever needs the manifest will say what is wrong with it.
        return Settings()


def _options(settings: Settings) -> TextOptions:
    return TextOptions(**{f.name: getattr(settings, f.name) for f in fields(TextOptions)})


def _listed(items: str | Iterable[str]) -> list[str]:
    return [items] if isinstance(items, str) else list(items)
