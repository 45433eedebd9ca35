from typing import Self, final

from engine._native.checksums import Section
from engine._native.strings import Strings

STRETCH: int

def cut_blocks(contents: Strings, first_document: int, analyzer: int) -> tuple[Strings, bytes]: ...

@final
class Blocks:
    def __new__(cls, firsts: Section, offsets: Section, data: Section) -> Self: ...
    def find(self, document: int) -> tuple[int, int, int]: ...
    def __getitem__(self, block: int, /) -> bytes: ...
