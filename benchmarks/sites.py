"""The whole path under default settings: crawl the ten sites, then look at the index and search."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import click
import numpy as np

import engine
from benchmarks.crawling import contenders, network
from benchmarks.harness import measure
from benchmarks.harness.corpus import SITES
from benchmarks.harness.report import Cell, table
from benchmarks.harness.servers import serve_corpus
from benchmarks.harness.work import WORK
from benchmarks.text.workload import seeded_batches, time_each

PASSES = 3


@click.command(help=__doc__)
@click.option("--keep", type=click.Path(path_type=Path), help="A new data folder to leave behind.")
def main(keep: Path | None) -> None:
    batches = seeded_batches(1)
    if not all(site.root.is_dir() for site in SITES):  # Downloads, while there is a network.
        raise click.ClickException("the corpus is incomplete")
    network.isolate()
    with serve_corpus() as roots, tempfile.TemporaryDirectory(dir=WORK) as folder:
        data = keep or Path(folder)
        used = measure.run(contenders.engine_command(data, "--render=never", *roots.values()))
        web = engine.Engine(data, cache=0)
        pages, status = json.loads(used.output)["fetched"], web.status()
        figures: dict[str, Cell] = {
            "pages fetched": pages,
            "seconds from the seeds to searchable": used.seconds,
            "pages a second": pages / used.seconds,
            "peak MB": used.peak_bytes / 1e6,
            "peak private MB": used.peak_private_bytes / 1e6,
            "index MB": sum(status.index_bytes.values()) / 1e6,
            "of which stored text": status.index_bytes["stored"] / 1e6,
            "graph MB": status.graph_bytes / 1e6,
            "page log MB": status.log_bytes / 1e6,
        }
        figures |= {name: asdict(status)[name] for name in ("documents", "segments", "kernels")}
        table("The ten sites", ["figure", "value"], [list(row) for row in figures.items()])

        rows: list[list[Cell]] = []
        for batch in batches:
            rows.append([batch.name])
            for search in (web.searcher().top, web.search):
                micros = np.min([time_each(search, batch.typed()) for _ in range(PASSES)], axis=0)
                rows[-1] += [micros.mean(), float(np.percentile(micros, 99))]
        table("Default queries, µs", ["class", "top", "p99", "search, with snippets", "p99"], rows)
        if problems := web.check():
            raise click.ClickException(problems[0])
