"""What the coordinator holds in memory about one origin."""

import math
from collections import deque
from dataclasses import dataclass, field

from engine.crawl.messages import Decoy, Task
from engine.crawl.pacing import Gate, Pace
from engine.parse.robots import Robots


@dataclass(slots=True)
class Share:
    """How much one owner's sites have had in this run. Errors count, or they would go first."""

    requests: int = 0


@dataclass(slots=True, eq=False)
class Site:
    """An origin with work. Times are on the crawl's clock."""

    id: int
    origin: str
    pace: Pace
    share: Share
    twins: list["Site"]  # Itself, and the same host by the other scheme. They have one `pace`.

    # Work. A URL stays queued on disk until it is settled, so a kill loses none.
    queued: int = 0
    front: deque[Task] = field(default_factory=deque)  # The next few, read ahead.
    retries: list[tuple[float, Task]] = field(default_factory=list)  # With when each is due.
    held: dict[int, Task] = field(default_factory=dict)  # All that are in memory or on loan.
    errands: list[Task] = field(default_factory=list)  # Requests that robots.txt does not rule.
    pages: int = 0  # Fetched in this run.
    pages_on_loan: int = 0
    depth_on_loan: int = 0

    # What must be known before a page is fetched.
    addresses: tuple[str, ...] = ()
    addresses_expire: float = 0.0
    address_gate: Gate | None = None  # None if the address is not paced.
    robots: Robots | None = None
    robots_expire: float = 0.0
    decoy: Decoy | None = None
    probed: bool = False
    looking_up: bool = False
    awaiting: bool = False  # Its robots.txt, its probe or its canary is under way.

    # Health.
    failures: int = 0  # URLs in a row that failed in a way that may pass.
    last_page: str = ""  # The latest URL that worked.
    outages: int = 0
    trouble: str = ""  # Why it is set aside.
    sitemaps_sought: bool = False
    barren_sitemaps: int = 0  # In a row, without a page in scope.
    barren_feeds: int = 0  # In a row, without a new page.

    # Scheduling.
    wakes_at: float = math.inf
    not_before: float = 0.0
    is_ready: bool = False
    worker: int = -1  # Who may still have a connection open to it.

    @property
    def has_work(self) -> bool:
        """Whether anything is left that is not on loan."""
        return bool(self.errands or self.front or self.retries or self.queued > len(self.held))
