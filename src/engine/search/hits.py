"""Turns ranked documents into hits, reading as little stored text as will do."""

from typing import NamedTuple

from engine._native.content import Part
from engine._native.passages import Locator
from engine._native.plan import Collection
from engine._native.snippets import Highlighter
from engine._native.stored import STRETCH
from engine.index.content import NO_SNIPPET, PART_BREAK, time_in, url_in
from engine.index.snapshot import Segment
from engine.index.stored import DOCUMENT_BREAK
from engine.search.query import Either, Group, Node, Phrase, Prefix
from engine.search.results import Hit
from engine.text import TextOptions

Ranked = tuple[str, float, int, int, int]  # Id, score, segment, document and duplicate group.

_FLAGS, _TITLE, _MAIN, _OTHER = map(int, (Part.FLAGS, Part.TITLE, Part.MAIN, Part.OTHER))


class Shown(NamedTuple):
    """What a query's snippets should show."""

    highlighter: Highlighter
    is_located: bool  # Whether the index can tell where it stands in a document.


def shown_for(query: str, tree: Group | None, options: TextOptions) -> Shown:
    """`tree` is None if the query is plain words."""
    words: list[bytes] = []
    prefixes: list[bytes] = []

    def collect(node: Node) -> None:
        if isinstance(node, Phrase):
            words.append(node.text)
        elif isinstance(node, Prefix):
            prefixes.append(node.start)
        elif isinstance(node, Either | Group):
            for child in node.options if isinstance(node, Either) else node.positives():
                collect(child)

    collect(tree or Phrase(query.encode(errors="replace")))
    highlighter = Highlighter(b" ".join(words), prefixes, options.splitter)
    return Shown(highlighter, options.granularity != "document" and not prefixes)


def make_hits(
    ranked: list[Ranked], shown: Shown, segments: list[Segment], collection: Collection
) -> list[Hit]:
    snippet_of = shown.highlighter.snippet
    locator = Locator(collection, shown.highlighter) if shown.is_located else None
    hits = []
    for id_, score, segment, document, _ in ranked:
        stored = segments[segment].stored
        block, count, place = stored.blocks.find(document)
        parts = stored.unpack(block).split(DOCUMENT_BREAK, place + 1)[place].split(PART_BREAK)
        if NO_SNIPPET in parts[_FLAGS]:
            snippet, highlights = snippet_of(b"", b"")
        elif count == 1:
            snippet, highlights = snippet_of(parts[_MAIN], parts[_OTHER])
        else:
            first, last = 0, count - 3  # Of its stretches, which lie between a head and a tail.
            if locator:
                start, end = locator.locate(segment, document)
                first, last = start // STRETCH, min(last, end // STRETCH)
            text = stored.unpack(block + 1 + first, last - first + 1)
            main, is_whole, other = text.partition(PART_BREAK)
            snippet, highlights = snippet_of(
                main, other, not first, bool(is_whole) or last == count - 3
            )
        title = parts[_TITLE].decode()
        hits.append(Hit(id_, url_in(parts, id_), title, snippet, highlights, score, time_in(parts)))
    return hits
