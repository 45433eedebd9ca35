"""Stored text: small zstd blocks that share a dictionary. stored.pyx says how they are cut."""

import threading
from collections.abc import Iterable, Iterator
from functools import cached_property

import zstandard

from engine._native.stored import Blocks, cut_blocks
from engine._native.strings import Strings
from engine.store.container import Container

DOCUMENT_BREAK = b"\xfd"

_LEVEL = 1
_DICTIONARY_BYTES = 32 << 10  # It makes small blocks smaller, and quicker to pack and unpack.


class StoredText(threading.local):
    """Reads a segment's ids and contents. A decompressor is not thread-safe, so each has its own."""

    def __init__(self, container: Container) -> None:
        self.container = container

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(*(self.container[f"blocks.{part}"] for part in ("firsts", "offsets", "data")))

    @cached_property
    def decompressor(self) -> zstandard.ZstdDecompressor:
        dictionary = bytes(self.container["dictionary"].read())
        return zstandard.ZstdDecompressor(_as_dictionary(dictionary))

    def id(self, document: int) -> str:
        return str(self.container.string("ids", document), "utf-8")

    def unpack(self, first: int, count: int = 1) -> bytes:
        """Consecutive blocks, joined."""
        if count == 1:
            return self.decompressor.decompress(self.blocks[first])
        packed = map(self.blocks.__getitem__, range(first, first + count))
        return b"".join(map(self.decompressor.decompress, packed))

    def content(self, document: int) -> bytes:
        block, count, place = self.blocks.find(document)
        return self.unpack(block, count).split(DOCUMENT_BREAK, place + 1)[place]

    def contents(self, documents: Iterable[int]) -> Iterator[bytes]:
        """The contents of ascending documents, unpacking each block once."""
        first, held = 0, list[bytes]()
        for document in documents:
            if document >= first + len(held):
                block, count, place = self.blocks.find(document)
                first, held = document - place, self.unpack(block, count).split(DOCUMENT_BREAK)
            yield held[document - first]


def train_dictionary(samples: list[bytes]) -> bytes:
    """Empty if there is too little text for one to pay."""
    if sum(map(len, samples)) < 8 * _DICTIONARY_BYTES:
        return b""
    try:
        trained = zstandard.train_dictionary(
            _DICTIONARY_BYTES, list(samples), k=200, d=8, f=18, level=_LEVEL
        )
    except zstandard.ZstdError:  # The samples are too uniform to learn from.
        return b""
    return trained.as_bytes()


def compress_blocks(
    contents: Strings, first: int, analyzer: int, dictionary: bytes
) -> tuple[Strings, bytes]:
    """The blocks of documents that are numbered from `first`, and each block's first document."""
    blocks, firsts = cut_blocks(contents, first, analyzer)
    compressor = zstandard.ZstdCompressor(_LEVEL, _as_dictionary(dictionary), write_dict_id=False)
    return Strings.of(map(compressor.compress, map(blocks.__getitem__, range(len(blocks))))), firsts


def _as_dictionary(dictionary: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(dictionary) if dictionary else None
