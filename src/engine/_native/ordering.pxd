from libc.stdint cimport uint32_t, uint64_t

from engine._native.strings cimport Slice, StringsView


cdef int sort_rows(const StringsView* strings, uint32_t* rows) except -1 nogil


cdef inline uint64_t leading_bytes(Slice text) noexcept nogil:
    """The first eight bytes as a number that sorts as they do."""
    cdef uint64_t number = 0
    cdef size_t at
    for at in range(min(text.size, 8)):
        number |= <uint64_t>text.data[at] << (56 - 8 * at)
    return number
