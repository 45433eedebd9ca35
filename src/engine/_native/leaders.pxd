"""The best hits so far: a heap with the worst on top, and at most one hit per duplicate group.

Of two equal scores, the smaller id wins. A segment's documents are sorted by id.
"""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from engine._native.segment cimport Segment, read_id
from engine._native.strings cimport Slice, compare

cdef struct Hit:
    float score
    uint32_t document
    uint32_t segment
    uint32_t group


cdef struct Leaders:
    Hit* hits
    size_t size
    size_t limit
    float floor  # No lower score can enter.
    const Segment** segments


cdef inline int is_worse(const Leaders* leaders, Hit left, Hit right) except -1 nogil:
    cdef Slice left_id, right_id
    if left.score != right.score:
        return left.score < right.score
    if left.segment == right.segment:
        return left.document > right.document
    read_id(leaders.segments[left.segment], left.document, &left_id)
    read_id(leaders.segments[right.segment], right.document, &right_id)
    return compare(left_id, right_id) > 0


cdef inline float floor_from(const Leaders* leaders, uint32_t segment, size_t first) noexcept nogil:
    """The least score with which documents from `first` on can enter: more, if they lose ties."""
    cdef uint32_t bits = 0
    cdef float floor = leaders.floor
    if floor > 0 and leaders.hits[0].segment == segment and leaders.hits[0].document < first:
        memcpy(&bits, &floor, 4)
        bits += 1  # The next float up.
        memcpy(&floor, &bits, 4)
    return floor


cdef inline int sink(Leaders* leaders, size_t at, Hit hit) except -1 nogil:
    """Put `hit` in place of the one at `at`, which is no better."""
    cdef Hit* hits = leaders.hits
    cdef size_t child = 2 * at + 1
    while child < leaders.size:
        if child + 1 < leaders.size:
            child += is_worse(leaders, hits[child + 1], hits[child])
        if not is_worse(leaders, hits[child], hit):
            break
        hits[at] = hits[child]
        at = child
        child = 2 * at + 1
    hits[at] = hit
    return 0


cdef inline int offer(Leaders* leaders, Hit hit) except -1 nogil:
    cdef Hit* hits = leaders.hits
    cdef size_t at = 0 if hit.group else leaders.size
    while at < leaders.size and hits[at].group != hit.group:
        at += 1
    if at < leaders.size or leaders.size == leaders.limit:
        at = at if at < leaders.size else 0
        if is_worse(leaders, hits[at], hit):
            sink(leaders, at, hit)
    else:
        leaders.size += 1
        while at and is_worse(leaders, hit, hits[(at - 1) // 2]):
            hits[at] = hits[(at - 1) // 2]
            at = (at - 1) // 2
        hits[at] = hit
    if leaders.size == leaders.limit:
        leaders.floor = hits[0].score
    return 0


cdef inline int sort_leaders(Leaders* leaders) except -1 nogil:
    """Order the hits best first. They are no longer a heap."""
    cdef size_t size = leaders.size
    cdef Hit worst
    while leaders.size > 1:
        worst = leaders.hits[0]
        leaders.size -= 1
        sink(leaders, 0, leaders.hits[leaders.size])
        leaders.hits[leaders.size] = worst
    leaders.size = size
    return 0
