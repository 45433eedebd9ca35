"""UTF-8 validation without the GIL, so that a page which needs no decoding is not copied."""

from libc.stdint cimport uint8_t, uint64_t

from engine._native.bits cimport load64


def is_utf8(bytes text not None):
    """Whether `text.decode()` would succeed."""
    cdef const uint8_t* at = text
    cdef const uint8_t* end = at + len(text)
    cdef const uint8_t* block_end
    cdef size_t size = 1
    with nogil:
        while at < end and size:
            while end - at > 32 and is_ascii(at):
                at += 32
            block_end = at + min(end - at, 32)
            while at < block_end and size:
                size = character_size(at, end - at)
                at += size
    return size != 0


cdef inline bint is_ascii(const uint8_t* block) noexcept nogil:
    """Of 32 bytes."""
    cdef uint64_t bits = load64(block) | load64(block + 8) | load64(block + 16) | load64(block + 24)
    return not bits & 0x8080808080808080ULL


cdef inline size_t character_size(const uint8_t* at, size_t room) noexcept nogil:
    """Zero for a stray, cut, overlong or surrogate sequence, or one past U+10FFFF."""
    cdef uint8_t lead = at[0]
    if lead < 0x80:
        return 1
    cdef size_t size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    cdef uint8_t lowest = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
    cdef uint8_t highest = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
    if not 0xC2 <= lead <= 0xF4 or size > room or not lowest <= at[1] <= highest:
        return 0
    if size > 2 and (at[2] & 0xC0 != 0x80 or at[size - 1] & 0xC0 != 0x80):
        return 0
    return size
