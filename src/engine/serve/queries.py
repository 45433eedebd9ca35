"""Runs a request's query so that no other request waits for it."""

import asyncio
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

import msgspec

from engine.api import Engine
from engine.errors import InputError
from engine.search.rankings import RankingName
from engine.search.results import Results
from engine.search.searcher import Match, Searcher

_QUICK_BUDGET = 100_000  # About 3 ms: what a query may spend on the event loop.
_FULL_BUDGET = 20_000_000  # About 600 ms, on a thread.
_QUICK_HITS = 20
_QUICK_LENGTH = 300
_SECONDS_PER_SNAPSHOT = 0.1  # How long a snapshot is used before looking for a newer one.


class Query(msgspec.Struct, frozen=True):
    """The parameters of a search, in the order in which `Searcher.search` takes them."""

    q: str
    limit: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 10
    offset: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 0
    match: Match = "auto"
    ranking: RankingName = "web"
    exact_total: bool = False

    @staticmethod
    def read(parameters: Mapping[str, str]) -> "Query":
        """InputError names the parameter that is wrong. An empty one counts as absent."""
        used = {name: value for name, value in parameters.items() if value or name == "q"}
        try:
            return msgspec.convert(used, Query, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(str(error).replace("`$.", "`")) from None


class QueryRunner:
    """Nearly every query is quicker than a hand-over to a thread, so it is first tried in place."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._threads = ThreadPoolExecutor(2, "engine-query")
        self._searcher = engine.searcher()
        self._expires = 0.0

    def searcher(self) -> Searcher:
        if (now := time.monotonic()) >= self._expires:
            self._searcher = self._engine.searcher()
            self._expires = now + _SECONDS_PER_SNAPSHOT
        return self._searcher

    async def run(self, query: Query) -> Results:
        search, given = self.searcher().search, msgspec.structs.astuple(query)[:-1]
        # The budget counts work on postings, not snippets, long queries or prefixes.
        is_light = query.limit <= _QUICK_HITS and len(query.q) <= _QUICK_LENGTH
        if is_light and not query.exact_total and "*" not in query.q:
            results = search(*given, budget=_QUICK_BUDGET)
            if not results.partial:
                return results
        thorough = partial(search, *given, exact_total=query.exact_total, budget=_FULL_BUDGET)
        return await asyncio.get_running_loop().run_in_executor(self._threads, thorough)
