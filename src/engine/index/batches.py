"""The first map: a span of the page log becomes a batch, the latest word on each id in it."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple, cast

import msgspec
import numpy as np

from engine._native.anchors import pack_links
from engine._native.content import Part, join_parts, take_parts
from engine._native.ordering import merge_rows, sorted_rows
from engine._native.strings import Strings
from engine.errors import EngineError
from engine.index.content import (
    IS_PAGE,
    ITEM_BREAK,
    NO_SNIPPET,
    address_of,
    heading_parts,
)
from engine.index.job import Job
from engine.index.records import Record
from engine.index.tables import TRAITS, Rows, Traits, blank_strings, hashes_of
from engine.parse.page import Gone, Page, Parser, Redirect, Unusable, interpret
from engine.similarity.simhash import fingerprints
from engine.store.container import Container, ContainerWriter
from engine.store.pagelog import Gap, PageLog, Span
from engine.store.warc import Capture, Records, Removal, id_of
from engine.urls import normalise

_NO_CONTENT = blank_strings(1)
_decode_records = msgspec.json.Decoder(Record).decode_lines


class Batch:
    """A table in which a row with an empty content says that its id is no longer a document."""

    def __init__(self, container: Container) -> None:
        self.name = container.path.name
        self.ids = container.strings("ids")
        self.skipped: dict[str, int] = container.notes["skipped"]
        self.damage: list[str] = container.notes["damage"]
        self._places: Rows = np.frombuffer(container["places"].read(), np.uint32)
        offsets = np.frombuffer(container["contents.offsets"].read(), np.uint64)
        self.sizes: Rows = np.diff(offsets).astype(np.uint32)[self._places]
        self.traits: Traits | None = None
        self.redirects = None  # The node that each row leads to, or zero.
        if "traits" in container:
            self.traits = np.frombuffer(container["traits"].read(), TRAITS)
            self.redirects = np.frombuffer(container["redirects"].read(), np.uint64)
        self._container = container

    @cached_property
    def links(self) -> Strings:
        if self.traits is None:
            return blank_strings(len(self.ids))
        return self._container.strings("links")

    def contents(self, rows: Rows) -> tuple[Strings, Rows]:
        return self._container.strings("contents"), self._places[rows]


def read_batches(job: Job, start: int, stop: int, parser: str) -> list[Batch]:
    """The log between two positions, oldest batch first."""
    log = PageLog(job.data)
    spans = list(log.spans(start, stop, job.piece_bytes))
    task = partial(_write_batch, log, cast(Parser, parser))
    return list(map(Batch, job.map("Reading pages", task, spans, parser)))


class _Node(NamedTuple):
    """An id's place in the graph."""

    url: str = ""
    leads_to: str = ""
    links: bytes = b""
    digest: int = 0
    fingerprint: int = 0


class _Rows(NamedTuple):
    """What one entry says, in its own order. Records have no nodes."""

    ids: list[str]
    contents: Strings
    nodes: list[_Node] | None = None


def _capture_rows(capture: Capture, parser: Parser, skipped: Counter[str]) -> _Rows | None:
    try:
        meaning = interpret(capture, parser)
    except EngineError:
        raise
    except Exception as error:  # One page must never keep all later ones out of the index.
        meaning = Unusable(f"the parser failed with {type(error).__name__}")
    contents, node = _NO_CONTENT, _Node(capture.url)
    match meaning:
        case Unusable(reason):
            skipped[reason] += capture.role == "page"
            return None
        case Gone(reason):
            skipped[reason] += 1
        case Redirect(target):
            skipped["redirect"] += 1
            node = _Node(capture.url, leads_to=target)
        case Page(noindex=True):
            skipped["noindex"] += 1
        case Page():
            contents = _page_content(capture, meaning)
            node = _Node(capture.url, links=pack_links(meaning.links))
            if meaning.main:
                text = compared_texts(contents)
                node = node._replace(digest=text.hashes()[0], fingerprint=fingerprints(text)[0])
    return _Rows([id_of(capture.url)], contents, [node])


def _page_content(capture: Capture, page: Page) -> Strings:
    flags = IS_PAGE + NO_SNIPPET * page.nosnippet
    heading = heading_parts(capture.url, page.language, capture.fetched_at, flags)
    headings = page.headings.replace(b"\n", ITEM_BREAK)
    other = b"\n".join(filter(None, (page.other, page.alt)))
    address = address_of(capture.url)
    return join_parts([heading, b"", page.title, page.main, other, headings, address, b""], 1)


def _record_rows(entry: Records) -> _Rows:
    records = _decode_records(entry.lines)
    usual = heading_parts("", "", entry.added_at, b"")

    def heading(record: Record) -> bytes:
        moment = entry.added_at if record.fetched_at is None else record.fetched_at
        return heading_parts(normalise(record.url) or "", record.language, moment, b"")

    headings = [
        heading(each) if each.url or each.language or each.fetched_at is not None else usual
        for each in records
    ]
    urls = [record.url for record in records]
    titles, texts = [record.title for record in records], [record.text for record in records]
    addresses = list(map(address_of, urls)) if any(urls) else b""
    contents = join_parts([headings, urls, titles, texts, b"", b"", addresses, b""], len(records))
    return _Rows([record.id for record in records], contents)


def _write_batch(log: PageLog, parser: Parser, span: Span, out: ContainerWriter) -> None:
    """Contents go straight to the file, in the log's order; `places` finds each row's."""
    gaps: list[Gap] = []
    skipped: Counter[str] = Counter()
    ids: list[str] = []
    nodes: dict[int, _Node] = {}

    def contents() -> Iterator[Strings]:
        for _, entry in log.read(span.start, span.stop, gaps.append):
            match entry:
                case Capture():
                    rows = _capture_rows(entry, parser, skipped)
                case Records():
                    rows = _record_rows(entry)
                case Removal(ids=removed):
                    rows = _Rows(
                        list(removed), blank_strings(len(removed)), list(map(_Node, removed))
                    )
            if rows:
                nodes.update(enumerate(rows.nodes or (), len(ids)))
                ids.extend(rows.ids)
                yield rows.contents

    out.add_strings("contents", contents())
    out.notes["skipped"] = +skipped
    out.notes["damage"] = [describe_gap(gap) for gap in gaps if not gap.torn]
    names = Strings.of(ids)
    sources, places, is_last = map(np.asarray, merge_rows([names], [sorted_rows(names)]))
    places = places[is_last]
    out.add("places", places)
    out.add_strings("ids", [Strings.gather([names], sources[is_last], places)])
    if nodes:
        _write_nodes([nodes.get(place, _Node()) for place in places.tolist()], out)


def _write_nodes(nodes: list[_Node], out: ContainerWriter) -> None:
    urls, leads_to, links, digests, prints = zip(*nodes, strict=True)
    traits = np.zeros(len(nodes), TRAITS)
    traits["node"] = hashes_of(Strings.of(urls))
    traits["digest"] = np.array(digests, np.uint64)
    traits["fingerprint"] = np.array(prints, np.uint64)
    out.add("traits", traits.view(np.uint64))
    out.add("redirects", hashes_of(Strings.of(leads_to)))
    out.add_strings("links", [Strings.of(links)])


def compared_texts(contents: Strings) -> Strings:
    """What decides whether pages are duplicates: their title and main text."""
    return take_parts(contents, Part.TITLE, Part.MAIN)


def describe_gap(gap: Gap) -> str:
    """Damage in the page log, in one line."""
    return (
        f"{gap.path} is damaged in the {gap.size:,} bytes from offset {gap.offset:,}; "
        "the records there are lost until they are crawled or imported again"
    )
