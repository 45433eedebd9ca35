"""The page log: the one truth, from which everything else can be rebuilt.

`pages/NNNNNN.warc.zst` are append-only files of checksummed zstd frames, one WARC record to a
frame. There is one writer, so the log has a total order and a later entry replaces an earlier
one. A *position* is a file's number and an offset in it, packed into one growing integer.

A writer never touches a file that an earlier writer left torn: it opens the next one. So a
reader that meets a bad frame skips to the next good one, and no recovery can cut a whole record.
"""

import mmap
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

import zstandard

from engine.errors import FormatError
from engine.store import files, warc

VERSION = 1
FILE_BYTES = 1 << 30  # A writer moves to a new file past this size.

_OFFSET_BITS = 40
_LONGEST_FRAME_HEADER = 18
_BLOCK_HEADER_BYTES = 3
_CHECKSUM_BYTES = 4
_RUN_LENGTH_BLOCK = 1

_per_thread = threading.local()


@dataclass(frozen=True, slots=True)
class Gap:
    """Bytes of the log that hold no readable record."""

    path: Path
    offset: int
    size: int
    torn: bool  # The file stops in mid-record, as it does when its writer is killed.


@dataclass(frozen=True, slots=True)
class Span:
    """The records between two positions of one file."""

    start: int
    stop: int
    entries: int


def to_frame(entry: warc.Entry) -> bytes:
    """An entry as the log stores it. Crawl workers do this, so that the one writer only copies."""
    return _compress(warc.to_warc(entry))


def from_frame(frame: bytes) -> warc.Entry | None:
    """The entry in what `to_frame` made."""
    return warc.from_warc(_codecs()[1].decompress(frame))


class PageLog:
    """Reads the log of a data folder. Safe beside the writer, and from any thread."""

    def __init__(self, data: Path) -> None:
        self.folder = data / "pages"

    def paths(self) -> list[Path]:
        """The log's files, oldest first."""
        return sorted(self.folder.glob("[0-9]*.warc.zst"), key=_number)

    def end(self) -> int:
        """The position after the last byte."""
        paths = self.paths()
        return _position(paths[-1], paths[-1].stat().st_size) if paths else 0

    def read(
        self, start: int = 0, stop: int | None = None, on_gap: Callable[[Gap], object] | None = None
    ) -> Iterator[tuple[int, warc.Entry]]:
        """Each entry between two positions, with its own position."""
        for path, data, offset, limit in self._files(start, stop):
            for at, record in _records(path, data, offset, limit, on_gap):
                if entry := warc.from_warc(record):
                    yield _position(path, at), entry

    def spans(self, start: int, stop: int, size: int) -> Iterator[Span]:
        """Cut the log between two positions into spans that unpack to about `size` bytes."""
        for path, data, offset, limit in self._files(start, stop):
            first, unpacked, entries = offset, 0, 0
            while offset < limit and (frame := _measure(data, offset)):
                if unpacked >= size and _unpack(data, offset):  # Cut only before a sound record.
                    yield Span(_position(path, first), _position(path, offset), entries)
                    first, unpacked, entries = offset, 0, 0
                offset += frame[0]
                unpacked += frame[1]
                entries += 1
            if first < limit:
                yield Span(_position(path, first), _position(path, limit), entries)

    def _files(
        self, start: int, stop: int | None
    ) -> Iterator[tuple[Path, mmap.mmap | bytes, int, int]]:
        for path in self.paths():
            base = _position(path, 0)
            if start >= base + (1 << _OFFSET_BITS) or (stop is not None and stop <= base):
                continue
            data = files.map_file(path)
            if (first := _unpack(data, 0)) and (version := warc.format_version(first[0])) > VERSION:
                raise FormatError(path, version)
            limit = len(data) if stop is None else min(len(data), stop - base)
            yield path, data, max(0, start - base), limit


class LogWriter:
    """Appends to the log. The caller holds the data folder's writer lock."""

    def __init__(self, data: Path) -> None:
        self._log = PageLog(data)
        self._file: BinaryIO | None = None
        self._position = self._log.end()
        for path in self._log.paths()[-1:]:  # A writer that was killed may not have synced it.
            with path.open("rb") as file:
                files.sync(file)
        self.committed = self._position  # Everything before this position is on the disk.

    def append(self, frame: bytes) -> int:
        """Add what `to_frame` made, and return its position. `commit` makes it durable."""
        if self._file is None or self._position % (1 << _OFFSET_BITS) >= FILE_BYTES:
            self._file = self._open()
        position = self._position
        self._file.write(frame)
        self._position += len(frame)
        return position

    def commit(self) -> int:
        """Sync the log and return its end. Another thread may go on appending meanwhile."""
        position, file = self._position, self._file
        if file and position > self.committed:
            files.sync(file)
            self.committed = position
        return self.committed

    def close(self) -> None:
        if self._file:
            with self._file:
                self.commit()
            self._file = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.close()

    def _open(self) -> BinaryIO:
        self.close()
        paths = self._log.paths()
        if paths and _can_continue(paths[-1]):
            path = paths[-1]
        else:
            number = _number(paths[-1]) + 1 if paths else 1
            path = self._log.folder / f"{number:06d}.warc.zst"
            with files.replacing(path) as file:
                file.write(_compress(warc.warcinfo(VERSION)))
        self._position = _position(path, path.stat().st_size)
        return path.open("ab", buffering=1 << 20)


def _can_continue(path: Path) -> bool:
    """Whether the file is of this version, has room, and ends with a whole record."""
    data = files.map_file(path)
    first = _unpack(data, 0)
    if len(data) >= FILE_BYTES or not first:
        return False
    if (version := warc.format_version(first[0])) > VERSION:
        raise FormatError(path, version)
    last = data.rfind(zstandard.FRAME_HEADER)
    found = _unpack(data, last)
    return version == VERSION and found is not None and last + found[1] == len(data)


def _number(path: Path) -> int:
    return int(path.name.partition(".")[0])


def _position(path: Path, offset: int) -> int:
    return (_number(path) << _OFFSET_BITS) + offset


def _records(
    path: Path,
    data: mmap.mmap | bytes,
    offset: int,
    limit: int,
    on_gap: Callable[[Gap], object] | None,
) -> Iterator[tuple[int, bytes]]:
    while offset < limit:
        if found := _unpack(data, offset):
            yield offset, found[0]
            offset += found[1]
            continue
        resume = data.find(zstandard.FRAME_HEADER, offset + 1, limit)
        while resume >= 0 and not _unpack(data, resume):
            resume = data.find(zstandard.FRAME_HEADER, resume + 1, limit)
        torn = resume < 0 and limit == len(data) and not _measure(data, offset)
        resume = limit if resume < 0 else resume
        if on_gap:
            on_gap(Gap(path, offset, resume - offset, torn))
        offset = resume


def _measure(data: mmap.mmap | bytes, offset: int) -> tuple[int, int] | None:
    """The packed and unpacked size of the frame at `offset`, by its headers alone (RFC 8878)."""
    head = data[offset : offset + _LONGEST_FRAME_HEADER]
    try:
        parameters = zstandard.get_frame_parameters(head)
        end = offset + zstandard.frame_header_size(head)
    except zstandard.ZstdError:
        return None
    while parameters.has_checksum and end + _BLOCK_HEADER_BYTES <= len(data):
        block = int.from_bytes(data[end : end + _BLOCK_HEADER_BYTES], "little")
        end += _BLOCK_HEADER_BYTES + (1 if (block >> 1) & 3 == _RUN_LENGTH_BLOCK else block >> 3)
        if block & 1:
            end += _CHECKSUM_BYTES
            return (end - offset, parameters.content_size) if end <= len(data) else None
    return None


def _unpack(data: mmap.mmap | bytes, offset: int) -> tuple[bytes, int] | None:
    """The record at `offset` and its packed size, if a sound one starts there."""
    frame = _measure(data, offset)
    if not frame or frame[1] > FILE_BYTES:
        return None
    try:
        record = _codecs()[1].decompress(data[offset : offset + frame[0]])
    except zstandard.ZstdError:
        return None
    return (record, frame[0]) if record.startswith(b"WARC/") else None


def _compress(record: bytes) -> bytes:
    return _codecs()[0].compress(record)


def _codecs() -> tuple[zstandard.ZstdCompressor, zstandard.ZstdDecompressor]:
    """This thread's own: they are costly to make and not thread-safe."""
    if not hasattr(_per_thread, "codecs"):
        compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        _per_thread.codecs = compressor, zstandard.ZstdDecompressor()
    codecs: tuple[zstandard.ZstdCompressor, zstandard.ZstdDecompressor] = _per_thread.codecs
    return codecs
