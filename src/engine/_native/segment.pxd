cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from engine._native.arena cimport Arena
from engine._native.bm25 cimport Lengths, Norm
from engine._native.checksums cimport Region, require
from engine._native.content cimport FIELDS
from engine._native.layout cimport is_frequent
from engine._native.lexicon cimport Entry, Lexicon
from engine._native.postings cimport PostingList, decode_rare, expand_rare, open_frequent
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
    const uint64_t* thinned_lists  # The sorted offsets of the lists that hold deleted documents,
    const uint32_t* thinned_by  # and how many each holds.
    size_t thinned
    Signals signals


@cython.final
cdef class SegmentReader:
    cdef Segment segment
    cdef list _pinned

    cdef Region _region(self, object sections, str name) except *
    cdef const uint8_t* _whole(self, object sections, str name) except? NULL


cdef int find_entries(const Segment* segment, Slice word, Entry* entries) except -1 nogil
cdef uint32_t live_holders(const Segment* segment, Entry entry) noexcept nogil


cdef inline int read_id(const Segment* segment, size_t document, Slice* id) except -1 nogil:
    cdef const uint64_t* offsets = <const uint64_t*>segment.id_offsets.data + document
    require(&segment.id_offsets, 8 * document, 16)
    require(&segment.ids, offsets[0], offsets[1] - offsets[0])
    id[0] = Slice(segment.ids.data + offsets[0], offsets[1] - offsets[0])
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
