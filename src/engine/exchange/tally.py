"""What an import has done."""

from collections import Counter
from dataclasses import dataclass, field

_KEPT_PROBLEMS = 20


@dataclass(slots=True)
class ImportTally:
    """One import, so far or in all."""

    imported: int = 0  # Pages and records.
    skipped: Counter[str] = field(default_factory=Counter)  # On purpose, by cause.
    failed: int = 0  # Files and records that could not be read.
    problems: list[str] = field(default_factory=list)  # A line for each of the first of those.

    def problem(self, line: str) -> None:
        self.failed += 1
        if self.failed <= _KEPT_PROBLEMS:
            self.problems.append(line)
