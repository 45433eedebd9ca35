"""Cuts contents into blocks for compression, and finds them again.

Short contents share a block, with DOCUMENT_BREAK between them. A long one has blocks of its own:

    up to the TITLE's end | a stretch of the BODY's positions per block | from the HEADINGS on

so a result needs its head and the stretch that the index points to, however long its page is.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from engine._native.bits cimport load32, prefetch
from engine._native.checksums cimport Section, require
from engine._native.content cimport MAIN, OTHER, PARTS, split_parts
from engine._native.strings cimport (
    Slice, Strings, StringsBuilder, StringsView, add_string, string_at, utf8_of
)

from array import array
from itertools import pairwise

cdef enum:
    BLOCK_BYTES = 4096
    LONGEST_PLAIN_BLOCK = 256  # Most heads are shorter: they are read often, and pack badly.

cdef uint32_t ZSTD_MAGIC = 0xFD2FB528U  # No content begins so: it is not UTF-8.


def cut_blocks(Strings contents, const uint64_t[::1] stretches, uint32_t first_document, compress):
    """The compressed blocks, and the 32-bit number of each one's first document.

    `stretches` are where the bodies' stretches begin, as the inverter gives them.
    """
    cdef const StringsView* view = &contents.view
    cdef const uint8_t* end = view.data + view.offsets[view.count]
    cdef StringsBuilder blocks = StringsBuilder()
    cdef uint8_t shared[BLOCK_BYTES + 1]
    cdef size_t row = 0, stretch = 0, filled
    cdef Slice parts[PARTS]
    cdef Slice content
    cdef Py_ssize_t offset
    firsts = array("I")
    while row < view.count:
        document = first_document + row
        content = string_at(view, row)
        if content.size > BLOCK_BYTES:
            split_parts(content, parts)
            cuts = [0, parts[<int>MAIN].data - content.data]
            while stretch < stretches.shape[0]:
                offset = end - stretches[stretch] - content.data
                if offset >= <Py_ssize_t>content.size:
                    break
                if offset >= 0:  # Or else it lies in a short content, which is not cut.
                    cuts.append(max(cuts[1], offset))
                stretch += 1
            cuts += parts[<int>OTHER].data + parts[<int>OTHER].size - content.data, content.size
            pieces = [(<const char*>content.data)[start:stop] for start, stop in pairwise(cuts)]
            row += 1
        else:
            filled = 0
            while row < view.count and filled + string_at(view, row).size <= BLOCK_BYTES:
                content = string_at(view, row)
                memcpy(shared + filled, content.data, content.size)
                shared[filled + content.size] = DOCUMENT_BREAK
                filled += content.size + 1
                row += 1
            pieces = [(<char*>shared)[:filled - 1]]
        for piece in pieces:
            if len(piece) > LONGEST_PLAIN_BLOCK:
                piece = compress(piece)
            add_string(blocks, utf8_of(piece))
            firsts.append(document)
    return blocks.finish(), firsts


@cython.final
cdef class StoredText:
    """A segment's blocks. `decompressors` is thread-local, with a `decompress` function."""

    def __cinit__(self, Section firsts, Section offsets, Section data, decompressors):
        self.firsts = firsts
        self.offsets = offsets
        self.data = data
        self.decompressors = decompressors

    cdef Place find(self, uint32_t document) except *:
        cdef const uint32_t* firsts = <const uint32_t*>self.firsts.region.data
        cdef size_t blocks = self.firsts.region.size // 4
        if not self.firsts_are_verified:
            self.firsts_are_verified = require(&self.firsts.region, 0, 4 * blocks) == 0
        cdef size_t first = count_below(firsts, blocks, document)
        if first == blocks or firsts[first] != document:
            return Place(first - 1, 1, document - firsts[first - 1])
        if first + 1 == blocks or firsts[first + 1] != document:
            return Place(first, 1, 0)
        return Place(first, count_below(firsts + first, blocks - first, document + 1), 0)

    cdef bytes unpack(self, size_t first, size_t count):
        """Consecutive blocks, joined."""
        cdef const uint64_t* offsets = <const uint64_t*>self.offsets.region.data + first
        require(&self.offsets.region, 8 * first, 8 * (count + 1))
        require(&self.data.region, offsets[0], offsets[count] - offsets[0])
        if count == 1:
            return unpack_block(self, offsets)
        return b"".join([unpack_block(self, offsets + at) for at in range(count)])

    def content(self, uint32_t document):
        """One document's content."""
        cdef Place place = self.find(document)
        cdef bytes block = self.unpack(place.block, place.blocks)
        cdef Slice content = content_in(Slice(block, len(block)), place.skipped)
        return (<const char*>content.data)[:content.size]

    def contents(self, const uint32_t[::1] documents):
        """The contents of ascending documents, unpacking each block once."""
        cdef StringsBuilder contents = StringsBuilder()
        cdef const uint8_t* end = NULL
        cdef const uint8_t* unread = NULL
        cdef uint32_t next_in_block = 0
        cdef Place place
        cdef Slice content
        cdef bytes block = None
        cdef size_t at
        for at in range(documents.shape[0]):
            if documents[at] == next_in_block and unread < end:
                content = content_in(Slice(unread, end - unread), 0)
            else:
                place = self.find(documents[at])
                if block is None or place.block != self.find(documents[at - 1]).block:
                    block = self.unpack(place.block, place.blocks)
                end = <const uint8_t*>block + len(block)
                content = content_in(Slice(block, len(block)), place.skipped)
            add_string(contents, content)
            unread, next_in_block = content.data + content.size + 1, documents[at] + 1
        return contents.finish()


cdef bytes unpack_block(StoredText text, const uint64_t* offsets):
    cdef const uint8_t* start = text.data.region.data + offsets[0]
    cdef bytes block = (<const char*>start)[:offsets[1] - offsets[0]]
    if len(block) < 4 or load32(start) != ZSTD_MAGIC:
        return block
    return text.decompressors.decompress(block)


cdef size_t count_below(const uint32_t* values, size_t size, uint32_t limit) noexcept:
    cdef size_t low = 0
    while size > 1:
        prefetch(values + low + size // 4)
        prefetch(values + low + size // 2 + size // 4)
        low += (size // 2) * (values[low + size // 2 - 1] < limit)
        size -= size // 2
    return low + (values[low] < limit)
