"""The crawl's brain: leases out, reports in. It has no sockets, processes or clock of its own."""

from collections.abc import Callable, Sequence
from itertools import count

from engine.config import Settings
from engine.crawl import recovery
from engine.crawl.access import Access
from engine.crawl.discovery import STAGES, discover
from engine.crawl.frontier import Frontier
from engine.crawl.guard import is_public
from engine.crawl.messages import (
    CUT_SHORT,
    LISTINGS,
    Kind,
    Lease,
    Outcome,
    Render,
    Report,
    Supply,
    Task,
    Verdict,
    Want,
)
from engine.crawl.scheduler import Loan
from engine.crawl.seeds import Seeds
from engine.crawl.site import Site
from engine.crawl.steward import Steward
from engine.crawl.summary import Tally
from engine.store.crawlstate import CrawlState, Stage
from engine.store.pagelog import LogWriter, PageLog
from engine.urls import origin_of

CRASHED = "crashed or stalled a worker"
MOST_HOPS = 20

_MOST_TRIES = 3
_MOST_TRIES_IF_TOLD_TO_WAIT = 6
_FIRST_RETRY = 0.25
_SLOW_FAILURE = 5.0  # A try that took longer than this counts twice.
_ASKED_ONCE = frozenset({Kind.GUESS, Kind.PROBE, Kind.RESOURCE, Kind.CANARY})
_RENDER_CURE = "to render it, install the `render` extra and Chromium"


class Coordinator:
    """One run over one crawl state. Every `now` is in seconds since the epoch."""

    def __init__(
        self, state: CrawlState, log: LogWriter, typed: Sequence[str], settings: Settings
    ) -> None:
        self.tally = Tally()
        self.seeds = Seeds(state, typed, settings)
        self.access = Access(settings, self.seeds.urls)
        self.frontier = Frontier(state, self.seeds.scope, settings, self.tally)
        self.loans: dict[int, Loan] = {}
        self.to_render: list[Render] = []  # The caller empties these three.
        self.to_supply: list[Supply] = []
        self.to_recall: list[str] = []
        self._state = state
        self._log = log
        self._settings = settings
        self._steward = Steward(
            state, self.frontier, self.seeds, self.access, settings, self._refuse
        )
        self.scheduler = self._steward.scheduler
        self._numbers = count(1)
        self._can_render = False
        self._unrendered: dict[int, Outcome] = {}  # By loan.

    def start(self, pages: PageLog, can_render: bool, interrupted: Callable[[], bool]) -> bool:
        """Catch up with the log and queue the seeds. False if that was interrupted."""
        self._can_render = can_render
        end = self._log.commit()
        if not recovery.replay(self._state, self.frontier, pages, end, self._settings, interrupted):
            return False
        self.frontier.reopen(can_render)
        self.tally.skipped.clear()
        self.seeds.plant(self.frontier)
        self.commit()
        return True

    def commit(self) -> None:
        """Make everything durable: the log first, because the state must never be ahead of it."""
        self._state.commit(self._log.commit())

    def lease(self, now: float) -> Lease | None:
        """The next lease that may start now."""
        if (loan := self.scheduler.lend(now)) is None:
            return None
        number = next(self._numbers)
        self.loans[number] = loan
        site = loan.site
        return Lease(
            number,
            site.origin,
            loan.tasks,
            site.addresses,
            self.access.trusts(site.origin),
            site.pace.gate.delay > 0,
            self.access.headers(site.origin),
            site.decoy,
        )

    def report(self, report: Report, now: float) -> None:
        """Take in the end of a lease or a render. One that has already ended is ignored."""
        if (loan := self.loans.pop(report.id, None)) is None:
            return
        site, outcomes = loan.site, report.outcomes
        if plain := self._unrendered.pop(report.id, None):
            self.scheduler.renders -= 1
            rendered = bool(outcomes) and outcomes[0].verdict in (Verdict.PAGE, Verdict.REDIRECT)
            self._conclude(site, loan.tasks[0], outcomes[0] if rendered else plain, now)
            return
        size = sum(outcome.size for outcome in outcomes)
        self.tally.bytes += size
        self.scheduler.end(loan, size, now)
        if loan.gates and (good := [one for one in outcomes if one.verdict < Verdict.FLAKY]):
            self._steward.answered(site, good, now)
        for task in reversed(loan.tasks[len(outcomes) :]):
            self._put_back(site, task, None)
        for task, outcome in zip(loan.tasks, outcomes, strict=False):
            self._receive(site, task, outcome, now)

    def lose(self, number: int, culprit: str, now: float) -> None:
        """A worker died with this loan, while reading the URL `culprit` if there is one."""
        loan = self.loans[number]
        loan.tasks.sort(key=lambda task: task.url != culprit)
        blamed = loan.tasks[0].url == culprit
        self.report(Report(number, [Outcome(Verdict.FLAKY, CRASHED)] if blamed else []), now)

    def want(self, want: Want, now: float) -> None:
        """A page that is being rendered asks for a resource."""
        site = self.frontier.site(origin_of(want.url))
        task = Task(0, want.url, Kind.RESOURCE, owner=want.ticket)
        asker = self.loans[want.render].site if want.render in self.loans else None
        # A page's scripts must not see more of other sites than the page's own readers could.
        is_closed = asker not in site.twins and self.access.headers(site.origin)
        if asker is None or is_closed or (site.trouble and now < site.not_before):
            self._refuse(site, task, Stage.FAILED, "refused", now)
        else:
            task.public_only = asker not in site.twins and all(map(is_public, asker.addresses))
            site.front.appendleft(task)
            self.scheduler.stir(site)

    def _receive(self, site: Site, task: Task, outcome: Outcome, now: float) -> None:
        if outcome.verdict >= Verdict.FLAKY and task.kind not in _ASKED_ONCE:
            if outcome.verdict == Verdict.OVERLOADED:
                self._overloaded(site, task, outcome, now)
            self._steward.failed(site, task, outcome, now)
            task.tries += 1 + (outcome.latency > _SLOW_FAILURE)
            limit = _MOST_TRIES_IF_TOLD_TO_WAIT if outcome.status == 429 else _MOST_TRIES
            if task.tries < limit:
                self._put_back(site, task, now + _FIRST_RETRY * 2 ** (task.tries - 1))
                return
        elif outcome.status == 429 or outcome.retry_after:
            self._overloaded(site, task, outcome, now)
        match task.kind:
            case Kind.LOOKUP:
                self._steward.located(site, outcome, now)
            case Kind.ROBOTS:
                self._steward.robots_answered(task, outcome, now)
            case Kind.PROBE:
                site.decoy, site.awaiting = outcome.decoy, False
            case Kind.CANARY:
                self._steward.canary_answered(site, outcome, now)
            case Kind.RESOURCE:
                self.to_supply.append(Supply(task.owner, outcome))
            case _ if outcome.needs_script and self._can_render:
                number = next(self._numbers)
                self.loans[number] = Loan(site, [task])
                self._unrendered[number] = outcome
                self.scheduler.renders += 1
                self.to_render.append(Render(number, task, outcome.frame))
            case _:
                self._conclude(site, task, outcome, now)

    def _overloaded(self, site: Site, task: Task, outcome: Outcome, now: float) -> None:
        self._steward.overloaded(site, task, outcome, now)
        if site.pace.gate.active:
            self.to_recall += [twin.origin for twin in site.twins]

    def _put_back(self, site: Site, task: Task, due: float | None) -> None:
        self.scheduler.account(site, task, gave_page=False)
        if task.kind == Kind.LOOKUP:
            site.looking_up = False
            site.errands.insert(0, task)
        elif task.kind in (Kind.ROBOTS, Kind.PROBE, Kind.CANARY):
            site.errands.append(task)
        elif due is None:
            site.front.appendleft(task)
        else:
            site.retries.append((due, task))

    def _conclude(self, site: Site, task: Task, outcome: Outcome, now: float) -> None:
        """The last word on a page or a listing."""
        if outcome.frame:
            self._log.append(outcome.frame)
        if outcome.target and (outcome.target == task.url or task.hops >= MOST_HOPS):
            outcome = Outcome(Verdict.FAILED, "redirect loop", outcome.status)
        stage = Stage.UNRENDERED if outcome.needs_script else STAGES[outcome.verdict]
        self.scheduler.account(site, task, gave_page=outcome.verdict == Verdict.PAGE)
        self.frontier.settle(site, task, stage, outcome.cause, outcome.status, now)
        self._count(task, outcome)
        if task.kind == Kind.SEED:
            if outcome.verdict == Verdict.REDIRECT:
                self.seeds.follow(task, outcome.target, self.frontier)
                return
            if outcome.verdict in (Verdict.PAGE, Verdict.LISTING):
                self.seeds.land(task.url, outcome.links * (outcome.verdict == Verdict.LISTING))
            else:
                self.seeds.fail(task.url, outcome.cause)
        queued = discover(self.frontier, task, outcome)
        if outcome.verdict == Verdict.PAGE:
            site.last_page = task.url
        if not site.sitemaps_sought and (site.last_page or task.kind == Kind.GUESS):
            self._steward.seek_sitemaps(site, task)
        if task.kind == Kind.FEED:
            site.barren_feeds = 0 if queued else site.barren_feeds + 1
        elif task.kind == Kind.SITEMAP:
            in_scope = queued or any(map(self.seeds.scope.folder, outcome.links.decode().split()))
            site.barren_sitemaps = 0 if in_scope else site.barren_sitemaps + 1
        if outcome.sketch and (cut := self._steward.traps.observe(task, outcome.sketch)):
            self.tally.note("patterns that were cut", cut)

    def _refuse(self, site: Site, task: Task, stage: Stage, cause: str, now: float) -> None:
        if task.kind == Kind.RESOURCE:
            self.to_supply.append(Supply(task.owner, Outcome(Verdict.FAILED, cause)))
            return
        self.frontier.settle(site, task, stage, cause, 0, now)
        self.seeds.fail(task.url, cause)
        if task.kind != Kind.GUESS:
            self.tally.skipped[cause] += 1

    def _count(self, task: Task, outcome: Outcome) -> None:
        tally = self.tally
        if outcome.verdict == Verdict.PAGE:
            tally.fetched += 1
            if outcome.malformed:
                tally.skipped["malformed link"] += outcome.malformed
            if outcome.needs_script:
                cure = "the browser could not render it" if self._can_render else _RENDER_CURE
                line = f"{task.url} looks empty without JavaScript; {cure}"
                tally.note("pages that look empty without JavaScript", line)
        elif CUT_SHORT in outcome.cause:
            tally.note("sitemaps and feeds that were cut short", f"{task.url} {outcome.cause}")
        elif outcome.verdict < Verdict.UNREADABLE or task.kind == Kind.GUESS:
            return
        elif task.kind in LISTINGS:
            tally.skipped["sitemap or feed that could not be read"] += 1
        elif outcome.verdict == Verdict.UNREADABLE:
            tally.skipped[outcome.cause] += 1
        else:
            tally.errors[outcome.cause] += 1
