"""Text as the index stores it: one space between words, one newline between blocks.

While a buffer is being written, it never starts with a separator and ends with at most one.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from engine._native.bits cimport load64
from engine._native.buffer cimport Buffer, put8, reserve
from engine._native.html_escapes cimport unescape
from engine._native.bytewise cimport first_lane, lanes_below, lanes_equal
from engine._native.strings cimport Slice


cdef inline void put_source(Buffer* out, Slice source, int rules, Buffer* scratch) noexcept nogil:
    """`put_words` of `unescape(source, rules)`, in one pass where there is nothing to unescape."""
    source = put_words_until(out, source, True)
    if source.size:
        put_words(out, unescape(source, rules, scratch))


cdef inline void put_words(Buffer* out, Slice text) noexcept nogil:
    """Append UTF-8 `text`. Controls and no-break spaces count as spaces; nulls vanish."""
    put_words_until(out, text, False)


cdef inline Slice put_words_until(Buffer* out, Slice text, bint stops_at_escape) noexcept nogil:
    """Returns the rest of `text`."""
    cdef const uint8_t* at = text.data
    cdef const uint8_t* end = at + text.size
    if not reserve(out, text.size):
        return Slice(end, 0)
    cdef uint8_t* written = out.data + out.size
    cdef bint after_gap = not out.size or out.data[out.size - 1] <= c" "
    cdef uint8_t byte
    cdef size_t size
    while at < end:
        byte = at[0]
        if stops_at_escape and (byte == c"&" or byte == 0):
            break
        at += 1
        if byte == 0xC2 and at < end and at[0] <= 0xA0:  # U+0080 to U+00A0.
            byte = c" "
            at += 1
        if byte > c" " and byte != 0x7F:
            written[0] = byte
            size = copy_clean(written + 1, at, end)
            at += size
            written += size + 1
            after_gap = (at - 1)[0] == c" "
        elif byte:
            written[0] = c" "
            written += not after_gap
            after_gap = True
            while end - at >= 8 and at[0] == c" ":  # Indentation.
                at += first_lane(load64(at) ^ 0x2020202020202020ULL)
    out.size = written - out.data
    return Slice(at, end - at)


cdef inline size_t copy_clean(uint8_t* out, const uint8_t* text, const uint8_t* end) noexcept nogil:
    """Copy whole words and single spaces, eight bytes at a time, and return how many bytes.

    `text` follows a letter. It may stop early, and may write up to `end - text` bytes.
    """
    cdef size_t size = 0
    cdef uint64_t word, gaps, unclean, gap_before = 0
    while end - text >= <Py_ssize_t>size + 8:
        word = load64(text + size)
        memcpy(out + size, &word, 8)
        gaps = lanes_below(word, 0x21)
        unclean = gaps & (gaps << 8 | gap_before) | lanes_below(word, 0x20)
        unclean |= lanes_equal(word, c"&") | lanes_equal(word, 0x7F) | lanes_equal(word, 0xC2)
        if unclean:
            return size + first_lane(unclean)
        gap_before = gaps >> 56
        size += 8
    return size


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
