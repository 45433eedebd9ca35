"""What an update is doing, and what it has done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class IndexProgress:
    """How many of a stage's tasks are done."""

    stage: str
    done: int
    total: int


@dataclass(frozen=True, slots=True)
class IndexSummary:
    """A finished update."""

    documents: int = 0  # Searchable now.
    indexed: int = 0  # New or replaced.
    seconds: float = 0.0
    skipped: Mapping[str, int] = field(default_factory=dict)  # Stored pages left out, by cause.
    damage: Sequence[str] = ()  # A line for each unreadable stretch of the page log.
