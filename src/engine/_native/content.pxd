"""A document's content: all its stored text as one string, and the fields indexed from it.

    SITE | LANGUAGE | DAY | TIME | FLAGS | URL | TITLE | MAIN | OTHER | HEADINGS | ADDRESS | ANCHORS
                                                '------- BODY -------'
The bars are PART_BREAK bytes. Within a part, ITEM_BREAK divides headings, and anchors.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memchr

from engine._native.strings cimport Slice

cdef enum:
    PART_BREAK = 0xFF
    ITEM_BREAK = 0xFE
    IS_PAGE = 0x70  # The letters p and s, among the FLAGS.
    NO_SNIPPET = 0x73
    PARTS = 12
    FIELDS = 5

cpdef enum Part:
    SITE
    LANGUAGE
    DAY
    TIME
    FLAGS
    URL  # Empty if the id is the URL.
    TITLE
    MAIN
    OTHER
    HEADINGS
    ADDRESS  # The URL as people read it.
    ANCHORS

cpdef enum Field:
    IN_BODY
    IN_TITLE
    IN_HEADINGS
    IN_ADDRESS
    IN_ANCHORS


cdef inline void split_parts(Slice content, Slice* parts) noexcept nogil:
    cdef const uint8_t* at = content.data
    cdef const uint8_t* end = content.data + content.size
    cdef const uint8_t* stop
    cdef int part
    for part in range(PARTS):
        stop = at
        if at < end and at[0] != PART_BREAK:
            stop = <const uint8_t*>memchr(at, PART_BREAK, end - at)
            stop = end if stop == NULL else stop
        parts[part] = Slice(at, stop - at)
        at = min(stop + 1, end)


cdef inline Slice span_of(const Slice* parts, int first, int last) noexcept nogil:
    return Slice(parts[first].data, parts[last].data + parts[last].size - parts[first].data)


cdef inline Slice field_text(const Slice* parts, int field) noexcept nogil:
    if field == IN_BODY:
        return span_of(parts, TITLE, OTHER)
    if field == IN_TITLE:
        return parts[<int>TITLE]
    if field == IN_HEADINGS:
        return parts[<int>HEADINGS]
    return parts[<int>ADDRESS] if field == IN_ADDRESS else parts[<int>ANCHORS]
