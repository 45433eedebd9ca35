"""SIGKILL at seeded moments, then the same command: is the result that of an unbroken crawl?"""

import random
import subprocess
import tempfile
import time
from hashlib import sha256
from pathlib import Path

import click

from benchmarks.crawling import contenders, network
from benchmarks.harness.corpus import SITES
from benchmarks.harness.report import table
from benchmarks.harness.servers import serve_corpus
from benchmarks.harness.work import WORK, folder_bytes
from engine.crawl.audit import check_state
from engine.parse.page import Outlinks, outlinks
from engine.store.pagelog import PageLog
from engine.store.warc import Capture


@click.command(help=__doc__)
@click.option("--kills", default=20)
@click.option("--seed", default=1)
def main(kills: int, seed: int) -> None:
    if not all(site.root.is_dir() for site in SITES):  # Downloads, while there is a network.
        raise click.ClickException("the corpus is incomplete")
    network.isolate()
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        whole, broken = Path(folder, "whole"), Path(folder, "broken")
        with serve_corpus() as roots:
            arguments = ["--no-index", "--render=never", *roots.values()]
            seconds = contenders.engine(*arguments, keep=whole).seconds
            traffic = network.bytes_carried()
            # Moments are sizes of the log, so that they spread over the crawl on any machine.
            size = folder_bytes(whole / "pages")
            for moment in sorted(rng.uniform(0, 0.95 * size) for _ in range(kills)):
                _kill_at(contenders.engine_command(broken, *arguments), broken, moment, rng)
            contenders.engine(*arguments, keep=broken)
        again = network.bytes_carried() / traffic - 2
        expected, found = _contents(whole), _contents(broken)
        differing = sum(expected.get(url) != found.get(url) for url in expected | found)
        faults = len(check_state(broken))
    table(
        f"The ten sites, killed {kills} times",
        [
            "URLs unbroken",
            "URLs resumed",
            "that differ",
            "faults",
            "% fetched twice",
            "s lost a kill",
        ],
        [[len(expected), len(found), differing, faults, 100 * again, again * seconds / kills]],
    )


def _kill_at(command: list[str], data: Path, size: float, rng: random.Random) -> None:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as crawler:
        while sum(path.stat().st_size for path in PageLog(data).paths()) < size:
            if crawler.poll() is not None:
                raise click.ClickException("the crawl ended before it could be killed")
            time.sleep(0.005)
        time.sleep(rng.uniform(0, 0.05))
        crawler.kill()


def _contents(data: Path) -> dict[str, tuple[int, bytes, list[str]]]:
    """Each stored URL's status, body and links."""
    contents = {}
    for _, entry in PageLog(data).read():
        if isinstance(entry, Capture):
            meaning = outlinks(entry)
            links = meaning.targets if isinstance(meaning, Outlinks) else []
            contents[entry.url] = entry.status, sha256(entry.body).digest(), links
    return contents
