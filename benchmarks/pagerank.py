"""PageRank on one thread, from edge arrays to ranks with an L1 error under 1e-6."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click
import igraph
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.sparse.linalg import LinearOperator, bicgstab
from threadpoolctl import threadpool_limits

from benchmarks.harness import measure
from benchmarks.harness.parsed import Graph, link_graph
from benchmarks.harness.report import table
from benchmarks.harness.work import cached
from engine.graph.rank import pagerank

Ranks = NDArray[np.float64]

DAMPING = 0.85
TOLERANCE = 1e-6
PARTS = ("corpus", "million", "memory")


@click.command(help=__doc__)
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--rounds", default=5)
def main(parts: Sequence[str], rounds: int) -> None:
    with threadpool_limits(1):
        if "corpus" in parts:
            _race("The corpus", link_graph(), rounds)
        if "million" in parts:
            _race("A generated web", generated_web(1_000_000), rounds)
    if "memory" in parts:
        _memory(10_000_000)


def generated_web(nodes: int) -> Graph:
    """Hosts of power-law sizes. About 14 distinct links a node, in order of source.

    Nine links in ten stay within a host and favour its first pages. 12% of nodes have none.
    """
    chance = np.random.default_rng(1)
    ends = np.cumsum(np.minimum(30 * (1 + chance.pareto(1.1, nodes // 30)), 50_000).astype(int))
    ends = np.append(ends[ends < nodes], nodes)
    sizes = np.diff(ends, prepend=0)
    degrees = chance.geometric(1 / 19, nodes) * (chance.random(nodes) >= 0.12)
    sources = np.repeat(np.arange(nodes), degrees)
    hosts = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[sources]
    leaving = chance.random(len(sources)) < 0.085
    hosts[leaving] = chance.choice(hosts, int(leaving.sum()))
    targets = (ends - sizes)[hosts] + (sizes[hosts] * chance.random(len(hosts)) ** 2).astype(int)
    links = np.sort((sources * nodes + targets)[sources != targets])
    links = links[np.diff(links, prepend=-1) != 0]
    return (links // nodes).astype(np.int32), (links % nodes).astype(np.int32), nodes


def _scipy(graph: Graph, tolerance: float) -> Ranks:
    """It relies on the links being distinct and sorted, which makes its matrix all but free."""
    sources, targets, nodes = graph
    starts = np.searchsorted(sources, np.arange(nodes + 1, dtype=np.int32)).astype(np.int32)
    degrees = np.diff(starts)
    weights = np.repeat(DAMPING / np.maximum(degrees, 1), degrees)
    matrix = csc_array((weights, targets, starts), (nodes, nodes))
    system = LinearOperator((nodes, nodes), lambda ranks: ranks - matrix @ ranks, dtype=float)
    ranks: Ranks = bicgstab(system, np.ones(nodes), rtol=tolerance)[0]
    return ranks / float(ranks.sum())


def _igraph(graph: Graph) -> Ranks:
    sources, targets, nodes = graph
    web = igraph.Graph(nodes, zip(sources.tolist(), targets.tolist(), strict=True), directed=True)
    return np.array(web.pagerank(damping=DAMPING))


def _race(title: str, graph: Graph, rounds: int) -> None:
    exact = _scipy(graph, 1e-13)

    def error(ranks: Ranks) -> float:
        return float(np.abs(ranks - exact).sum())

    # scipy's tolerance is no bound on the error, so it gets the loosest that happens to do.
    tolerances = np.geomspace(1e-4, 1e-9, 16)
    loosest = next(each for each in tolerances if error(_scipy(graph, each)) < TOLERANCE)
    contenders: dict[str, Callable[[], Ranks]] = {
        "Engine": partial(pagerank, *graph, DAMPING, TOLERANCE),
        "scipy BiCGSTAB": partial(_scipy, graph, loosest),
        "igraph": partial(_igraph, graph),
    }
    runs = measure.race(contenders, rounds)
    table(
        f"{title}: {graph[2]:,} nodes, {len(graph[0]):,} links",
        ["solver", "seconds", "L1 error", "times Engine's"],
        [
            [name, took, error(ranks), took / runs["Engine"][0]]
            for name, (took, ranks) in runs.items()
        ],
    )


def _memory(nodes: int) -> None:
    def generate(folder: Path) -> None:
        np.save(folder / "links.npy", generated_web(nodes)[:2])

    file = cached(f"graph-{nodes}", generate) / "links.npy"
    code = f"import engine, numpy; engine.pagerank(*numpy.load({str(file)!r}), {nodes})"
    usage = measure.run([sys.executable, "-c", code])
    table(
        "A whole process, with its edge arrays",
        ["nodes", "links", "seconds", "peak MB"],
        [[nodes, np.load(file, "r").shape[1], usage.seconds, usage.peak_bytes / 1e6]],
    )
