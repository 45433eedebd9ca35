"""Exact top-k latency by class of query, beside Lucene, PISA and tantivy."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from statistics import geometric_mean

import click
import numpy as np

from benchmarks.harness.report import Cell, table
from benchmarks.text import ours
from benchmarks.text.corpora import CORPORA
from benchmarks.text.lucene import Lucene
from benchmarks.text.workload import (
    Batch,
    Contender,
    Hits,
    Micros,
    best_times,
    real_batches,
    seeded_batches,
)

CONTENDERS = ("engine", "lucene", "pisa", "tantivy")
ORDERS = ("url", "shuffled")
PACESETTERS = ("lucene", "pisa")
# Lucene rounds a length down to four bits, which raises a score by up to an eighth.
LOWEST_SHARE, HIGHEST_SHARE = 8 / 9 - 1e-4, 1 + 1e-4


@click.command(help=__doc__)
@click.option("--corpus", "corpora", type=click.Choice(CORPORA), multiple=True, default=CORPORA)
@click.option("--order", "orders", type=click.Choice(ORDERS), multiple=True, default=ORDERS)
@click.option("--limit", "limits", type=int, multiple=True, default=(10, 100))
@click.option("--only", "names", type=click.Choice(CONTENDERS), multiple=True, default=CONTENDERS)
@click.option("--seed", default=1, help="Of the queries.")
@click.option("--real", is_flag=True, help="Use the real queries in ENGINE_TEST_DATA.")
@click.option("--passes", default=5, help="A query's time is its best of so many.")
@click.option("--rebuild", is_flag=True, help="Build Engine's index again.")
def main(
    corpora: Sequence[str],
    orders: Sequence[str],
    limits: Sequence[int],
    names: Sequence[str],
    seed: int,
    real: bool,
    passes: int,
    rebuild: bool,
) -> None:
    batches = real_batches() if real else seeded_batches(seed)
    for corpus in (c if order == "url" else f"{c}-{order}" for c in corpora for order in orders):
        with ExitStack() as stack:
            contenders = {name: _open(name, corpus, rebuild, stack) for name in names}
            for limit in limits:
                times = best_times(contenders, batches, limit, passes)
                _report(f"{corpus}, top {limit}, in µs", names, times)
                engine, lucene = contenders.get("engine"), contenders.get("lucene")
                if isinstance(engine, ours.Ours) and isinstance(lucene, Lucene):
                    _check(engine, lucene, batches, limit)


def _open(name: str, corpus: str, rebuild: bool, stack: ExitStack) -> Contender:
    """A peer's package is imported only if the peer is wanted."""
    if name == "engine":
        return ours.Ours(ours.indexed(corpus, rebuild=rebuild))
    if name == "lucene":
        return stack.enter_context(closing(Lucene(corpus)))
    if name == "pisa":
        from benchmarks.text.pisa import Pisa

        return Pisa(corpus)
    from benchmarks.text.tantivy import Tantivy

    return Tantivy(corpus)


def _report(title: str, names: Sequence[str], times: Mapping[str, Mapping[str, Micros]]) -> None:
    rows: list[list[Cell]] = []
    ratios = []
    for batch, micros in times.items():
        means = {name: float(each.mean()) for name, each in micros.items()}
        tails = {name: float(np.percentile(each, 99)) for name, each in micros.items()}
        rows.append(
            [batch, *(figure.get(name) for name in names for figure in (means, tails)), None]
        )
        if "engine" in means and (paces := [means[name] for name in PACESETTERS if name in means]):
            ratios.append(min(paces) / means["engine"])
            rows[-1][-1] = ratios[-1]
    if ratios:
        rows.append(["geometric mean", *[None] * 2 * len(names), geometric_mean(ratios)])
    columns = [column for name in names for column in (name, "p99")]
    table(title, ["class", *columns, "speed-up on the best of Lucene and PISA"], rows)


def _check(engine: ours.Ours, lucene: Lucene, batches: Sequence[Batch], limit: int) -> None:
    for batch in batches:
        answers = engine.answers(batch, limit), lucene.answers(batch, limit)
        for query, mine, theirs in zip(batch.typed(), *answers, strict=True):
            if not _agree(mine, theirs):
                raise click.ClickException(
                    f"Engine and Lucene disagree on {batch.name} {query!r}:\n{mine}\n{theirs}"
                )
    print(f"\nAll {sum(len(batch.queries) for batch in batches):,} answers agree with Lucene's.")


def _agree(mine: Hits, theirs: Hits) -> bool:
    """As many hits, with matching scores at each rank and for each document.

    Documents that tie, or nearly, may differ at the end of the list, but not above it.
    """
    if len(mine) != len(theirs):
        return False
    their_scores = dict(theirs)
    return all(
        LOWEST_SHARE <= score / same_rank <= HIGHEST_SHARE
        and LOWEST_SHARE <= score / their_scores.get(line, theirs[-1][1]) <= HIGHEST_SHARE
        for (line, score), (_, same_rank) in zip(mine, theirs, strict=True)
    )
