"""Shows long work on stderr: a live bar on a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from engine.cli.output import counted, size
from engine.crawl.summary import CrawlSummary
from engine.exchange.tally import ImportTally
from engine.index.job import IndexProgress
from engine.index.update import IndexSummary

_SECONDS_BETWEEN_LINES = 10


class ProgressDisplay:
    """An `on_progress` callback, to use as a context manager. It keeps the index's summary."""

    def __init__(self) -> None:
        self.indexed: IndexSummary | None = None
        self._console = Console(stderr=True)
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(bar_width=24),
            TimeElapsedColumn(),
            TextColumn("{task.fields[detail]}"),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("Starting", total=None, detail="")
        self._started = self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def __call__(self, news: CrawlSummary | ImportTally | IndexProgress | IndexSummary) -> None:
        match news:
            case CrawlSummary(fetched=done):
                rate = f"{done / max(news.seconds, 1e-3):,.0f}/s"
                errors = counted(sum(news.errors.values()), "error")
                detail = f"{counted(done, 'page')}, {rate}, {size(news.bytes)}, {errors}"
                self._show(
                    "Crawling", done, done + news.queued, f"{detail}, {news.queued:,} queued"
                )
            case ImportTally(imported=done):
                rate = f"{done / max(time.monotonic() - self._started, 1e-3):,.0f}/s"
                detail = f"{done:,} read, {rate}, {counted(news.failed, 'error')}"
                self._show("Importing", done, None, detail)
            case IndexProgress(stage, done, total):
                self._show(stage, done, total + 1, f"{done:,} of {total:,}" if total > 1 else "")
            case IndexSummary():
                self.indexed = news

    def _show(self, stage: str, done: int, total: int | None, detail: str) -> None:
        self._bar.update(self._task, description=stage, completed=done, total=total, detail=detail)
        if self._bar.disable and time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self._console.out(f"{stage}: {detail}" if detail else stage, highlight=False)
