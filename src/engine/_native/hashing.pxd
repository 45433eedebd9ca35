"""The one 64-bit hash, for tables, fingerprints and checksums. Stored files depend on it."""

from libc.stdint cimport uint8_t, uint64_t

from engine._native.bits cimport load32, load64


cdef inline uint64_t mix(uint64_t value) noexcept nogil:
    """A bijection in which every input bit affects every output bit."""
    value = (value ^ (value >> 32)) * 0xD6E8FEB86659FD93ULL
    value = (value ^ (value >> 32)) * 0xD6E8FEB86659FD93ULL
    return value ^ (value >> 32)


cdef inline uint64_t absorb(uint64_t state, uint64_t word) noexcept nogil:
    """A bijection in either argument, so a change to a single word is never lost."""
    state = (state ^ word) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 29)


cdef inline uint64_t hash_bytes(const uint8_t* data, size_t size) noexcept nogil:
    cdef uint64_t state = mix(size + 1)
    cdef uint64_t second = 1, third = 2, fourth = 3
    if size >= 64:
        while size >= 32:  # Four independent lanes keep the multiplier busy.
            state = absorb(state, load64(data))
            second = absorb(second, load64(data + 8))
            third = absorb(third, load64(data + 16))
            fourth = absorb(fourth, load64(data + 24))
            data += 32
            size -= 32
        state = absorb(absorb(absorb(mix(state), second), third), fourth)
    while size >= 8:
        state = absorb(state, load64(data))
        data += 8
        size -= 8
    if size >= 4:
        state = absorb(state, load32(data) | <uint64_t>load32(data + size - 4) << 32)
    elif size:
        state = absorb(state, data[0] | data[size // 2] << 8 | data[size - 1] << 16)
    return mix(state)
