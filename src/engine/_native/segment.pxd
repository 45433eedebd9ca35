cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from engine._native.arena cimport Arena
from engine._native.bits cimport prefetch
from engine._native.bm25 cimport Lengths, Norm
from engine._native.checksums cimport Region, require
from engine._native.content cimport FIELDS
from engine._native.layout cimport is_frequent
from engine._native.lexicon cimport Entry, Lexicon, LexiconCursor, advance, seek_from
from engine._native.postings cimport PostingList, decode_rare, expand_rare, open_frequent, rank_of
from engine._native.strings cimport Slice

cdef struct FieldLengths:
    Region region
    Lengths lengths
    double average_at_build  # What the stored bounds assume.


cdef struct Signals:  # Every array is padded to whole superblocks.
    Region priors  # A byte per document.
    const uint8_t* range_priors  # The greatest in each range; NULL if no document has one.
    const uint8_t* superblock_priors
    Region groups  # Per document, a 32-bit duplicate group or zero. Empty if there is none.


cdef struct Segment:
    size_t documents
    int shift
    Lexicon lexicon
    Region lists
    FieldLengths fields[FIELDS]
    Region id_offsets
    Region ids
    const uint64_t* deleted  # A mask per range, or NULL.
    Region thinned  # Per 32 ordinals: which lists hold deleted documents, and how many did before.
    Region thinned_by  # How many each of those lists holds.
    Signals signals


@cython.final
cdef class SegmentReader:
    cdef Segment segment
    cdef list _pinned

    cdef Region _region(self, object sections, str name) except *
    cdef const uint8_t* _whole(self, object sections, str name) except? NULL


cdef inline bint key_starts_with(const LexiconCursor* cursor, Slice start) noexcept nogil:
    return cursor.key_size > start.size and memcmp(cursor.key, start.data, start.size) == 0


cdef inline int find_entries(
    const Segment* segment, Slice word, size_t guess, int fields, Entry* entries
) except -1 nogil:
    """Fill in the word's entry in each field whose bit is set; no documents where it is absent."""
    cdef LexiconCursor cursor
    cdef bint found = seek_from(&cursor, &segment.lexicon, word, guess)
    cdef int field
    for field in range(<int>FIELDS):
        entries[field].documents = 0
    while found and key_starts_with(&cursor, word) and cursor.key[word.size] < FIELDS:
        field = cursor.key[word.size]
        if fields >> field & 1:
            entries[field] = cursor.entry
            prefetch(segment.lists.data + cursor.entry.offset)
            prefetch(segment.lists.data + cursor.entry.offset + 64)
            prefetch(segment.thinned.data + cursor.entry.ordinal // 32 * 8)
        found = fields >> field > 1 and advance(&cursor)
    return 0


cdef inline int live_holders(const Segment* segment, Entry entry) except -1 nogil:
    """The documents of a list that have not been deleted."""
    if segment.deleted == NULL or not entry.documents:
        return entry.documents
    require(&segment.thinned, entry.ordinal // 32 * 8, 8)
    cdef const uint32_t* group = <const uint32_t*>segment.thinned.data + entry.ordinal // 32 * 2
    if not group[0] >> entry.ordinal % 32 & 1:
        return entry.documents
    cdef size_t rank = group[1] + rank_of(group[0], entry.ordinal % 32)
    require(&segment.thinned_by, 4 * rank, 4)
    return entry.documents - (<const uint32_t*>segment.thinned_by.data)[rank]


cdef inline int read_id(const Segment* segment, size_t document, Slice* id) except -1 nogil:
    cdef const uint64_t* offsets = <const uint64_t*>segment.id_offsets.data + document
    require(&segment.id_offsets, 8 * document, 16)
    require(&segment.ids, offsets[0], offsets[1] - offsets[0])
    id[0] = Slice(segment.ids.data + offsets[0], offsets[1] - offsets[0])
    return 0


cdef inline int read_group(
    const Segment* segment, size_t document, uint32_t* group
) except -1 nogil:
    cdef const Region* groups = &segment.signals.groups
    group[0] = 0
    if groups.size:
        require(groups, 4 * document, 4)
        group[0] = (<const uint32_t*>groups.data)[document]
    return 0


cdef inline int open_list(
    PostingList* postings,
    const Segment* segment,
    Entry entry,
    int field,
    Norm norm,
    bint with_positions,
    Arena* arena,
) except -1 nogil:
    """The caller has required the field's lengths."""
    if is_frequent(entry.documents, segment.documents):
        return open_frequent(postings, &segment.lists, entry, segment.documents, with_positions)
    cdef Lengths lengths = segment.fields[field].lengths
    decode_rare(postings, &segment.lists, entry, arena)
    return expand_rare(postings, entry.documents, segment.documents, lengths, norm, arena)
