"""A growable byte buffer, and varints.

A zeroed `Buffer` is empty and ready. Running out of memory sets `failed` and drops the write,
so a kernel runs to its end without the GIL and its caller raises once, through `take_bytes` or
`raise_if_failed`.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from engine._native.bits cimport bit_width, load64, low_bits, lowest_bit

cdef struct Buffer:
    uint8_t* data
    size_t size
    size_t capacity
    bint failed


cdef inline bint reserve(Buffer* buffer, size_t extra) noexcept nogil:
    """Make room for `extra` bytes after `size`; false if there is no memory."""
    cdef size_t needed = buffer.size + extra
    cdef void* grown
    if needed < buffer.capacity:
        return True
    grown = realloc(buffer.data, needed + needed // 2 + 64)
    if grown == NULL:
        buffer.failed = True
        return False
    buffer.data = <uint8_t*>grown
    buffer.capacity = needed + needed // 2 + 64
    return True


cdef inline void put(Buffer* buffer, const void* source, size_t size) noexcept nogil:
    if size and reserve(buffer, size):
        memcpy(buffer.data + buffer.size, source, size)
        buffer.size += size


cdef inline void put8(Buffer* buffer, uint8_t value) noexcept nogil:
    put(buffer, &value, 1)


cdef inline void put32(Buffer* buffer, uint32_t value) noexcept nogil:
    put(buffer, &value, 4)


cdef inline void put64(Buffer* buffer, uint64_t value) noexcept nogil:
    put(buffer, &value, 8)


cdef inline void put_varint(Buffer* buffer, uint64_t value) noexcept nogil:
    """Seven bits a byte, lowest first; the high bit says that more follow."""
    while value >= 0x80:
        put8(buffer, <uint8_t>(value | 0x80))
        value >>= 7
    put8(buffer, <uint8_t>value)


cdef inline uint64_t read_varint(const uint8_t** cursor) noexcept nogil:
    cdef const uint8_t* at = cursor[0]
    cdef uint64_t value = at[0] & 0x7F
    cdef int shift = 7
    while at[0] & 0x80:
        at += 1
        value |= <uint64_t>(at[0] & 0x7F) << shift
        shift += 7
    cursor[0] = at + 1
    return value


cdef inline void put_number(Buffer* buffer, uint64_t value) noexcept nogil:
    """A number under 2 ** 56, as long as a varint, that can be read without a branch.

    Its lowest bits are a zero for each byte after the first, and then a one.
    """
    cdef int extra = max(bit_width(value) - 1, 0) // 7
    cdef uint64_t marked = (2 * value + 1) << extra
    put(buffer, &marked, extra + 1)


cdef inline uint64_t read_number(const uint8_t** cursor) noexcept nogil:
    """It loads eight bytes, whatever the number's size."""
    cdef uint64_t marked = load64(cursor[0])
    cdef int size = lowest_bit(marked) + 1
    cursor[0] += size
    return marked >> size & low_bits(7 * size)


cdef inline void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    buffer[0] = Buffer(NULL, 0, 0, False)


cdef inline int raise_if_failed(const Buffer* buffer) except -1:
    if buffer.failed:
        raise MemoryError()
    return 0


cdef inline bytes take_bytes(Buffer* buffer):
    """The contents as `bytes`. The buffer is left empty, with its memory kept for reuse."""
    cdef size_t size = buffer.size
    buffer.size = 0
    if buffer.failed:
        buffer.failed = False
        raise MemoryError()
    return PyBytes_FromStringAndSize(<const char*>buffer.data, size)
