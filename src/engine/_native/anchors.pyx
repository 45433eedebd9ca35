"""Joins pages by their links: the edges of the graph, and the anchor text that each page gets.

A page's packed links are, per followed link:  hash of the target (8) | size (1) | anchor text
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr

from engine._native.arena cimport Arena, allocate, allocate_zeroed, close_arena
from engine._native.bits cimport bit_width, load64
from engine._native.buffer cimport Buffer, put, put8, put32, put64, release, take_bytes
from engine._native.content cimport ITEM_BREAK
from engine._native.hashing cimport hash_bytes, mix
from engine._native.ordering cimport leading_bytes, sort_rows
from engine._native.strings cimport Slice, Strings, StringsBuilder, adopt, end_string, string_at

cdef enum:
    LONGEST_ANCHOR = 200  # Bytes.
    LINK_HEADER = 9
    MOST_REPEATS = 4  # An anchor is repeated once more each time that its uses double.
    ANCHOR_BYTES_PER_PAGE = 16384
    KEY_HEADER = 5  # An anchor's sort key: its target, big-endian (4) | repeats, inverted (1).

cdef struct Slot:
    uint64_t key  # Zero in an empty slot.
    uint32_t number
    uint32_t uses


cdef struct Table:
    Slot* slots
    size_t mask
    size_t size


cdef inline Slot* slot_of(const Table* table, uint64_t key) noexcept nogil:
    cdef size_t at = key & table.mask
    while table.slots[at].key and table.slots[at].key != key:
        at = (at + 1) & table.mask
    return table.slots + at


cdef int resize(Table* table, size_t entries, Arena* arena) except -1 nogil:
    cdef Table old = table[0]
    cdef size_t at
    table.mask = (<size_t>2 << bit_width(entries)) - 1
    table.slots = <Slot*>allocate_zeroed(arena, (table.mask + 1) * sizeof(Slot))
    for at in range(old.mask + 1 if old.size else 0):
        if old.slots[at].key:
            slot_of(table, old.slots[at].key)[0] = old.slots[at]
    return 0


cdef inline Slice next_column(const uint8_t** at, const uint8_t* end, int stop) noexcept nogil:
    cdef const uint8_t* start = at[0]
    cdef const uint8_t* found = <const uint8_t*>memchr(start, stop, end - start)
    at[0] = end if found == NULL else found + 1
    return Slice(start, (end if found == NULL else found) - start)


def pack_links(bytes lines):
    """Pack the followed links among a parsed page's lines: target, flag, anchor and context."""
    cdef Buffer packed = Buffer(NULL, 0, 0, False)
    cdef const uint8_t* at = lines
    cdef const uint8_t* end = at + len(lines)
    cdef Slice target, flag, anchor
    while at < end:
        target = next_column(&at, end, c"\t")
        flag = next_column(&at, end, c"\t")
        anchor = next_column(&at, end, c"\t")
        next_column(&at, end, c"\n")
        if flag.size and flag.data[0] == c"f":
            if anchor.size > LONGEST_ANCHOR:
                anchor.size = LONGEST_ANCHOR
                while anchor.size and anchor.data[anchor.size] & 0xC0 == 0x80:
                    anchor.size -= 1
            put64(&packed, hash_bytes(target.data, target.size))
            put8(&packed, anchor.size)
            put(&packed, anchor.data, anchor.size)
    try:
        return take_bytes(&packed)
    finally:
        release(&packed)


@cython.final
cdef class LinkJoiner:
    """`hashes[i]` is the hash of a URL that leads to page `pages[i]`; the first mention wins."""

    cdef Arena arena
    cdef Table pages
    cdef Table anchors
    cdef StringsBuilder keys
    cdef Buffer sources
    cdef Buffer targets

    def __cinit__(self, const uint64_t[::1] hashes, const uint32_t[::1] pages):
        cdef Slot* slot
        cdef size_t at
        self.keys = StringsBuilder()
        resize(&self.pages, hashes.shape[0], &self.arena)
        resize(&self.anchors, 1024, &self.arena)
        for at in range(min(hashes.shape[0], pages.shape[0])):
            slot = slot_of(&self.pages, hashes[at])
            if not slot.key:
                slot[0] = Slot(hashes[at], pages[at], 0)

    def __dealloc__(self):
        close_arena(&self.arena)
        release(&self.sources)
        release(&self.targets)

    cdef int add_anchor(self, uint32_t target, Slice text) except -1 nogil:
        cdef uint64_t key = mix(hash_bytes(text.data, text.size) + target) | 1ULL << 63
        cdef Slot* slot = slot_of(&self.anchors, key)
        cdef int shift
        slot.uses += 1
        if slot.key:
            return 0
        slot.key = key
        slot.number = self.anchors.size
        for shift in range(24, -8, -8):
            put8(&self.keys.data, <uint8_t>(target >> shift))
        put8(&self.keys.data, 0)
        put(&self.keys.data, text.data, text.size)
        end_string(self.keys)
        self.anchors.size += 1
        if 2 * self.anchors.size > self.anchors.mask:
            resize(&self.anchors, self.anchors.size, &self.arena)
        return 0

    def add(self, Strings links, const uint32_t[::1] rows, const uint32_t[::1] pages):
        """Take in `links[rows[i]]`, the packed links of page `pages[i]`."""
        cdef const uint8_t* at
        cdef const Slot* target
        cdef Slice packed
        cdef size_t number
        with nogil:
            for number in range(min(rows.shape[0], pages.shape[0])):
                packed = string_at(&links.view, rows[number])
                at = packed.data
                while at < packed.data + packed.size:
                    target = slot_of(&self.pages, load64(at))
                    if target.key and target.number != pages[number]:
                        put32(&self.sources, pages[number])
                        put32(&self.targets, target.number)
                        if at[8]:
                            self.add_anchor(target.number, Slice(at + LINK_HEADER, at[8]))
                    at += LINK_HEADER + at[8]

    def take_edges(self):
        """The 32-bit source and target of every link between two different pages."""
        return adopt(&self.sources), adopt(&self.targets)

    def take_anchors(self, size_t pages):
        """Each page's anchors, most used first. They do not depend on the order of `add`."""
        cdef Strings keys = self.keys.finish()
        cdef uint32_t* order = <uint32_t*>allocate(&self.arena, 4 * keys.view.count)
        cdef StringsBuilder out = StringsBuilder()
        cdef size_t at, page, start, _repeat
        cdef Slot slot
        cdef Slice key
        with nogil:
            for at in range(self.anchors.mask + 1):
                slot = self.anchors.slots[at]
                if slot.key:  # The keys are our own, fresh from the builder, so we may change them.
                    key = string_at(&keys.view, slot.number)
                    (<uint8_t*>key.data)[4] = ~min(bit_width(slot.uses), <int>MOST_REPEATS)
            sort_rows(&keys.view, order)
            at = 0
            for page in range(pages):
                start = out.data.size
                while at < keys.view.count:
                    key = string_at(&keys.view, order[at])
                    if leading_bytes(key) >> 32 != page:
                        break
                    for _repeat in range(<uint8_t>~key.data[4]):
                        if out.data.size - start < ANCHOR_BYTES_PER_PAGE:
                            put(&out.data, key.data + KEY_HEADER, key.size - KEY_HEADER)
                            put8(&out.data, ITEM_BREAK)
                    at += 1
                end_string(out)
        return out.finish()
