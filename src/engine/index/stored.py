"""Stored text: the contents of consecutive documents, compressed together in small blocks."""

import threading
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

import zstandard

from engine._native.strings import Strings
from engine.store.container import Container

BLOCK_BYTES = 8192  # A hit costs one block's decompression.

_DOCUMENT_BREAK = b"\xfd"
_per_thread = threading.local()


class StoredText:
    """Reads a segment's ids and contents."""

    def __init__(self, container: Container) -> None:
        self.container = container

    @cached_property
    def _firsts(self) -> memoryview:
        return self.container["block_firsts"].read().cast("I")

    def id(self, document: int) -> str:
        return str(self.container.string("ids", document), "utf-8")

    def content(self, document: int) -> bytes:
        block = bisect_right(self._firsts, document) - 1
        place = document - self._firsts[block]
        return self._unpack(block).split(_DOCUMENT_BREAK, place + 1)[place]

    def contents(self, documents: Iterable[int]) -> Iterator[bytes]:
        """The contents of ascending documents, unpacking each block once."""
        first, held = 0, list[bytes]()
        for document in documents:
            if document >= first + len(held):
                block = bisect_right(self._firsts, document) - 1
                first, held = self._firsts[block], self._unpack(block).split(_DOCUMENT_BREAK)
            yield held[document - first]

    def _unpack(self, block: int) -> bytes:
        try:
            decompressor: zstandard.ZstdDecompressor = _per_thread.decompressor
        except AttributeError:
            decompressor = _per_thread.decompressor = zstandard.ZstdDecompressor()
        return decompressor.decompress(self.container.string("blocks", block))


def compress_blocks(contents: Strings) -> tuple[Strings, list[int]]:
    """The blocks, and the row of each one's first content."""
    compressor = zstandard.ZstdCompressor(level=1)
    offsets = contents.offsets
    blocks, firsts, row = [], [], 0
    while row < len(contents):
        stop = max(row + 1, bisect_right(offsets, offsets[row] + BLOCK_BYTES, row) - 1)
        block = _DOCUMENT_BREAK.join(map(contents.__getitem__, range(row, stop)))
        blocks.append(compressor.compress(block))
        firsts.append(row)
        row = stop
    return Strings.of(blocks), firsts
