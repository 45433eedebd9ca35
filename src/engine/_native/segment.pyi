from collections.abc import Mapping, Sequence
from typing import final

from engine._native.checksums import Section
from engine._native.docsets import DocumentSet
from engine._native.strings import Strings

@final
class SegmentReader:
    def __init__(
        self,
        sections: Mapping[str, Section],
        documents: int,
        shift: int,
        averages: Sequence[float],
        deleted: DocumentSet | None = None,
    ) -> None: ...
    def list_offsets(self, keys: Strings) -> memoryview: ...
    def complete(self, start: bytes, fields: int) -> tuple[dict[bytes, int], DocumentSet]: ...
