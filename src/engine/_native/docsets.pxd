cimport cython
from libc.stdint cimport uint64_t

cdef struct DocumentBits:  # A mask per range, and above it which ranges and superblocks have any.
    uint64_t* ranges
    uint64_t* superblocks
    uint64_t* regions


@cython.final
cdef class DocumentSet:
    cdef DocumentBits bits
    cdef size_t documents


cdef inline void add_range(DocumentBits* bits, size_t number, uint64_t mask) noexcept nogil:
    bits.ranges[number] |= mask
    bits.superblocks[number >> 6] |= 1ULL << (number & 63)
    bits.regions[number >> 12] |= 1ULL << (number >> 6 & 63)
