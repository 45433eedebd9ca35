"""Ten times the passages: the memory of the build, and how much slower the queries get."""

from pathlib import Path

import click

import engine
from benchmarks.harness.report import progress, table
from benchmarks.harness.work import cached
from benchmarks.text import ours
from benchmarks.text.corpora import generated_passages
from benchmarks.text.workload import best_times, seeded_batches


@click.command(help=__doc__)
@click.option("--times", default=10, type=click.IntRange(1, 11), help="The number of passages.")
@click.option("--memory", default=1024, help="The budget of the build, in MB.")
@click.option("--build/--no-build", default=True, help="Or query the index of an earlier run.")
@click.option("--seed", default=1, help="Of the queries.")
def main(times: int, memory: int, build: bool, seed: int) -> None:
    def add(data: Path) -> None:
        progress(f"Generating {times} times the passages")
        with engine.Engine(data, analyzer="plain", memory=memory) as web:
            web.add(ours.records(generated_passages(times)))

    large = cached(f"engine/passages-times-{times}", add)
    if build:
        usage = ours.measure_rebuild(large, memory=memory)
        with engine.Engine(large) as web:
            documents = web.status().documents
        sizes = [usage.peak_private_bytes / 1e6, ours.index_bytes(large)[0] / 1e6]
        table(
            f"Building within {memory} MB",
            ["passages", "CPU s", "wall s", "peak private MB", "index MB, without stored text"],
            [[documents, usage.cpu_seconds, usage.seconds, *sizes]],
        )
    contenders = {
        "small": ours.Ours(ours.indexed("passages", rebuild=build)),
        "large": ours.Ours(large),
    }
    times_by_class = best_times(contenders, seeded_batches(seed), limit=10, passes=3)
    means = {name: (t["small"].mean(), t["large"].mean()) for name, t in times_by_class.items()}
    table(
        "Top 10, mean µs",
        ["class", "passages", f"{times} times as many", "growth"],
        [[name, small, large, large / small] for name, (small, large) in means.items()],
    )
