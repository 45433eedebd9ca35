# engine: avx2
"""Exact top-k.

The most promising ranges are scored first, best bound first, which soon raises the floor. Then
one sweep in document order scores whatever can still reach it. A superblock's range bounds are
worked out only once its own bound has passed the floor.
"""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.limits cimport LLONG_MAX
from libc.stdint cimport uint64_t
from libc.string cimport memset

from engine._native.arena cimport allocate, close_arena
from engine._native.bits cimport lowest_bit, popcount, prefetch
from engine._native.bounds cimport NO_MATCH, OVER_REGION, OVER_SUPERBLOCK, enter, find_bounds
from engine._native.lanes cimport fill_outside, lanes_at_least, largest_lane, take_lane
from engine._native.layout cimport LANES, regions_of
from engine._native.leaders cimport Hit, Leaders, floor_from, offer, sort_leaders
from engine._native.plan cimport Collection, Plan, SegmentPlan, Weights, make_plan
from engine._native.postings cimport prefetch_chunk
from engine._native.scoring cimport Scoring, score_ranges
from engine._native.segment cimport read_group, read_id
from engine._native.strings cimport Slice

cdef enum:
    BEST_FIRST_RANGES = 32  # And two more for each hit that is asked for.

# A sum of several bounds is too loose to be worth following to the letter, and ranges are cheaper
# in company: a superblock's best range brings along those with this share of its bound.
cdef float NEARLY_AS_GOOD = 0.9

cdef struct Area:  # One region of one segment.
    SegmentPlan* part
    size_t region
    float best
    uint64_t expanded  # The superblocks that have range bounds.
    float bounds[LANES]
    float* range_bounds[LANES]


cdef struct Search:
    Plan plan
    Leaders leaders
    bint fold
    Scoring* scoring
    Area* areas
    size_t area_count


cdef int visit(Search* search, SegmentPlan* part, uint64_t ranges, float* bounds) except -1 nogil:
    """Score ranges of the entered superblock, and offer their matches to the leaders."""
    cdef Scoring* scoring = search.scoring
    cdef size_t first = (part.superblock * LANES + lowest_bit(ranges)) * LANES
    cdef Hit hit = Hit(0, 0, part.number, 0)
    cdef int lane, slot
    scoring.floor = floor_from(&search.leaders, part.number, first)
    score_ranges(&search.plan, part, ranges, bounds, scoring)
    while scoring.active:
        lane = take_lane(&scoring.active)
        while scoring.alive[lane]:
            slot = take_lane(&scoring.alive[lane])
            hit.score = scoring.scores[lane][slot]
            if hit.score >= search.leaders.floor:
                hit.document = scoring.first + lane * LANES + slot
                if search.fold:
                    read_group(part.segment, hit.document, &hit.group)
                offer(&search.leaders, hit)
    return 0


cdef inline float lowest_bound(const Search* search) noexcept nogil:
    """The least bound that could, with rounding, hide a score at the floor."""
    return search.leaders.floor - search.leaders.floor * search.plan.slack


cdef int survey(Search* search) except -1 nogil:
    """Find the bound of every superblock."""
    cdef Plan* plan = &search.plan
    cdef Area* area
    cdef size_t region
    cdef int at
    for at in range(plan.segment_count):
        search.area_count += regions_of(plan.segments[at].segment.documents)
    area = search.areas = <Area*>allocate(&plan.arena, search.area_count * sizeof(Area))
    for at in range(plan.segment_count):
        for region in range(regions_of(plan.segments[at].segment.documents)):
            area.part = plan.segments + at
            area.region = region
            area.expanded = 0
            find_bounds(plan, area.part, OVER_REGION, region, area.bounds)
            area.best = largest_lane(area.bounds)
            area += 1
    return 0


cdef inline void prefetch_chunks(const SegmentPlan* part, size_t superblock) noexcept nogil:
    cdef int at
    for at in range(part.list_count):
        prefetch_chunk(part.lists + at, superblock)


cdef int visit_best(Search* search) except -1 nogil:
    cdef long visits = BEST_FIRST_RANGES + 2 * search.leaders.limit
    cdef uint64_t ranges
    cdef Area* area
    cdef float* bounds
    cdef float share
    cdef int superblock
    cdef size_t at
    while visits > 0 and search.area_count and search.plan.work_left > 0:
        area = search.areas
        for at in range(1, search.area_count):
            area = search.areas + at if search.areas[at].best > area.best else area
        if area.best < lowest_bound(search):
            break
        superblock = lowest_bit(lanes_at_least(area.bounds, area.best))
        enter(area.part, area.region * LANES + superblock)
        if area.expanded >> superblock & 1:
            bounds = area.range_bounds[superblock]
            share = NEARLY_AS_GOOD if area.part.clause_count > 1 else 1
            ranges = lanes_at_least(bounds, max(area.best * share, lowest_bound(search)))
            visit(search, area.part, ranges, bounds)
            fill_outside(~ranges, NO_MATCH, bounds)
            visits -= popcount(ranges)
        else:
            bounds = <float*>allocate(&search.plan.arena, LANES * sizeof(float))
            area.range_bounds[superblock] = bounds
            area.expanded |= 1ULL << superblock
            prefetch_chunks(area.part, area.part.superblock)
            find_bounds(&search.plan, area.part, OVER_SUPERBLOCK, area.part.superblock, bounds)
        fill_outside(~(1ULL << superblock), largest_lane(bounds), area.bounds)
        area.best = largest_lane(area.bounds)
    return 0


cdef int sweep(Search* search, Area* area) except -1 nogil:
    cdef SegmentPlan* part = area.part
    cdef uint64_t superblocks = lanes_at_least(area.bounds, lowest_bound(search)), ranges
    cdef float scratch[LANES]
    cdef float* bounds
    cdef int superblock
    while superblocks and search.plan.work_left > 0:
        superblock = take_lane(&superblocks)
        if area.bounds[superblock] < lowest_bound(search):
            continue
        if superblocks:
            prefetch_chunks(part, area.region * LANES + lowest_bit(superblocks))
        enter(part, area.region * LANES + superblock)
        if area.expanded >> superblock & 1:
            bounds = area.range_bounds[superblock]
        else:
            bounds = scratch
            find_bounds(&search.plan, part, OVER_SUPERBLOCK, part.superblock, bounds)
        ranges = lanes_at_least(bounds, lowest_bound(search))
        if ranges:
            visit(search, part, ranges, bounds)
    return 0


cdef int visit_everything(Search* search) except -1 nogil:
    """The oracle: score every range of every segment, with no bound and no floor."""
    cdef SegmentPlan* part
    cdef float unbounded[LANES]
    cdef size_t number
    cdef int at
    fill_outside(0, 1e30, unbounded)
    for at in range(search.plan.segment_count):
        part = search.plan.segments + at
        for number in range((part.segment.documents + LANES - 1) // LANES):
            enter(part, number // LANES)
            search.leaders.floor = 0
            visit(search, part, 1ULL << number % LANES, unbounded)
    return 0


cdef list list_hits(Search* search, bint detailed):
    cdef size_t size = search.leaders.size, at
    cdef Slice* ids = <Slice*>allocate(&search.plan.arena, size * sizeof(Slice))
    cdef const Hit* hit
    for at in range(size):  # A pass of its own, so that the cache misses overlap.
        hit = search.leaders.hits + at
        read_id(search.leaders.segments[hit.segment], hit.document, ids + at)
        prefetch(ids[at].data)
    hits = [None] * size
    for at in range(size):
        hit = search.leaders.hits + at
        name = PyUnicode_DecodeUTF8(<const char*>ids[at].data, ids[at].size, NULL)
        if detailed:
            hits[at] = name, hit.score, hit.segment, hit.document, hit.group
        else:
            hits[at] = name, hit.score
    return hits


def top(
    Collection collection,
    list clauses,
    list program,
    Weights weights,
    size_t limit,
    bint fold,
    bint detailed=False,
    long long budget=LLONG_MAX,
    bint exhaustive=False,
):
    """The best matches, and whether the work budget ran out.

    A match is its id and score and, if `detailed`, its segment, document and duplicate group.
    With `fold`, only the best match of a group is kept.
    """
    cdef Search search
    cdef Scoring scoring
    cdef size_t at
    memset(&search, 0, sizeof(search))
    search.fold = fold
    search.scoring = &scoring
    search.leaders.limit = min(limit, collection.documents)
    search.leaders.segments = collection.segments
    search.plan.work_left = budget
    if not search.leaders.limit:
        return [], False
    try:
        make_plan(&search.plan, collection, clauses, program, weights)
        search.leaders.hits = <Hit*>allocate(&search.plan.arena, search.leaders.limit * sizeof(Hit))
        with nogil:
            if exhaustive:
                visit_everything(&search)
            else:
                survey(&search)
                visit_best(&search)
                for at in range(search.area_count):
                    sweep(&search, search.areas + at)
            sort_leaders(&search.leaders)
        return list_hits(&search, detailed), search.plan.work_left <= 0
    finally:
        close_arena(&search.plan.arena)
