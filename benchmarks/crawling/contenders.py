"""Each crawler as a whole command, timed from its start to its exit."""

import json
import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeGuard

from benchmarks.harness import measure
from benchmarks.harness.work import WORK
from engine.parse.media import kind_of
from engine.store.pagelog import PageLog
from engine.store.warc import Capture


@dataclass(frozen=True, slots=True)
class Crawl:
    """Pages are HTML responses with status 200."""

    pages: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    rate: float  # Pages a second.

    def cells(self) -> list[float]:
        """The values under `COLUMNS`."""
        cost = 1e6 * self.cpu_seconds / self.pages
        return [self.pages, self.seconds, self.rate, cost, self.peak_bytes / 1e6]


COLUMNS = ("pages", "seconds", "pages/s", "CPU µs a page", "peak MB")

_WGET2_PAGE = re.compile(r"(?:\.html?|/)(?:#[^,]*)?,200,\d,1,")  # URL, status, link, GET.


def engine_command(data: Path, *arguments: str) -> list[str]:
    """`engine crawl` into a folder."""
    return [sys.executable, "-m", "engine", "crawl", "--data", str(data), "--json", *arguments]


def engine(*arguments: str, keep: Path | None = None) -> Crawl:
    """Engine, into a new folder, which is `keep` or else is removed."""
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        data = keep or Path(folder)
        used = measure.run(engine_command(data, *arguments))
        pages = len(stored_pages(data))
    return Crawl(pages, used.seconds, used.cpu_seconds, used.peak_bytes, pages / used.seconds)


def stored_pages(data: Path) -> list[str]:
    """The URL of each HTML page in a folder's log, as often as it was stored."""
    return [entry.url for _, entry in PageLog(data).read() if is_page(entry)]


def is_page(entry: object) -> TypeGuard[Capture]:
    """Whether an entry of the log counts as a page."""
    if not isinstance(entry, Capture) or entry.status != 200:
        return False
    return kind_of(entry.header("content-type"), entry.url) == "html"


def scrapy(groups: Sequence[Sequence[str]], settings: Mapping[str, object]) -> Crawl:
    """A Scrapy process for each group of seeds.

    The rate is the sum of theirs, so an uneven split of the work costs Scrapy nothing.
    """
    spider = [sys.executable, "-m", "benchmarks.crawling.spider", json.dumps(settings)]
    runs = _together([[*spider, *seeds] for seeds in groups])
    rate = sum(int(run.output) / run.seconds for run in runs)
    return _total(runs, sum(int(run.output) for run in runs), rate)


def wget2(seeds: Sequence[str], threads: int) -> Crawl:
    """A wget2 process for each host. It finds links and keeps nothing."""
    options = [
        *("--recursive", "--level=0", "--delete-after", "--no-directories", "--no-robots"),
        *("--quiet", f"--max-threads={threads}", "--stats-site=csv:-", "--tries=1"),
        "--ignore-tags=img,link,script,object,source",
        r"--accept-regex=(\.html?|/)(#.*)?$",
    ]
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        runs = _together([["wget2", *options, "-P", folder, seed] for seed in seeds], (0, 4, 8))
    pages = sum(len(_WGET2_PAGE.findall(run.output)) for run in runs)
    return _total(runs, pages, pages / max(run.seconds for run in runs))


def _together(commands: Sequence[Sequence[str]], ok: Sequence[int] = (0,)) -> list[measure.Usage]:
    with ThreadPoolExecutor(len(commands)) as threads:
        return list(threads.map(lambda command: measure.run(command, ok=ok), commands))


def _total(runs: Sequence[measure.Usage], pages: int, rate: float) -> Crawl:
    seconds = max(run.seconds for run in runs)
    cpu_seconds = sum(run.cpu_seconds for run in runs)
    return Crawl(pages, seconds, cpu_seconds, sum(run.peak_bytes for run in runs), rate)
