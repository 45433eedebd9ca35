"""Text as the index stores it: one space between words, one newline between blocks.

While a buffer is being written, it never starts with a separator and ends with at most one.
"""

from libc.stdint cimport uint8_t

from engine._native.buffer cimport Buffer, put8, reserve
from engine._native.strings cimport Slice


cdef inline void put_words(Buffer* out, Slice text) noexcept nogil:
    """Append UTF-8 `text`. Controls and no-break spaces count as spaces; nulls vanish."""
    if not reserve(out, text.size):
        return
    cdef uint8_t* written = out.data + out.size
    cdef bint after_gap = not out.size or out.data[out.size - 1] <= c" "
    cdef bint is_gap
    cdef uint8_t byte
    cdef size_t at = 0
    while at < text.size:
        byte = text.data[at]
        at += 1
        if byte == 0 or byte == 0x7F:
            continue
        if byte == 0xC2 and at < text.size and text.data[at] <= 0xA0:  # U+0080 to U+00A0.
            byte = c" "
            at += 1
        is_gap = byte <= c" "
        written[0] = max(byte, <uint8_t>c" ")
        written += 1 - (is_gap & after_gap)
        after_gap = is_gap
    out.size = written - out.data


cdef inline void end_word(Buffer* out) noexcept nogil:
    if out.size and out.data[out.size - 1] > c" ":
        put8(out, c" ")


cdef inline void end_line(Buffer* out) noexcept nogil:
    end_word(out)
    if out.size:
        out.data[out.size - 1] = c"\n"


cdef inline Slice part_of(const Buffer* text, size_t start, size_t end) noexcept nogil:
    return Slice(text.data + start, end - start)


cdef inline Slice trimmed(Slice text) noexcept nogil:
    """Without spaces and controls at either end."""
    while text.size and text.data[text.size - 1] <= c" ":
        text.size -= 1
    while text.size and text.data[0] <= c" ":
        text.data += 1
        text.size -= 1
    return text


cdef inline bytes finished(const Buffer* text):
    if text.failed:
        raise MemoryError()
    cdef Slice whole = trimmed(part_of(text, 0, text.size))
    return whole.data[:whole.size] if whole.size else b""
