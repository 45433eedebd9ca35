"""Numbers of up to 56 bits, packed lowest bit first."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from engine._native.bits cimport load64, low_bits
from engine._native.buffer cimport Buffer

cdef struct Packer:
    uint8_t* at
    uint64_t pending
    int fill


cdef inline Packer start_packing(Buffer* buffer) noexcept nogil:
    """The caller has reserved room for what it packs, and eight bytes more."""
    return Packer(buffer.data + buffer.size, 0, 0)


cdef inline void pack(Packer* packer, uint64_t value, int width) noexcept nogil:
    cdef uint64_t pending = packer.pending | value << packer.fill
    cdef int fill = packer.fill + width
    memcpy(packer.at, &pending, 8)
    packer.at += fill >> 3
    packer.pending = pending >> (fill & ~7)
    packer.fill = fill & 7


cdef inline void finish_packing(Packer* packer, Buffer* buffer) noexcept nogil:
    """Pad to a whole byte."""
    packer.at[0] = <uint8_t>packer.pending
    buffer.size = packer.at - buffer.data + (packer.fill > 0)


cdef inline uint64_t unpack(const uint8_t* packed, uint64_t bit, int width) noexcept nogil:
    """The number that starts at a bit offset. It reads up to eight bytes on."""
    return load64(packed + (bit >> 3)) >> (bit & 7) & low_bits(width)
