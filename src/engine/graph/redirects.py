"""Redirects between nodes, the hashes of URLs. A link to an old address counts for the new."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine.store.container import Container, ContainerWriter

Nodes = NDArray[np.uint64]

_DOUBLINGS = 5  # Chains of up to 32 hops are followed.


def locate(sorted_nodes: Nodes, nodes: Nodes) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each node stands among sorted ones, for those that are there, and which those are."""
    places = np.searchsorted(sorted_nodes, nodes)
    found = places < len(sorted_nodes)
    found[found] = sorted_nodes[places[found]] == nodes[found]
    return places[found], found


@dataclass(frozen=True, slots=True)
class Redirects:
    """`sources[i]` leads to `targets[i]`. Sources are sorted and distinct."""

    sources: Nodes = field(default_factory=lambda: np.zeros(0, np.uint64))
    targets: Nodes = field(default_factory=lambda: np.zeros(0, np.uint64))

    @staticmethod
    def read(container: Container | None) -> "Redirects":
        if container is None:
            return Redirects()
        sources, targets = (container[name].read() for name in ("sources", "targets"))
        return Redirects(np.frombuffer(sources, np.uint64), np.frombuffer(targets, np.uint64))

    def write(self, out: ContainerWriter) -> None:
        out.add("sources", self.sources)
        out.add("targets", self.targets)

    def updated(self, nodes: Nodes, leads_to: Nodes) -> "Redirects":
        """These, after news of where some nodes lead now; zero for nowhere."""
        kept = ~np.isin(self.sources, nodes)
        sources = np.concatenate([self.sources[kept], nodes[leads_to != 0]])
        targets = np.concatenate([self.targets[kept], leads_to[leads_to != 0]])
        order = np.argsort(sources)
        return Redirects(sources[order], targets[order])

    def destinations(self) -> Nodes:
        """Where each source ends up. One in a loop ends up at another source."""
        ends = self.targets.copy()
        for _ in range(_DOUBLINGS):
            places, goes_on = locate(self.sources, ends)
            ends[goes_on] = ends[places]
        return ends
