"""The first map: a span of the page log becomes a batch, the latest word on each id in it."""

from collections import Counter
from functools import cached_property, partial
from typing import NamedTuple, cast

import msgspec
import numpy as np

from engine._native.anchors import pack_links
from engine._native.content import Part, take_parts
from engine._native.strings import Strings
from engine.errors import EngineError
from engine.index.content import (
    IS_PAGE,
    ITEM_BREAK,
    NO_SNIPPET,
    PART_BREAK,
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

_RECORD = b"%b\xff%b\xff%b\xff%b\xff\xff\xff%b\xff"  # Heading, URL, title, text and address.
_decode_records = msgspec.json.Decoder(Record).decode_lines


class Batch:
    """A table in which a row with an empty content says that its id is no longer a document."""

    def __init__(self, container: Container) -> None:
        self.name = container.path.name
        self.ids = container.strings("ids")
        self.skipped: dict[str, int] = container.notes["skipped"]
        self.damage: list[str] = container.notes["damage"]
        self.sizes: Rows = np.frombuffer(container["sizes"].read(), np.uint32)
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
        return self._container.strings("contents"), rows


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
    has_text: bool = False


class _Collector:
    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.contents: dict[str, bytes] = {}
        self.nodes: dict[str, _Node] = {}
        self.skipped: Counter[str] = Counter()

    def add_capture(self, capture: Capture) -> None:
        try:
            meaning = interpret(capture, self.parser)
        except EngineError:
            raise
        except Exception as error:  # One page must never keep all later ones out of the index.
            meaning = Unusable(f"the parser failed with {type(error).__name__}")
        content, node = b"", _Node(capture.url)
        match meaning:
            case Unusable(reason):
                self.skipped[reason] += capture.role == "page"
                return
            case Gone(reason):
                self.skipped[reason] += 1
            case Redirect(target):
                self.skipped["redirect"] += 1
                node = _Node(capture.url, leads_to=target)
            case Page(noindex=True):
                self.skipped["noindex"] += 1
            case Page():
                content = _page_content(capture, meaning)
                node = _Node(capture.url, "", pack_links(meaning.links), bool(meaning.main))
        self.contents[id_of(capture.url)] = content
        self.nodes[id_of(capture.url)] = node

    def add_records(self, entry: Records) -> None:
        usual = heading_parts("", "", entry.added_at, b"")
        records = _decode_records(entry.lines)
        for record in records:
            heading, url, address = usual, b"", b""
            if record.url or record.language or record.fetched_at is not None:
                moment = entry.added_at if record.fetched_at is None else record.fetched_at
                heading = heading_parts(record.url, record.language, moment, b"")
                url, address = record.url.encode(), address_of(record.url)
            texts = (heading, url, record.title.encode(), record.text.encode(), address)
            self.contents[record.id] = _RECORD % texts
        if self.nodes:
            for record in records:
                self.nodes.pop(record.id, None)

    def add_removal(self, entry: Removal) -> None:
        for id_ in entry.ids:
            self.contents[id_] = b""
            self.nodes[id_] = _Node(id_)


def _page_content(capture: Capture, page: Page) -> bytes:
    flags = IS_PAGE + NO_SNIPPET * page.nosnippet
    heading = heading_parts(capture.url, page.language, capture.fetched_at, flags)
    headings = page.headings.replace(b"\n", ITEM_BREAK)
    other = b"\n".join(filter(None, (page.other, page.alt)))
    parts = (heading, b"", page.title, page.main, other, headings, address_of(capture.url), b"")
    return PART_BREAK.join(parts)


def _write_batch(log: PageLog, parser: Parser, span: Span, out: ContainerWriter) -> None:
    collector = _Collector(parser)
    gaps: list[Gap] = []
    for _, entry in log.read(span.start, span.stop, gaps.append):
        match entry:
            case Capture():
                collector.add_capture(entry)
            case Records():
                collector.add_records(entry)
            case Removal():
                collector.add_removal(entry)

    ids = sorted(collector.contents)  # Code points sort as their UTF-8 does.
    contents = Strings.of(map(collector.contents.pop, ids))
    out.notes["skipped"] = +collector.skipped
    out.notes["damage"] = [describe_gap(gap) for gap in gaps if not gap.torn]
    out.add_strings("ids", [Strings.of(ids)])
    out.add_strings("contents", [contents])
    out.add("sizes", np.diff(contents.offsets).astype(np.uint32))
    if collector.nodes:
        _write_nodes([collector.nodes.get(id_, _Node()) for id_ in ids], contents, out)


def _write_nodes(nodes: list[_Node], contents: Strings, out: ContainerWriter) -> None:
    texts = compared_texts(contents)
    traits = np.zeros(len(nodes), TRAITS)
    traits["node"] = hashes_of(Strings.of(node.url for node in nodes))
    traits["digest"] = hashes_of(texts) * np.array([node.has_text for node in nodes])
    traits["fingerprint"] = fingerprints(texts)
    out.add("traits", traits.view(np.uint64))
    out.add("redirects", hashes_of(Strings.of(node.leads_to for node in nodes)))
    out.add_strings("links", [Strings.of(node.links for node in nodes)])


def compared_texts(contents: Strings) -> Strings:
    """What decides whether pages are duplicates: their title and main text."""
    return take_parts(contents, Part.TITLE, Part.MAIN)


def describe_gap(gap: Gap) -> str:
    """Damage in the page log, in one line."""
    return (
        f"{gap.path} is damaged in the {gap.size:,} bytes from offset {gap.offset:,}; "
        "the records there are lost until they are crawled or imported again"
    )
