"""The crawler. A coordinator decides what is fetched when; worker processes fetch and parse.

| Question                              | Modules                                          |
|---------------------------------------|--------------------------------------------------|
| Which URLs are wanted?                | `seeds`, `scope`, `traps`, `likeness`            |
| What is known, and what is next?      | `frontier`, `discovery`, `site`, `recovery`      |
| When may a request start, and where?  | `pacing`, `scheduler`, `steward`, `guard`, `access` |
| Who ties it together?                 | `coordinator`, `run`, `pool`, `messages`         |
| What does a worker do?                | `worker`, `fetch`, `reading`, `render`           |
| What is the user told?                | `summary`, `closing_notes`, `audit`              |

Only `worker`, `fetch` and `render` use asyncio, and only in worker processes.
"""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from engine.config import Settings
from engine.crawl.summary import CrawlSummary
from engine.errors import EngineError
from engine.store import crawlstate
from engine.store.pagelog import LogWriter
from engine.urls import from_typed

__all__ = ["CrawlSummary", "crawl"]


def crawl(
    data: Path,
    log: LogWriter,
    seeds: Sequence[str],
    settings: Settings,
    *,
    on_progress: Callable[[CrawlSummary], None] | None = None,
    stop: threading.Event | None = None,
) -> CrawlSummary:
    """Crawl around `seeds` into `log`; without seeds, go on with those of all earlier runs.

    The caller holds the folder's writer lock. The log is committed about once a second, and
    `on_progress` is called a few times a second, on this thread. Ctrl-C or `stop` ends the run
    with `stopped` set. Raises `SeedError` if a seed is mistyped, or if every seed fails.
    """
    from engine.crawl.run import Run

    typed = list(dict.fromkeys(map(from_typed, seeds)))
    try:
        try:
            return Run(settings, on_progress, stop).crawl(data, log, typed)
        except sqlite3.DatabaseError as error:
            if not crawlstate.is_damage(error):
                raise
        crawlstate.discard(data)  # The log can make it again.
        return Run(settings, on_progress, stop).crawl(data, log, typed)
    except sqlite3.OperationalError as error:
        raise EngineError(f"cannot write {crawlstate.path_in(data)}: {error}") from None
