"""What a search returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, overload

import msgspec


class Hit(NamedTuple):
    """One result."""

    id: str  # A page's is its URL, or its path if it was imported without a base URL.
    url: str  # Empty for a record that has none.
    title: str
    snippet: str  # Plain text.
    highlights: tuple[tuple[int, int], ...]  # Starts and ends in the snippet, in code points.
    score: float
    fetched_at: datetime


_HitTable = msgspec.defstruct("_HitTable", Hit._fields, gc=False)  # A tuple would be an array.


@dataclass(frozen=True, slots=True)
class Results(Sequence[Hit]):
    """One page of hits, best first."""

    hits: list[Hit]
    total: int  # On all pages.
    total_is_exact: bool
    partial: bool  # The work budget ran out, so better hits may exist.

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        return self.hits[index]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def to_json(self) -> bytes:
        """What `engine search --json` and the HTTP API give."""
        hits = [_HitTable(*hit) for hit in self.hits]
        counts = {"total": self.total, "total_is_exact": self.total_is_exact}
        return msgspec.json.encode({**counts, "partial": self.partial, "hits": hits})
