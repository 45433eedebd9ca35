"""One run: joins the coordinator to real workers and a real clock."""

import math
import signal
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from engine.config import Settings
from engine.crawl import closing_notes, messages, recovery
from engine.crawl.coordinator import Coordinator
from engine.crawl.pool import Death, Pool
from engine.crawl.render import find_browser
from engine.crawl.summary import CrawlSummary
from engine.errors import EngineError, SeedError
from engine.store import crawlstate
from engine.store.pagelog import LogWriter, PageLog

COMMIT_SECONDS = 1.0
PROGRESS_SECONDS = 0.2

_LONGEST_WAIT = 0.05  # Between looks at the `stop` event.


class Run:
    """See `engine.crawl.crawl`."""

    def __init__(
        self,
        data: Path,
        log: LogWriter,
        settings: Settings,
        on_progress: Callable[[CrawlSummary], None] | None,
        stop: threading.Event | None,
    ) -> None:
        self._data = data
        self._log = log
        self._settings = settings
        self._on_progress = on_progress
        self._stop = stop
        self._got_signal = False
        self._epoch = time.time() - time.monotonic()  # So that the clock never jumps.
        self._started = self._now()
        self._askers: dict[str, int] = {}  # Which worker waits for each ticket.

    def crawl(self, typed: Sequence[str]) -> CrawlSummary:
        """If this raises, the state keeps its last commit, and the next run replays the rest."""
        try:
            return self._crawl(typed)
        except sqlite3.DatabaseError as error:
            if not crawlstate.is_damage(error):
                path = crawlstate.path_in(self._data)
                raise EngineError(
                    f"cannot write {path}: {error}; put that right and crawl again"
                ) from error
        crawlstate.discard(self._data)  # The log can make it again.
        return self._crawl(typed)

    def _crawl(self, typed: Sequence[str]) -> CrawlSummary:
        data, log = self._data, self._log
        with self._catching_ctrl_c(), closing(recovery.open_state(data)) as state:
            coordinator = Coordinator(state, log, typed, self._settings)
            can_render = self._settings.render == "auto" and bool(find_browser())
            if coordinator.start(PageLog(data), can_render, self._is_stopped):
                with closing(Pool(self._settings.cores, coordinator.access.setup)) as pool:
                    try:
                        ran_dry = self._drive(coordinator, pool)
                    finally:
                        log.commit()
                closing_notes.add(coordinator, self._settings, ran_dry, self._now())
                coordinator.commit()
        failures = coordinator.seeds.failures
        if coordinator.seeds.all_failed:
            others = f" (and {len(failures) - 1:,} more seeds failed)" if failures[1:] else ""
            raise SeedError(failures[0] + others)
        return self._summary(coordinator)

    def _drive(self, coordinator: Coordinator, pool: Pool) -> bool:
        """Returns whether the run ended for want of anything to fetch."""
        limit = self._settings.max_time
        deadline = math.inf if limit is None else self._started + limit
        next_commit = next_progress = self._now()
        scheduler = coordinator.scheduler
        pool.expect(sum(site.has_work for site in coordinator.frontier.sites.values()))
        while not self._is_stopped() and (now := self._now()) < deadline:
            if scheduler.is_spent or coordinator.seeds.all_failed:
                break
            if not coordinator.loans and scheduler.next_time(now) > now + self._settings.max_wait:
                if not coordinator.frontier.review():
                    return True
                continue
            wakes = self._dispatch(coordinator, pool, now)
            if now >= next_commit:
                coordinator.commit()
                next_commit = now + COMMIT_SECONDS
            if self._on_progress and now >= next_progress:
                self._on_progress(self._summary(coordinator))
                next_progress = now + max(PROGRESS_SECONDS, 50 * (self._now() - now))
            for number, event in pool.wait(min(max(wakes - self._now(), 0), _LONGEST_WAIT)):
                self._handle(coordinator, number, event)
        return False

    def _dispatch(self, coordinator: Coordinator, pool: Pool, now: float) -> float:
        """Send all that can be sent, and return when there may be more."""
        while coordinator.to_recall:
            pool.tell(messages.Recall(coordinator.to_recall.pop()))
        while (has_room := pool.has_room()) and (lease := coordinator.lease(now)):
            site = coordinator.loans[lease.id].site
            # An unpaced site keeps several workers busy. A paced one is better off with one.
            site.worker = pool.lend(lease, site.worker if lease.paced else -1)
        while coordinator.to_render:
            pool.lend(coordinator.to_render.pop(), -1)
        while coordinator.to_supply:
            supply = coordinator.to_supply.pop()
            pool.tell(supply, self._askers.pop(supply.ticket))
        if not has_room:
            return math.inf
        wakes = coordinator.scheduler.next_time(now)
        return wakes if coordinator.loans or wakes < math.inf else now

    def _handle(
        self, coordinator: Coordinator, number: int, event: messages.Report | messages.Want | Death
    ) -> None:
        now = self._now()
        match event:
            case messages.Report():
                coordinator.report(event, now)
            case messages.Want():
                self._askers[event.ticket] = number
                coordinator.want(event, now)
            case Death():
                for loan in event.loans:
                    coordinator.lose(loan, event.culprit, now)

    def _summary(self, coordinator: Coordinator) -> CrawlSummary:
        tally = coordinator.tally
        return CrawlSummary(
            fetched=tally.fetched,
            queued=sum(
                one.queued for one in coordinator.frontier.sites.values() if not one.trouble
            ),
            bytes=tally.bytes,
            seconds=self._now() - self._started,
            errors=dict(tally.errors.most_common()),
            skipped=dict(tally.skipped.most_common()),
            notes=tally.notes(),
            stopped=self._is_stopped(),
            failed_seeds=tuple(coordinator.seeds.failures),
        )

    def _now(self) -> float:
        return self._epoch + time.monotonic()

    def _is_stopped(self) -> bool:
        return self._got_signal or (self._stop is not None and self._stop.is_set())

    @contextmanager
    def _catching_ctrl_c(self) -> Iterator[None]:
        """The first Ctrl-C asks for a stop between two steps. A second one is not caught."""
        usual = signal.default_int_handler
        is_main = threading.current_thread() is threading.main_thread()
        if not is_main or signal.getsignal(signal.SIGINT) is not usual:
            yield
            return

        def on_signal(*_: object) -> None:
            self._got_signal = True
            signal.signal(signal.SIGINT, usual)

        signal.signal(signal.SIGINT, on_signal)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)
