"""Cuts contents into blocks for compression, and finds them again.

Short contents share a block, with DOCUMENT_BREAK between them. A long one has blocks of its own:

    up to the TITLE's end | a stretch of the BODY's positions per block | from the HEADINGS on

so a result needs its head and the stretch that the index points to, however long its page is.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from engine._native.buffer cimport Buffer, put, put8, put32, release, take_bytes
from engine._native.checksums cimport Section, require
from engine._native.content cimport IN_BODY, MAIN, PARTS, field_text, split_parts
from engine._native.strings cimport Slice, Strings, StringsBuilder, add_string, end_string, string_at
from engine._native.words cimport Analyzer, Words, next_word, start_words

cdef enum:
    BLOCK_BYTES = 4096
    STRETCH_WORDS = 512
    DOCUMENT_BREAK = 0xFD

STRETCH = STRETCH_WORDS


cdef inline void add_block(StringsBuilder blocks, const uint8_t** at, const uint8_t* end) noexcept nogil:
    add_string(blocks, Slice(at[0], end - at[0]))
    at[0] = end


cdef size_t cut_long(StringsBuilder blocks, Slice content, Analyzer analyzer) noexcept nogil:
    """Returns the number of blocks."""
    cdef Slice parts[PARTS]
    cdef const uint8_t* at = content.data
    cdef size_t stretches = 1
    cdef Words words
    split_parts(content, parts)
    cdef Slice body = field_text(parts, IN_BODY)
    add_block(blocks, &at, parts[<int>MAIN].data)
    start_words(&words, body, analyzer)
    while next_word(&words):
        while words.position >= stretches * STRETCH_WORDS:
            add_block(blocks, &at, max(at, words.start))
            stretches += 1
    add_block(blocks, &at, body.data + body.size)
    add_block(blocks, &at, content.data + content.size)
    return stretches + 2


def cut_blocks(Strings contents, uint32_t first_document, Analyzer analyzer):
    """The blocks, and the 32-bit number of each one's first document."""
    cdef StringsBuilder blocks = StringsBuilder()
    cdef Buffer firsts = Buffer(NULL, 0, 0, False)
    cdef size_t filled = 0, row, _block
    cdef Slice content
    with nogil:
        for row in range(contents.view.count):
            content = string_at(&contents.view, row)
            if filled and filled + content.size > BLOCK_BYTES:
                end_string(blocks)
                filled = 0
            if content.size > BLOCK_BYTES:
                for _block in range(cut_long(blocks, content, analyzer)):
                    put32(&firsts, first_document + row)
                continue
            if filled:
                put8(&blocks.data, DOCUMENT_BREAK)
            else:
                put32(&firsts, first_document + row)
            put(&blocks.data, content.data, content.size)
            filled += content.size + 1
        if filled:
            end_string(blocks)
    try:
        return blocks.finish(), take_bytes(&firsts)
    finally:
        release(&firsts)


@cython.final
cdef class Blocks:
    """A segment's compressed blocks."""

    cdef const uint32_t[::1] firsts
    cdef Section offsets
    cdef Section data

    def __cinit__(self, Section firsts, Section offsets, Section data):
        self.firsts = firsts.read().cast("I")
        self.offsets = offsets
        self.data = data

    cdef size_t count_below(self, uint64_t document) noexcept:
        cdef size_t low = 0, size = self.firsts.shape[0]
        while size > 1:
            low += (size // 2) * (self.firsts[low + size // 2 - 1] < document)
            size -= size // 2
        return low + (self.firsts[low] < document)

    def find(self, uint32_t document):
        """The document's first block, its number of blocks, and its place in the first."""
        cdef size_t last = self.count_below(document + 1ULL) - 1, first = last
        if last and self.firsts[last - 1] == document:
            first = self.count_below(document)
        return first, last - first + 1, document - self.firsts[last]

    def __getitem__(self, size_t block):
        cdef const uint64_t* offsets = <const uint64_t*>self.offsets.region.data + block
        require(&self.offsets.region, 8 * block, 16)
        require(&self.data.region, offsets[0], offsets[1] - offsets[0])
        return PyBytes_FromStringAndSize(<const char*>self.data.region.data + offsets[0], offsets[1] - offsets[0])
