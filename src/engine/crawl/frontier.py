"""Every known URL, and each site's queue. Queues lie on disk; only their fronts are in memory."""

import re
from collections.abc import Iterable

from engine._native.urltable import UrlTable
from engine.config import Settings
from engine.crawl import traps
from engine.crawl.messages import LISTINGS, Kind, Task
from engine.crawl.pacing import LONGEST_BATCH, Pace
from engine.crawl.scope import OUTSIDE, Scope, authority_of, domain_of
from engine.crawl.site import Share, Site
from engine.crawl.summary import Tally
from engine.store.crawlstate import CrawlState, NewRow, Row, Stage
from engine.urls import host_of, origin_of

NOT_A_PAGE = "not HTML, text or PDF"

_READ_AHEAD = 16
_LONGEST_ANCESTRY = 32  # From a sitemap, through indexes and redirects, back to a page.
_RETRY_HANDICAP = 1000  # Added to a priority, so that what failed before holds nothing up.
# A wiki's `File:Plum.jpg` is a page, and so may be anything with a query.
_MEDIA_FILE = re.compile(
    r"""(?xi) /[^:]*\.(?: 7z|apk|avif?|bmp|bz2|deb|dmg|docx|eot|epub|exe|flac|gif|ico|iso|jar|jpe?g
    |m4[av]|mkv|mov|mp[34]|mpe?g|msi|og[gv]|otf|png|pptx|rar|rpm|svg|tar|tgz|tiff?|ttf|wasm|wav
    |web[mp]|whl|woff2?|xlsx|xz|zip )"""
)


class Frontier:
    """Decides which URLs are queued, and hands them out site by site, in order of priority."""

    def __init__(self, state: CrawlState, scope: Scope, settings: Settings, tally: Tally) -> None:
        self.sites: dict[str, Site] = {}
        self.stirred: set[Site] = set()  # Those that have gained work. The scheduler empties it.
        self._state = state
        self._scope = scope
        self._settings = settings
        self._tally = tally
        self._hosts: dict[str, list[Site]] = {}
        self._shares: dict[str, Share] = {}
        self._known = UrlTable()
        for urls in state.all_urls():
            self._known.add("\n".join(urls).encode())
        for origin, length in state.queue_lengths().items():
            self._count_in(origin, length)

    @property
    def reads_listings(self) -> bool:
        """Not under a depth limit, since a sitemap would put every page one click away."""
        return not self._scope.limits_depth

    def site(self, origin: str) -> Site:
        """The site of an origin."""
        if (site := self.sites.get(origin)) is None:
            row = self._state.site(origin)
            authority = authority_of(origin)
            owner = domain_of(host_of(origin)) if self._scope.spans_hosts else authority
            twins = self._hosts.setdefault(authority, [])
            pace = twins[0].pace if twins else Pace()
            pace.gate.close_until(row.rests_until)
            share = self._shares.setdefault(owner, Share())
            site = self.sites[origin] = Site(row.id, origin, pace, share, twins)
            twins.append(site)
        return site

    def add(self, lines: bytes, parent: Task, kind: Kind, depth: int, hops: int = 0) -> int:
        """Take in URLs, one a line, and return how many were queued."""
        url_id = len(self._known)
        rows: list[NewRow] = []
        queued = 0
        unseen = self._known.add(lines)
        if unseen and kind == Kind.BRED and not traps.pattern_of(parent.url):
            kind = Kind.PAGE
        for url in unseen:
            url_id += 1
            stage, cause = self._judge(url, kind, depth)
            own_kind, site_id = kind, 0
            if cause:
                self._tally.skipped[cause] += 1
            else:
                site = self._count_in(origin_of(url))
                if self._scope.spans_hosts and not site.pages and kind not in LISTINGS:
                    own_kind = Kind.SIBLING if self._are_siblings(site, parent) else kind
                site_id = site.id
                queued += 1
            row = (url_id, url, int(own_kind), depth, hops, parent.id, site_id, depth, stage, cause)
            rows.append(row)
        self._state.add(rows)
        if kind in (Kind.SITEMAP, Kind.GUESS):
            self._promote(set(lines.decode().split()) - set(unseen), parent, kind)
        elif self._scope.limits_depth:
            self._lift(lines, depth)
        return queued

    def row(self, url: str, parent: int = 0) -> Row:
        """The row of a URL. An unknown one is added, but not queued."""
        if self._known.add(url.encode()):
            head = len(self._known), url, int(Kind.PAGE), 0, 0, parent
            self._state.add([(*head, 0, 0, Stage.EXCLUDED, OUTSIDE)])
        return self._state.row(self._known.find(url.encode()))

    def hurry(self, row: Row, kind: Kind) -> Task:
        """Put a URL at the very front of its site's queue, whatever became of it before."""
        site = self._count_in(origin_of(row.url), row.stage != Stage.QUEUED)
        self._state.rewrite([row._replace(site=site.id, stage=Stage.QUEUED, cause="")])
        task = site.held.get(row.id)
        if task is None:
            task = site.held[row.id] = Task(row.id, row.url, kind, row.depth, row.hops)
            site.front.appendleft(task)
        elif task in site.front:
            site.front.remove(task)
            site.front.appendleft(task)
        task.kind, task.depth = kind, row.depth
        return task

    def peek(self, site: Site, now: float) -> Task | None:
        """The site's next task, which stays at `site.front[0]`."""
        if site.retries and (due := [task for at, task in site.retries if at <= now]):
            site.retries = [(at, task) for at, task in site.retries if at > now]
            # A host that is failing gets other URLs first, in case only these are at fault.
            self._read_ahead(site)
            (site.front.extend if site.failures else site.front.extendleft)(due)
        if not site.front:
            self._read_ahead(site)
        return site.front[0] if site.front else None

    def settle(
        self, site: Site, task: Task, stage: Stage, cause: str, status: int, now: float
    ) -> None:
        """Take a task off the queue."""
        self._state.settle(task.id, stage, cause, status, now)
        del site.held[task.id]
        site.queued -= 1

    def demote(self, task: Task) -> None:
        """A settled sitemap or feed has turned out to be a page, so judge it as one."""
        self._rejudge([self._state.row(task.id)._replace(kind=Kind.PAGE)])

    def restore(self, row: Row, stage: Stage, cause: str, status: int, at: float) -> None:
        """Record what the page log says became of a URL, before any task is handed out."""
        self._state.settle(row.id, stage, cause, status, at)
        if row.stage == Stage.QUEUED:
            self._count_in(origin_of(row.url), -1)

    def reconsider(self, site: Site) -> None:
        """Queue again what a site's earlier robots.txt forbade."""
        self._count_in(site.origin, self._state.release_forbidden(site.id))

    def reopen(self, can_render: bool) -> None:
        """Begin a run: queue again what deserves another try, and apply this run's rules."""
        stages = [Stage.POSTPONED]
        stages += [Stage.UNRENDERED] if can_render else []
        stages += [Stage.TRAPPED] if self._settings.traps == "follow" else []
        for rows in self._state.rows(stages):
            self._rejudge([row._replace(priority=row.priority + _RETRY_HANDICAP) for row in rows])
        limits = self._settings.max_page_size, self._settings.timeout, self._settings.traps
        if self._state.replace_rules("limits", repr(limits).encode()):
            for rows in self._state.rows([Stage.FAILED]):
                self._rejudge([row for row in rows if row.status < 300])
        self.review()

    def review(self) -> bool:
        """If the scope has changed, judge again all that is queued or excluded, and say so.

        Nothing may be on loan.
        """
        if not self._state.replace_rules("scope", self._scope.describe()):
            return False
        for rows in self._state.rows([Stage.QUEUED, Stage.EXCLUDED]):
            self._rejudge(rows)
        return True

    def _judge(self, url: str, kind: int, depth: int) -> tuple[int, str]:
        if kind in LISTINGS:
            return int(Stage.QUEUED), ""
        if cause := self._scope.objection(url, depth):
            return int(Stage.EXCLUDED), cause
        if "?" not in url and _MEDIA_FILE.fullmatch(url, url.rfind("/")):
            return int(Stage.UNREADABLE), NOT_A_PAGE
        if self._settings.traps == "cut" and traps.repeats(url):
            return int(Stage.TRAPPED), traps.REPEATING
        return int(Stage.QUEUED), ""

    def _rejudge(self, rows: Iterable[Row]) -> None:
        changed = []
        for row in rows:
            origin = origin_of(row.url)
            if origin in self.sites and row.id in self.sites[origin].held:
                continue
            stage, cause = self._judge(row.url, row.kind, row.depth)
            if row.kind in LISTINGS and not self._is_wanted_listing(row):
                stage, cause = Stage.EXCLUDED, "lists pages of another crawl"
            if (stage, cause) != (row.stage, row.cause):
                gain = (stage == Stage.QUEUED) - (row.stage == Stage.QUEUED)
                site_id = self._count_in(origin, gain).id if gain else row.site
                changed.append(row._replace(stage=stage, cause=cause, site=site_id))
        self._state.rewrite(changed)

    def _promote(self, urls: Iterable[str], parent: Task, kind: Kind) -> None:
        """A sitemap must be read even if a link to it was turned down as a page."""
        rows = (row for row in map(self.row, urls) if row.kind not in LISTINGS)
        refused = (row for row in rows if row.stage in (Stage.EXCLUDED, Stage.UNREADABLE))
        self._rejudge([row._replace(kind=kind, parent=parent.id) for row in refused])

    def _is_wanted_listing(self, row: Row) -> bool:
        for _ in range(_LONGEST_ANCESTRY):
            if row.kind in LISTINGS and row.parent:
                row = self._state.row(row.parent)
        return self.reads_listings and self._scope.touches(row.url)

    def _lift(self, lines: bytes, depth: int) -> None:
        """Under a depth limit, a shorter way to a known page brings its links within reach."""
        ids = [self._known.find(url) for url in lines.split()]
        rows = [row._replace(depth=depth) for row in self._state.deeper_than(depth, ids)]
        self._state.rewrite(rows)
        for row in rows:
            if (site := self.sites.get(origin_of(row.url))) and row.id in site.held:
                site.held[row.id].depth = depth
        self._rejudge(row for row in rows if row.stage in (Stage.EXCLUDED, Stage.FETCHED))

    def _are_siblings(self, site: Site, parent: Task) -> bool:
        source = self.sites.get(origin_of(parent.url))
        return source is not None and source.share is site.share and source.pace is not site.pace

    def _count_in(self, origin: str, urls: int = 1) -> Site:
        site = self.site(origin)
        site.queued += urls
        self.stirred.add(site)
        return site

    def _read_ahead(self, site: Site) -> None:
        if site.front or site.queued <= len(site.held):
            return
        count = len(site.held) + _READ_AHEAD + 4 * min(site.pace.batch - 1, LONGEST_BATCH)
        for url_id, url, kind, depth, hops in self._state.front(site.id, count):
            if url_id not in site.held:
                task = site.held[url_id] = Task(url_id, url, Kind(kind), depth, hops)
                site.front.append(task)
