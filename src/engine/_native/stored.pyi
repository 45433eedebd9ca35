from collections.abc import Callable
from typing import Self, final

from typing_extensions import Buffer

from engine._native.checksums import Section
from engine._native.strings import Strings

def cut_blocks(
    contents: Strings, stretches: Buffer, first_document: int, compress: Callable[[bytes], bytes]
) -> tuple[Strings, Buffer]: ...

@final
class StoredText:
    def __new__(
        cls, firsts: Section, offsets: Section, data: Section, decompressors: object
    ) -> Self: ...
    def content(self, document: int) -> bytes: ...
    def contents(self, documents: Buffer) -> Strings: ...
