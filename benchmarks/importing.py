"""A folder of pages to a searchable index, beside Pagefind."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
import pagefind_bin

from benchmarks.harness import measure
from benchmarks.harness.corpus import SITES
from benchmarks.harness.report import table
from benchmarks.harness.work import WORK, cached

FOLDERS = ("python", "postgresql")

Import = tuple[int, measure.Usage]  # With the number of pages.


@click.command(help=__doc__)
@click.option("--rounds", default=3)
def main(rounds: int) -> None:
    site = cached("importing", _copy_pages)

    def engine(output: str) -> Import:
        used = measure.run(
            [sys.executable, "-m", "engine", "import", site, "--json", "--data", output]
        )
        return json.loads(used.output)["index"]["documents"], used

    def pagefind(output: str) -> Import:
        used = measure.run([pagefind_bin.get_executable(), "--site", site, "--output-path", output])
        return sum(map(int, re.findall(r"Indexed (\d+) pages", used.output))), used

    def afresh(contender: Callable[[str], Import]) -> Callable[[], Import]:
        def run() -> Import:
            with tempfile.TemporaryDirectory(dir=WORK) as output:
                return contender(output)

        return run

    contenders = {"Engine": afresh(engine), "Pagefind": afresh(pagefind)}
    runs = measure.alternate(contenders, rounds, key=lambda run: run[1].seconds)
    pace = runs["Pagefind"][1].seconds
    table(
        f"Importing the {' and '.join(FOLDERS)} folders",
        ["indexer", "pages", "seconds", "CPU s", "peak MB", "speed-up"],
        [
            [
                name,
                pages,
                used.seconds,
                used.cpu_seconds,
                used.peak_bytes / 1e6,
                pace / used.seconds,
            ]
            for name, (pages, used) in runs.items()
        ],
    )


def _copy_pages(folder: Path) -> None:
    """Only the HTML, which is all that Pagefind reads."""
    for site in SITES:
        for page in site.pages() if site.name in FOLDERS else ():
            copy = folder / site.name / page.relative_to(site.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(page, copy)
