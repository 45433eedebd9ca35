from libc.stdint cimport uint64_t

from engine._native.buffer cimport Buffer
from engine._native.html_elements cimport Element
from engine._native.html_tokens cimport Attribute, Tag

cdef enum Region:
    UNMARKED
    CENTRE  # The page says that this is its main content.
    PERIPHERY


cdef struct Run:  # The text from `start` to the next run's.
    size_t start
    Region region


cdef Region region_of(const Element* element, const Tag* tag, bint in_article) noexcept nogil
cdef void split_text(
    const Buffer* text, const Buffer* runs, Buffer* main, Buffer* other
) noexcept nogil


cdef bint has_word(const Attribute* attribute, const uint64_t* keys) noexcept nogil
cdef const uint64_t* keys_of(str words) except NULL
