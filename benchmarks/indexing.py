"""The CPU time of an index build beside tantivy's, and its size beside Lucene's."""

import sys
import tempfile
from collections.abc import Sequence

import click

from benchmarks.harness import measure
from benchmarks.harness.report import Cell, table
from benchmarks.harness.work import WORK, folder_bytes
from benchmarks.text import lucene, ours
from benchmarks.text.corpora import CORPORA, corpus_file
from benchmarks.text.workload import best_times, seeded_batches

PARTS = ("speed", "size")
GRANULARITIES = ("word", "block", "document")


@click.command(help=__doc__)
@click.option("--corpus", "corpora", type=click.Choice(CORPORA), multiple=True, default=CORPORA)
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--rounds", default=3)
@click.option("--rebuild", is_flag=True, help="Build Engine's data folders again.")
def main(corpora: Sequence[str], parts: Sequence[str], rounds: int, rebuild: bool) -> None:
    for corpus in corpora:
        if "speed" in parts:
            _speed(corpus, rounds, rebuild)
        if "size" in parts:
            _size(corpus, rebuild)


def _speed(corpus: str, rounds: int, rebuild: bool) -> None:
    def tantivy() -> measure.Usage:
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            return measure.run([sys.executable, "-m", "benchmarks.text.tantivy", corpus, folder])

    data = ours.indexed(corpus, rebuild=rebuild)
    contenders = {
        "Engine": lambda: ours.measure_rebuild(data),
        "Engine, one worker": lambda: ours.measure_rebuild(data, workers=1),
        "tantivy": tantivy,
    }
    runs = measure.alternate(contenders, rounds, key=lambda usage: usage.cpu_seconds)
    megabytes = corpus_file(corpus).stat().st_size / 1e6
    pace = runs["tantivy"].cpu_seconds
    table(
        f"Indexing the {corpus} ({megabytes:.0f} MB), with positions and stored text",
        ["engine", "CPU s", "wall s", "peak private MB", "speed-up in CPU time"],
        [
            [
                name,
                run.cpu_seconds,
                run.seconds,
                run.peak_private_bytes / 1e6,
                pace / run.cpu_seconds,
            ]
            for name, run in runs.items()
        ],
    )
    print(
        f"\nOf tantivy's CPU time, Python spent {float(runs['tantivy'].output):.1f} s feeding it."
    )


def _size(corpus: str, rebuild: bool) -> None:
    folders = {name: ours.indexed(corpus, name, rebuild=rebuild) for name in GRANULARITIES}
    phrases = [batch for batch in seeded_batches(1) if batch.kind == "phrase"]
    contenders = {name: ours.Ours(data) for name, data in folders.items()}
    micros = best_times(contenders, phrases, limit=10, passes=1)["phrase"]
    text = corpus_file(corpus).stat().st_size
    pace = folder_bytes(lucene.indexed(corpus))

    def shares(size: int) -> list[Cell]:
        return [size / 1e6, 100 * size / text, size / pace]

    rows: list[list[Cell]] = []
    for name, data in folders.items():
        size, stored = ours.index_bytes(data)
        rows.append([f"Engine, by {name}", *shares(size), stored / 1e6, micros[name].mean()])
    for options in ("positions", "frequencies"):
        size = folder_bytes(lucene.indexed(corpus, options))
        rows.append([f"Lucene, with {options}", *shares(size), None, None])
    table(
        f"Index sizes for the {corpus}, without stored text",
        ["index", "MB", "% of the text", "times Lucene's", "stored text, MB", "phrase µs"],
        rows,
    )
