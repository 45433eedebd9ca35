"""Filters and prefixes, as a set of documents in each segment."""

from bisect import bisect_left
from collections import Counter

from pyroaring import BitMap

from engine._native.docsets import DocumentSet
from engine.index.facets import PAST_EVERY_KEY, day_key, language_key, read_facets, site_key
from engine.index.snapshot import Segment
from engine.search.query import Filter
from engine.urls import host_of, normalise, origin_of

_SCORED_COMPLETIONS = 16


def filter_sets(segments: list[Segment], chosen: Filter) -> list[DocumentSet]:
    """The documents that pass a filter."""
    return [segment.flatten(_passing(segment, chosen)) for segment in segments]


def completions(
    segments: list[Segment], start: bytes, fields: int
) -> tuple[list[bytes], list[DocumentSet]]:
    """The commonest words that begin with `start`, which score, and all documents that match."""
    counts: Counter[bytes] = Counter()
    sets = []
    for segment in segments:
        found, holders = segment.reader.complete(start, fields)
        counts.update(found)
        sets.append(holders)
    commonest = sorted(counts, key=lambda word: (-counts[word], word))
    return commonest[:_SCORED_COMPLETIONS], sets


def _passing(segment: Segment, chosen: Filter) -> BitMap:
    columns, value = segment.parts["columns"], chosen.value.encode(errors="replace")
    match chosen.name:
        case "before":
            return read_facets(columns, day_key(b""), day_key(value))
        case "after":
            return read_facets(columns, day_key(value), day_key(PAST_EVERY_KEY))
        case "lang":
            return read_facets(columns, language_key(value), language_key(value) + PAST_EVERY_KEY)
    url = normalise(f"http://{value.decode()}")
    if url is None:
        return BitMap()
    key = site_key(host_of(url).encode())
    on_site = read_facets(columns, key, key + PAST_EVERY_KEY)
    port = origin_of(url).removeprefix(f"http://{host_of(url)}")
    path = url.removeprefix(origin_of(url))
    return _narrowed(segment, on_site, port, path) if port or path != "/" else on_site


def _narrowed(segment: Segment, on_site: BitMap, port: str, path: str) -> BitMap:
    """Those on that port, if one is given, and under that path.

    Ids are sorted, so the pages of an origin are a stretch of documents, and so are those under a
    path. Only a record whose URL is not its id has to be read.
    """
    ids = segment.parts["stored"].strings("ids")

    def stretch(start: str) -> range:
        key = start.encode()
        return range(bisect_left(ids, key), bisect_left(ids, key + PAST_EVERY_KEY))

    kept = BitMap()
    at = 0
    while at < len(on_site):
        document = on_site[at]
        first = segment.document(document)
        id_, url = first.id, first.url
        origin = origin_of(url)
        alike = stretch(f"{origin}/") if url == id_ != origin else range(document, document + 1)
        if origin.endswith(port):
            if len(alike) > 1:
                kept |= BitMap(stretch(origin + path))
            elif (url.removeprefix(origin) or "/").startswith(path):
                kept.add(document)
        at = on_site.rank(max(document, alike.stop - 1))
    return kept & on_site
