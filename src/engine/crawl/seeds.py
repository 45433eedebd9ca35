"""The seeds of a run, and the scope that grows from where they lead."""

from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix

import msgspec

from engine.config import Settings
from engine.crawl.frontier import Frontier
from engine.crawl.messages import Kind, Task
from engine.crawl.scope import Rules, Scope, folder_of
from engine.store.crawlstate import CrawlState, Stage
from engine.urls import origin_of


class Seed(msgspec.Struct):
    """A URL that the operator typed."""

    url: str
    rules: Rules
    roots: list[str]
    landed: bool = False  # It has led to a page or a listing.


class Seeds:
    """A run crawls around the seeds that were typed for it, or else around all earlier ones."""

    def __init__(self, state: CrawlState, typed: Sequence[str], settings: Settings) -> None:
        self.scope = Scope()
        self.failures: list[str] = []
        self._state = state
        self._typed = bool(typed)
        self._pending: dict[str, list[Seed]] = {}  # By the URL that each has got to.
        self._trails: dict[str, set[str]] = {}  # The URLs that each seed has passed through.
        known = _remembered(state)
        rules = Rules.of(settings)
        self._seeds = [known.get(url) or Seed(url, rules, [_root_of(url)]) for url in typed]
        self._seeds = self._seeds or list(known.values())
        for seed in self._seeds:
            seed.rules = rules if typed else seed.rules.changed_by(rules)
            self._widen(seed, *seed.roots)

    @property
    def urls(self) -> list[str]:
        """The seeds themselves."""
        return [seed.url for seed in self._seeds]

    @property
    def pending(self) -> list[str]:
        """Where the seeds stand that have neither landed nor failed."""
        return list(self._pending)

    @property
    def all_failed(self) -> bool:
        """Whether seeds were typed, and none of them leads anywhere."""
        return self._typed and len(self.failures) == len(self._seeds)

    def plant(self, frontier: Frontier) -> None:
        """Queue first every seed that has never landed, even if it failed before."""
        for seed in reversed(self._seeds):
            row = frontier.row(seed.url)
            if not seed.landed or row.stage not in (Stage.FETCHED, Stage.UNRENDERED):
                self._pending[seed.url] = [seed]
                self._trails[seed.url] = {seed.url}
                frontier.hurry(row._replace(depth=0, hops=0), Kind.SEED)

    def follow(self, task: Task, target: str, frontier: Frontier) -> None:
        """A seed's own redirect moves the scope with it."""
        seeds = self._pending.get(task.url, [])
        if any(target in self._trails[seed.url] for seed in seeds):
            self.fail(task.url, "redirect loop")
            return
        for seed in self._pending.pop(task.url, []):
            self._trails[seed.url].add(target)
            self._pending.setdefault(target, []).append(seed)
            moved = origin_of(target) + _root_of(seed.url).removeprefix(origin_of(seed.url))
            self._widen(seed, moved if target.startswith(moved) else _root_of(target))
        row = frontier.row(target, parent=task.id)
        frontier.hurry(row._replace(depth=0, hops=task.hops + 1), Kind.SEED)

    def land(self, url: str, listed: bytes = b"") -> None:
        """A seed has given a page; or a sitemap or feed, whose pages are then what is wanted."""
        pages = listed.decode().split()
        root = folder_of(url)
        if pages:
            origin = Counter(map(origin_of, pages)).most_common(1)[0][0]
            own = [page for page in pages if origin_of(page) == origin]
            root = folder_of(commonprefix(own))  # noqa: RUF071
        for seed in self._pending.pop(url, []):
            seed.landed = True
            self._widen(seed, root)

    def fail(self, url: str, cause: str) -> None:
        """The seeds that had got to `url` lead nowhere."""
        for seed in self._pending.pop(url, []):
            if not seed.landed:  # A typing mistake should not haunt every later run.
                self._state.forget_seed(seed.url)
            where = "" if url == seed.url else f" (it redirects to {url})"
            self.failures.append(f"cannot crawl {seed.url}{where}: {cause}; {_cure(cause, url)}")

    def _widen(self, seed: Seed, *roots: str) -> None:
        seed.roots = list(dict.fromkeys([*seed.roots, *roots]))
        for root in roots:
            self.scope.add(root, seed.rules)
        self._state.save_seed(seed.url, msgspec.json.encode(seed))


def remembered_scope(state: CrawlState, settings: Settings) -> Scope:
    """The scope of a run without seeds."""
    scope = Scope()
    for seed in _remembered(state).values():
        for root in seed.roots:
            scope.add(root, seed.rules.changed_by(Rules.of(settings)))
    return scope


def _remembered(state: CrawlState) -> dict[str, Seed]:
    return {url: msgspec.json.decode(one, type=Seed) for url, one in state.seeds().items()}


def _root_of(url: str) -> str:
    """The least that a seed can mean: until `/docs` has answered, it may stand for `/docs/`."""
    path = url.partition("?")[0]
    return folder_of(url) if path.endswith(("/", ".html", ".htm", ".php")) else f"{path}/"


def _cure(cause: str, url: str) -> str:
    cures = {
        "forbidden by robots.txt": "only the site's owner can allow it",
        "robots.txt": "nothing may be fetched until that answers, so try again later",
        "HTTP 401": f"give `credentials` for {url.split('/')[2]} in engine.toml",
        "HTTP 403": "the site refuses this crawler, or needs `credentials` in engine.toml",
        "HTTP 429": "try again later",
        "HTTP 5": "try again later",
        "certificate": "if the site has its own authority, set `ca_file`",
        "private address": "give that address as a seed, or allow it",
        "max_": "raise that setting",
    }
    if url.startswith("https:"):
        cures["refused"] = cures["TLS"] = "check the address, or write it with http://"
    return next((cure for key, cure in cures.items() if key in cause), "check the address")
