"""What is stored, in forms that other tools read. Each format is a stream of byte chunks."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import msgspec
import numpy as np

from engine.graph.redirects import Redirects
from engine.index.linking import join_links, pages_among
from engine.index.records import Record
from engine.index.segment_table import SegmentTable
from engine.index.snapshot import Snapshot
from engine.parse.page import Unusable, interpret
from engine.store.pagelog import PageLog
from engine.store.warc import Capture, Records, Removal, id_of, to_warc

_decode_record = msgspec.json.Decoder(Record).decode


def export_jsonl(data: Path) -> Iterator[bytes]:
    """A line per searchable document, duplicates included."""
    for segment in Snapshot(data).segments:
        for document in segment.documents():
            yield msgspec.json.encode(document) + b"\n"


def export_edges(data: Path) -> Iterator[bytes]:
    """A line per distinct followed link between two searchable pages: source, a tab, target."""
    snapshot = Snapshot(data)
    tables = list(map(SegmentTable, snapshot.segments))
    pages = pages_among(tables, [table.staying() for table in tables])
    sources, targets, _ = join_links(pages, Redirects.read(snapshot.parts.get("redirects")))
    ids = pages.ids()
    names = [  # A path may hold white space, which would read as a further column.
        name if name.startswith((b"http://", b"https://")) else quote(name).encode()
        for name in map(ids.__getitem__, range(len(ids)))
    ]
    for edge in map(int, np.unique(sources.astype(np.uint64) << 32 | targets)):
        yield b"%b\t%b\n" % (names[edge >> 32], names[edge & 0xFFFFFFFF])


def export_warc(data: Path) -> Iterator[bytes]:
    """A WARC record per page or redirect as last seen, and per batch of added records."""
    log = PageLog(data)
    end = log.end()
    latest: dict[str, tuple[int, int]] = {}  # A position, and a line in the entry there.
    for position, entry in log.read(0, end):
        match entry:
            case Capture() if not isinstance(interpret(entry), Unusable):
                latest[id_of(entry.url)] = position, 0
            case Records():
                for number, line in enumerate(entry.lines.splitlines()):
                    latest[_decode_record(line).id] = position, number
            case Removal():
                for id_ in entry.ids:
                    latest.pop(id_, None)
    kept = set(latest.values())
    for position, entry in log.read(0, end):
        if isinstance(entry, Capture) and (position, 0) in kept:
            yield to_warc(entry)
        elif isinstance(entry, Records):
            lines = enumerate(entry.lines.splitlines(keepends=True))
            if live := b"".join(line for number, line in lines if (position, number) in kept):
                yield to_warc(Records(entry.added_at, live))


EXPORTERS = {"jsonl": export_jsonl, "warc": export_warc, "edges": export_edges}
