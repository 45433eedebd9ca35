"""Brings the crawl state up to date with the page log, after a kill or the loss of the state."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from engine.config import Settings
from engine.crawl.discovery import STAGES, discover
from engine.crawl.frontier import Frontier
from engine.crawl.messages import Kind, Task, Verdict
from engine.store import crawlstate
from engine.store.crawlstate import CrawlState, Stage
from engine.store.pagelog import PageLog
from engine.store.warc import Capture
from engine.urls import origin_of

_COMMIT_ENTRIES = 10_000


def open_state(data: Path) -> CrawlState:
    """The state, for writing. One that claims more than the log holds is begun again."""
    state = CrawlState(data, write=True)
    try:
        if state.position <= PageLog(data).end():
            return state
    except sqlite3.DatabaseError:
        state.close()
        raise
    seeds = state.seeds()
    state.close()
    crawlstate.discard(data)
    state = CrawlState(data, write=True)
    for url, details in seeds.items():
        state.save_seed(url, details)
    return state


def replay(
    state: CrawlState,
    frontier: Frontier,
    pages: PageLog,
    end: int,
    settings: Settings,
    interrupted: Callable[[], bool],
) -> bool:
    """Apply the crawled captures that the state has not seen. False if it was interrupted."""
    sites = set()
    for number, (position, entry) in enumerate(pages.read(state.position, end), 1):
        if number % _COMMIT_ENTRIES == 0 or interrupted():
            state.replace_rules("scope", b"mixed")  # Only some URLs were judged by this run's.
            state.commit(position)
            if interrupted():
                return False
        if isinstance(entry, Capture) and not entry.imported:
            task = _apply(frontier, entry, settings)
            if task and (origin := origin_of(entry.url)) not in sites:
                # Sitemaps are not in the log. Fetching this one leads to the others.
                sites.add(origin)
                if frontier.reads_listings:
                    frontier.add(f"{origin}/sitemap.xml".encode(), task, Kind.GUESS, 1)
    return True


def _apply(frontier: Frontier, capture: Capture, settings: Settings) -> Task | None:
    """Settle a capture's URL and follow its links. Returns its task if it was a page."""
    from engine.crawl.reading import read_page  # Most runs have nothing to replay.

    row = frontier.row(capture.url)
    task = Task(row.id, row.url, Kind(row.kind), row.depth, row.hops)
    outcome = read_page(capture, settings.parser)
    stage = Stage.UNRENDERED if outcome.needs_script else STAGES[outcome.verdict]
    frontier.restore(row, stage, outcome.cause, capture.status, capture.fetched_at)
    outcome.permanent = True  # Nothing is in a hurry yet.
    discover(frontier, task, outcome)
    return task if outcome.verdict == Verdict.PAGE else None
