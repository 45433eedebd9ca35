"""UTF-8 validation without the GIL, so that a page which needs no decoding is not copied."""

from libc.stdint cimport uint8_t, uint64_t

from engine._native.bits cimport load64

cdef uint64_t HIGH_BITS = 0x8080808080808080ULL


def is_utf8(bytes text not None):
    """Whether `text.decode()` would succeed."""
    cdef const uint8_t* at = text
    cdef const uint8_t* end = at + len(text)
    cdef size_t size = 1
    with nogil:
        while at < end and size:
            while end - at > 16 and not (load64(at) | load64(at + 8)) & HIGH_BITS:
                at += 16
            while end - at > 1 and at[0] < 0x80:
                at += 1
                if not <size_t>at % 16:
                    break
            size = character_size(at, end - at)
            at += size
    return size != 0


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
