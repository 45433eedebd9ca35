from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

_Keys = NDArray[np.uint64]

@final
class Table:
    def __init__(
        self,
        keys: _Keys,
        radius: int,
        blocks: Sequence[Sequence[int]],
        allowances: Sequence[int],
        number: int,
    ) -> None: ...
    def __len__(self) -> int: ...
    def keys_by_row(self) -> _Keys: ...
    def query(self, probes: _Keys) -> _Keys: ...
    def pairs(self) -> _Keys: ...
    def rank_earlier(
        self, nearest: NDArray[np.uint32], distances: NDArray[np.uint8], patience: int
    ) -> None: ...
