from typing import final

import numpy as np
from numpy.typing import NDArray

from engine._native.strings import Strings

_Rows = NDArray[np.uint32]

def simhashes(texts: Strings) -> NDArray[np.uint64]: ...

@final
class Leaders:
    def __init__(self, leader_of: _Rows) -> None: ...
    def lacking(self, rows: _Rows) -> _Rows: ...
    def trim(self, most_bytes: int) -> None: ...
    def settle(self, rows: _Rows, texts: Strings, candidates: _Rows) -> None: ...
