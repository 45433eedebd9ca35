"""A flat set of one segment's documents: what a deletion or a filter is to the kernels."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport calloc, free

from engine._native.layout cimport LANES, regions_of


@cython.final
cdef class DocumentSet:
    """The given 32-bit `members`, out of `documents`."""

    def __cinit__(self, size_t documents, const uint32_t[::1] members=None):
        cdef size_t regions = regions_of(documents), at
        self.documents = documents
        self.bits.regions = <uint64_t*>calloc(regions * (1 + LANES + LANES * LANES) + 1, 8)
        if self.bits.regions == NULL:
            raise MemoryError()
        self.bits.superblocks = self.bits.regions + regions
        self.bits.ranges = self.bits.superblocks + regions * LANES
        for at in range(0 if members is None else <size_t>members.shape[0]):
            if members[at] >= documents:
                raise IndexError(members[at])
            add_range(&self.bits, members[at] // LANES, 1ULL << members[at] % LANES)

    def __dealloc__(self):
        free(self.bits.regions)
