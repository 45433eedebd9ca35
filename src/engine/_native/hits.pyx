"""Turns ranked documents into hits, reading as little stored text as will do."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memchr

from engine._native.content cimport (
    DAY, FLAGS, IS_PAGE, MAIN, NO_SNIPPET, OTHER, PART_BREAK, PARTS, TIME, TITLE, URL, split_parts
)
from engine._native.layout cimport NO_POSITIONS
from engine._native.passages cimport Locator
from engine._native.plan cimport Collection
from engine._native.snippets cimport Highlighter
from engine._native.stored cimport STRETCH_WORDS, Place, StoredText, content_in
from engine._native.strings cimport Slice

from datetime import datetime


cdef inline str text_of(Slice part):
    return PyUnicode_DecodeUTF8(<const char*>part.data, part.size, NULL)


cdef inline bint has_flag(const Slice* parts, int flag) noexcept:
    return memchr(parts[<int>FLAGS].data, flag, parts[<int>FLAGS].size) != NULL


cdef tuple long_snippet(
    Locator locator, StoredText stored, Place place, int segment, uint32_t document
):
    """Reads only the stretches that the index points to, if it can."""
    cdef size_t stretches = place.blocks - 2, first = 0, last = stretches - 1
    cdef uint32_t start, end
    cdef bint has_positions = locator.collection.segments[segment].shift != NO_POSITIONS
    if has_positions and not locator.highlighter.has_prefix:
        start, end = locator.locate(segment, document)
        first, last = start // STRETCH_WORDS, min(last, end // STRETCH_WORDS)
    cdef bytes unpacked = stored.unpack(place.block + 1 + first, last - first + 1)
    cdef Slice text = Slice(unpacked, len(unpacked)), other = Slice(text.data, 0)
    cdef const uint8_t* main_end = <const uint8_t*>memchr(text.data, PART_BREAK, text.size)
    if main_end != NULL:
        other = Slice(main_end + 1, text.data + text.size - main_end - 1)
        text.size = main_end - text.data
    cdef bint is_last = main_end != NULL or last == stretches - 1
    return locator.highlighter.snippet(text, other, first == 0, is_last)


def make_hits(list ranked, Highlighter highlighter, Collection collection, list texts, hit_type):
    """A `hit_type`, which is a named tuple, for each detailed match that `top` gave."""
    cdef Locator locator = Locator(collection, highlighter)
    cdef Slice parts[PARTS]
    cdef StoredText stored
    cdef Place place
    cdef bytes block
    cdef int segment
    cdef uint32_t document
    hits = []
    for id_, score, segment, document, _ in ranked:
        stored = texts[segment]
        place = stored.find(document)
        block = stored.unpack(place.block, 1)
        split_parts(content_in(Slice(block, len(block)), place.skipped), parts)
        if has_flag(parts, NO_SNIPPET):
            snippet, highlights = "", ()
        elif place.blocks == 1:
            snippet, highlights = highlighter.snippet(
                parts[<int>MAIN], parts[<int>OTHER], True, True
            )
        else:
            snippet, highlights = long_snippet(locator, stored, place, segment, document)
        url = id_ if has_flag(parts, IS_PAGE) else text_of(parts[<int>URL])
        moment = datetime.fromisoformat(f"{text_of(parts[<int>DAY])}T{text_of(parts[<int>TIME])}Z")
        fields = id_, url, text_of(parts[<int>TITLE]), snippet, highlights, score, moment
        hits.append(tuple.__new__(hit_type, fields))
    return hits
