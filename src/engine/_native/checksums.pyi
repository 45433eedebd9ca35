from collections.abc import Callable
from typing import final

from typing_extensions import Buffer

BLOCK_BYTES: int

def block_sums(data: Buffer) -> bytes: ...

@final
class CheckedBytes:
    def __init__(
        self, content: Buffer, sums: Buffer, on_damage: Callable[[], Exception]
    ) -> None: ...
    def section(self, offset: int, size: int) -> Section: ...

@final
class Section:
    def __len__(self) -> int: ...
    def read(self, start: int = 0, stop: int | None = None) -> memoryview: ...
