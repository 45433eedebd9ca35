"""What one manifest published, open for reading. It never changes, and outlives its files."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from pyroaring import BitMap

from engine._native.content import Field
from engine._native.docsets import DocumentSet
from engine._native.segment import SegmentReader
from engine.errors import DamagedError
from engine.index.content import Document, to_document
from engine.index.stored import StoredText
from engine.store.container import REBUILD, Container
from engine.store.manifest import Manifest, SegmentEntry, read_manifest


class Segment:
    """Documents in the order of their ids, with their index and sidecars."""

    def __init__(self, data: Path, entry: SegmentEntry, shift: int) -> None:
        self.entry = entry
        self.parts = {part: Container(data / name) for part, name in entry.files.items()}
        self.stored = StoredText(self.parts["stored"])
        self._shift = shift

    @cached_property
    def deleted(self) -> BitMap:
        if "deletions" not in self.parts:
            return BitMap()
        return BitMap.deserialize(bytes(self.parts["deletions"]["deleted"].read()))

    @cached_property
    def live(self) -> BitMap:
        return self.deleted.flip(0, self.entry.documents)

    @cached_property
    def reader(self) -> SegmentReader:
        """The segment as the kernels see it."""
        sections = {name: part[name] for part in self.parts.values() for name in part}
        deleted = self.flatten(self.deleted) if self.deleted else None
        entry = self.entry
        return SegmentReader(sections, entry.documents, self._shift, entry.averages, deleted)

    def flatten(self, members: BitMap) -> DocumentSet:
        """A set of its documents as the kernels see it."""
        return DocumentSet(self.entry.documents, members.to_array())


class Snapshot:
    """The published segments of a data folder."""

    def __init__(self, data: Path) -> None:
        manifest = read_manifest(data)
        while True:
            try:
                shift = manifest.options.shift
                self.segments = [Segment(data, entry, shift) for entry in manifest.segments]
                self.parts = {part: Container(data / name) for part, name in manifest.files.items()}
                break
            except FileNotFoundError as error:
                opened, manifest = manifest, read_manifest(data)  # A writer may have moved on.
                if manifest == opened:
                    raise DamagedError(f"{error.filename} is missing; {REBUILD}") from None
        self.manifest: Manifest = manifest

    def documents(self) -> Iterator[Document]:
        """Every live document, segment by segment."""
        for segment in self.segments:
            contents = segment.stored.contents(segment.live)
            for document, content in zip(segment.live, contents, strict=True):
                yield to_document(segment.stored.id(document), content)


def average_lengths(entries: Iterable[SegmentEntry]) -> list[float]:
    """Each field's mean length in words, over the documents that have it; all have a body."""
    counted = list(entries)
    averages = []
    for field in Field:
        words = sum(entry.words[field] for entry in counted)
        among = sum(e.live if field == Field.IN_BODY else e.holders[field] for e in counted)
        averages.append(words / among if words else 1.0)
    return averages
