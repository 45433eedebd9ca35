"""One segment as the kernels see it, and what can be asked of its lexicon."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from engine._native.arena cimport Arena, close_arena
from engine._native.bits cimport lowest_bit
from engine._native.bm25 cimport Lengths, Norm
from engine._native.checksums cimport Section
from engine._native.docsets cimport DocumentSet, add_range
from engine._native.layout cimport LANES, regions_of
from engine._native.lexicon cimport BLOCK_KEYS, advance, key_of, seek
from engine._native.postings cimport Range, enter_superblock, open_range
from engine._native.strings cimport Strings, compare, string_at


cdef int add_holders(
    const Segment* segment, Entry entry, int field, DocumentSet holders
) except -1 nogil:
    cdef Arena arena = Arena(NULL, NULL, NULL)
    cdef PostingList postings
    cdef Range found
    cdef size_t region, superblock
    cdef uint64_t occupied, presence
    memset(&postings, 0, sizeof(postings))
    try:
        open_list(&postings, segment, entry, field, Norm(1, 0), False, &arena)
        for region in range(regions_of(segment.documents)):
            occupied = postings.occupied[region]
            while occupied:
                superblock = region * LANES + lowest_bit(occupied)
                enter_superblock(&postings, superblock)
                presence = postings.current.presence
                while presence:
                    open_range(&postings, lowest_bit(presence), &found)
                    add_range(&holders.bits, superblock * LANES + lowest_bit(presence), found.mask)
                    presence &= presence - 1
                occupied &= occupied - 1
    finally:
        close_arena(&arena)
    return 0


@cython.final
cdef class SegmentReader:
    """Joins the `sections` of a segment's files, by name; docs/formats.md lists them."""

    def __init__(self, sections, size_t documents, int shift, averages, DocumentSet deleted=None):
        cdef Segment* segment = &self.segment
        cdef FieldLengths* field
        cdef size_t padded = (documents + LANES - 1) // LANES * LANES
        self._pinned = [deleted]
        segment.documents = documents
        segment.shift = shift
        segment.lists = self._region(sections, "lists")
        segment.lexicon.entries = self._region(sections, "entries")
        segment.lexicon.starts = self._region(sections, "starts")
        segment.lexicon.heads = <const uint64_t*>self._whole(sections, "heads")
        segment.lexicon.blocks = len(sections["heads"]) // 8
        segment.id_offsets = self._region(sections, "ids.offsets")
        segment.ids = self._region(sections, "ids.data")
        for number in range(<int>FIELDS):
            field = &segment.fields[number]
            field.region = self._region(sections, f"lengths.{number}")
            field.lengths = Lengths(field.region.data, field.region.size // padded)
            field.average_at_build = averages[number]
        if deleted is not None:
            segment.deleted = deleted.bits.ranges
            segment.thinned = self._region(sections, "thinned")
            segment.thinned_by = self._region(sections, "thinned_by")
        if "priors" in sections:
            segment.signals.priors = self._region(sections, "priors")
            segment.signals.range_priors = self._whole(sections, "range_priors")
            segment.signals.superblock_priors = self._whole(sections, "superblock_priors")
        if "groups" in sections:
            segment.signals.groups = self._region(sections, "groups")

    cdef Region _region(self, object sections, str name) except *:
        cdef Section section = sections[name]
        self._pinned.append(section)
        return section.region

    cdef const uint8_t* _whole(self, object sections, str name) except? NULL:
        cdef Region region = self._region(sections, name)
        require(&region, 0, region.size)
        return region.data

    @property
    def ordinal_limit(self):
        """One more than the highest ordinal that a key can have."""
        return self.segment.lexicon.blocks * BLOCK_KEYS

    def ordinals(self, Strings keys):
        """The 32-bit ordinal of each key. Every key must be in the lexicon."""
        ordinals = bytearray(4 * keys.view.count)
        cdef uint32_t* out = <uint32_t*><char*>ordinals
        cdef LexiconCursor cursor
        cdef Slice key
        cdef size_t row
        for row in range(keys.view.count):
            key = string_at(&keys.view, row)
            if not seek(&cursor, &self.segment.lexicon, key) or compare(key_of(&cursor), key):
                raise KeyError(keys[row])
            out[row] = cursor.entry.ordinal
        return memoryview(ordinals).cast("I")

    def complete(self, bytes start, int fields):
        """The words that begin with `start` in the fields whose bits are set.

        Returns how many live documents hold each word, summed over those fields, and the set of
        documents that hold any.
        """
        cdef DocumentSet holders = DocumentSet(self.segment.documents)
        cdef Slice prefix = Slice(start, len(start))
        cdef LexiconCursor cursor
        cdef bint found = seek(&cursor, &self.segment.lexicon, prefix)
        cdef int field
        counts = {}
        while found and key_starts_with(&cursor, prefix):
            field = cursor.key[cursor.key_size - 1]
            if fields >> field & 1 and live_holders(&self.segment, cursor.entry):
                word = (<char*>cursor.key)[:cursor.key_size - 1]
                counts[word] = counts.get(word, 0) + live_holders(&self.segment, cursor.entry)
                add_holders(&self.segment, cursor.entry, field, holders)
            found = advance(&cursor)
        return counts, holders
