"""A broad crawl of a generated web under default politeness, beside Scrapy with the same delay."""

import resource
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click

from benchmarks.crawling import contenders, network, wide_web
from benchmarks.crawling.contenders import Crawl
from benchmarks.crawling.wide_web import Host
from benchmarks.harness import measure
from benchmarks.harness.report import table
from benchmarks.harness.servers import listening
from benchmarks.harness.work import WORK, cached

SEED = 1
HOST_DELAY = 0.25
ADDRESS_RATE = 8


@click.command(help=__doc__)
@click.option("--hosts", "count", default=2000)
@click.option("--seconds", default=40, help="How long each crawler runs.")
@click.option("--rounds", default=3)
@click.option("--alone", is_flag=True, help="Leave Scrapy out.")
def main(count: int, seconds: int, rounds: int, alone: bool) -> None:
    network.isolate()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    hosts = wide_web.generate(count, SEED)
    folder = cached(f"wide-web-{count}", partial(wide_web.issue_certificates, hosts))
    seeds = [f"https://{host.name}/" for host in hosts]
    flags = ["--no-index", f"--max-time={seconds}", f"--ca-file={folder / 'authority.pem'}"]
    polite = {
        "CLOSESPIDER_TIMEOUT": seconds,
        "CONCURRENT_REQUESTS": 256,
        "DOWNLOAD_DELAY": HOST_DELAY,
        "DOWNLOAD_DELAY_JITTER": 0,
        "ROBOTSTXT_OBEY": True,
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    }

    def watched(crawl: Callable[[], Crawl]) -> tuple[Crawl, list[int]]:
        server = [sys.executable, "-m", wide_web.__name__, str(folder), str(count), str(SEED)]
        with listening(server, max(host.address for host in hosts), wide_web.PORT):
            result = crawl()
        return result, violations(folder / "requests.tsv", hosts)

    crawlers = {"Engine": partial(watched, partial(contenders.engine, *flags, *seeds))}
    if not alone:
        halves = [seeds[0::2], seeds[1::2]]
        crawlers["Scrapy, 2 processes"] = partial(
            watched, partial(contenders.scrapy, halves, polite)
        )
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        network.publish({host.name: host.address for host in hosts}, Path(scratch))
        runs = measure.alternate(crawlers, rounds, key=lambda run: run[0].rate)
    pace = runs["Engine"][0].rate
    table(
        f"{count:,} hosts with TLS, gzip and latency; violations are from the server's log",
        ["crawler", *contenders.COLUMNS, "Engine's lead", "too soon", "over 8/s", "forbidden"],
        [[name, *run.cells(), pace / run.rate, *faults] for name, (run, faults) in runs.items()],
    )


def violations(log: Path, hosts: Sequence[Host]) -> list[int]:
    """How many requests came too soon for their host, for their address, or against robots.txt."""
    by_name = {host.name: host for host in hosts}
    host_times: dict[str, list[float]] = defaultdict(list)
    address_times: dict[str, list[float]] = defaultdict(list)
    too_soon = crowded = forbidden = 0
    for line in log.read_text().splitlines():
        stamp, name, path = line.split("\t")
        host, time = by_name[name], float(stamp)
        earlier, nearby = host_times[name], address_times[host.address]
        too_soon += bool(earlier) and time - earlier[-1] < max(HOST_DELAY, host.crawl_delay)
        crowded += len(nearby) >= ADDRESS_RATE and time - nearby[-ADDRESS_RATE] < 1
        forbidden += path.startswith(wide_web.FORBIDDEN) or (not earlier and path != "/robots.txt")
        earlier.append(time)
        nearby.append(time)
    return [too_soon, crowded, forbidden]
