from typing import Any, final

import numpy as np
from numpy.typing import NDArray

_Nodes = NDArray[np.unsignedinteger[Any]]
_Ranks = NDArray[np.float64]

HISTORY: int

def by_source(sources: _Nodes, targets: _Nodes, nodes: int) -> tuple[_Nodes, _Nodes] | None: ...

@final
class LinkMatrix:
    def __init__(self, nodes: int) -> None: ...
    def fill(self, sources: _Nodes, targets: _Nodes, damping: float) -> None: ...
    def sweep(self, teleport: _Ranks, guess: _Ranks, ranks: _Ranks) -> float: ...

def record_change(
    guess: _Ranks, ranks: _Ranks, changes: NDArray[np.float32], slot: int
) -> list[float]: ...
def blend(sweeps: _Ranks, weights: _Ranks, floor: _Ranks, guess: _Ranks) -> None: ...
