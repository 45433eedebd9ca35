# engine: avx2
"""Exact top-k and match counts.

The most promising ranges are scored first, best bound first, which soon raises the floor. Then
one sweep in document order scores whatever can still reach it. A superblock's range bounds are
worked out only once its own bound has passed the floor.
"""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.limits cimport LLONG_MAX
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from engine._native.arena cimport allocate, allocate_zeroed, close_arena
from engine._native.bits cimport lowest_bit, popcount
from engine._native.bounds cimport (
    NO_MATCH, OVER_REGION, OVER_SUPERBLOCK, candidates, enter, find_bounds
)
from engine._native.checksums cimport Region, require
from engine._native.lanes cimport lanes_at_least, largest_lane
from engine._native.layout cimport LANES, regions_of
from engine._native.leaders cimport Hit, Leaders, offer, sort_leaders
from engine._native.plan cimport Collection, Plan, SegmentPlan, Weights, make_plan
from engine._native.postings cimport prefetch_chunk
from engine._native.scoring cimport Scoring, score_range
from engine._native.segment cimport read_id
from engine._native.strings cimport Slice

cdef enum:
    BEST_FIRST_RANGES = 48  # And two more for each hit that is asked for.

cdef struct Area:  # One region of one segment.
    SegmentPlan* part
    size_t region
    float best
    float bounds[LANES]
    float* range_bounds[LANES]  # NULL until a superblock is expanded.


cdef struct Search:
    Plan plan
    Leaders leaders
    bint fold
    bint cut_short
    Area* areas
    size_t area_count


cdef inline int group_of(const SegmentPlan* part, size_t document, uint32_t* group) except -1 nogil:
    cdef const Region* groups = &part.segment.signals.groups
    if groups.size:
        require(groups, 4 * document, 4)
        group[0] = (<const uint32_t*>groups.data)[document]
    return 0


cdef int visit(Search* search, SegmentPlan* part, int lane, float bound) except -1 nogil:
    cdef Scoring scoring
    cdef Hit hit
    cdef int slot
    score_range(&search.plan, part, lane, bound, search.leaders.floor, &scoring)
    while scoring.alive:
        slot = lowest_bit(scoring.alive)
        scoring.alive &= scoring.alive - 1
        if scoring.scores[slot] >= search.leaders.floor:
            hit = Hit(scoring.scores[slot], scoring.first + slot, part.number, 0)
            if search.fold:
                group_of(part, hit.document, &hit.group)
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
            find_bounds(plan, area.part, OVER_REGION, region, area.bounds)
            area.best = largest_lane(area.bounds)
            memset(area.range_bounds, 0, sizeof(area.range_bounds))
            area += 1
    return 0


cdef int visit_best(Search* search) except -1 nogil:
    cdef size_t visits = BEST_FIRST_RANGES + 2 * search.leaders.limit, at
    cdef Area* area
    cdef float* bounds
    cdef int superblock, lane
    while visits and search.area_count and search.plan.work_left > 0:
        area = search.areas
        for at in range(1, search.area_count):
            if search.areas[at].best > area.best:
                area = search.areas + at
        if area.best < lowest_bound(search):
            break
        superblock = lowest_bit(lanes_at_least(area.bounds, area.best))
        enter(area.part, area.region * LANES + superblock)
        bounds = area.range_bounds[superblock]
        if bounds == NULL:
            bounds = <float*>allocate(&search.plan.arena, LANES * sizeof(float))
            area.range_bounds[superblock] = bounds
            find_bounds(&search.plan, area.part, OVER_SUPERBLOCK, area.part.superblock, bounds)
        else:
            lane = lowest_bit(lanes_at_least(bounds, area.best))
            bounds[lane] = NO_MATCH
            visit(search, area.part, lane, area.best)
            visits -= 1
        area.bounds[superblock] = largest_lane(bounds)
        area.best = largest_lane(area.bounds)
    return 0


cdef int sweep(Search* search, Area* area) except -1 nogil:
    cdef SegmentPlan* part = area.part
    cdef uint64_t superblocks = lanes_at_least(area.bounds, lowest_bound(search)), ranges
    cdef float scratch[LANES]
    cdef float* bounds
    cdef int superblock, lane, at
    while superblocks:
        superblock = lowest_bit(superblocks)
        superblocks &= superblocks - 1
        if area.bounds[superblock] < lowest_bound(search):
            continue
        enter(part, area.region * LANES + superblock)
        for at in range(part.list_count):
            prefetch_chunk(part.lists + at)
        bounds = area.range_bounds[superblock]
        if bounds == NULL:
            bounds = scratch
            find_bounds(&search.plan, part, OVER_SUPERBLOCK, part.superblock, bounds)
        ranges = lanes_at_least(bounds, lowest_bound(search))
        while ranges:
            lane = lowest_bit(ranges)
            ranges &= ranges - 1
            if bounds[lane] >= lowest_bound(search):
                if search.plan.work_left <= 0:
                    search.cut_short = True
                    return 0
                visit(search, part, lane, bounds[lane])
    return 0


cdef int visit_everything(Search* search) except -1 nogil:
    """The oracle: score every range of every segment, with no bound and no floor."""
    cdef SegmentPlan* part
    cdef size_t number
    cdef int at
    for at in range(search.plan.segment_count):
        part = search.plan.segments + at
        for number in range((part.segment.documents + LANES - 1) // LANES):
            enter(part, number // LANES)
            search.leaders.floor = 0
            visit(search, part, number % LANES, 1e30)
    return 0


cdef list list_hits(const Search* search, bint detailed):
    cdef Slice id
    cdef Hit hit
    cdef size_t at
    hits = []
    for at in range(search.leaders.size):
        hit = search.leaders.hits[at]
        read_id(search.leaders.segments[hit.segment], hit.document, &id)
        name = PyUnicode_DecodeUTF8(<const char*>id.data, id.size, NULL)
        if detailed:
            hits.append((name, hit.score, hit.segment, hit.document, hit.group))
        else:
            hits.append((name, hit.score))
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
    """The best matches, and whether the work budget cut the search short.

    A match is its id and score and, if `detailed`, its segment, document and duplicate group.
    With `fold`, only the best match of a group is kept.
    """
    cdef Search search
    cdef size_t at
    memset(&search, 0, sizeof(search))
    search.fold = fold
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
        return list_hits(&search, detailed), search.cut_short
    finally:
        close_arena(&search.plan.arena)


cdef struct Census:
    size_t stride  # One range in this many is counted; zero counts only the ranges themselves.
    size_t ranges
    size_t counted
    size_t matches
    uint8_t* groups_seen  # NULL unless duplicates are folded.


cdef int count_range(Plan* plan, SegmentPlan* part, int lane, Census* census) except -1 nogil:
    cdef Scoring scoring
    cdef uint32_t group = 0
    score_range(plan, part, lane, 1e30, 0, &scoring)
    census.counted += 1
    census.matches += popcount(scoring.alive)
    while census.groups_seen != NULL and part.segment.signals.groups.size and scoring.alive:
        group_of(part, scoring.first + lowest_bit(scoring.alive), &group)
        if group:
            census.matches -= census.groups_seen[group // 8] >> group % 8 & 1
            census.groups_seen[group // 8] |= 1 << group % 8
        scoring.alive &= scoring.alive - 1
    return 0


cdef int take_census(Plan* plan, Census* census) except -1 nogil:
    cdef SegmentPlan* part
    cdef uint64_t superblocks, ranges
    cdef size_t region, due = census.stride // 2, seen = 0
    cdef int at
    for at in range(plan.segment_count):
        part = plan.segments + at
        for region in range(regions_of(part.segment.documents)):
            superblocks = candidates(plan, part, OVER_REGION, region)
            while superblocks:
                enter(part, region * LANES + lowest_bit(superblocks))
                superblocks &= superblocks - 1
                ranges = candidates(plan, part, OVER_SUPERBLOCK, part.superblock)
                while census.stride and due < seen + popcount(ranges) and plan.work_left > 0:
                    if seen == due:
                        count_range(plan, part, lowest_bit(ranges), census)
                        due += census.stride
                    ranges &= ranges - 1
                    seen += 1
                seen += popcount(ranges)
    census.ranges = seen
    return 0


def count(
    Collection collection,
    list clauses,
    list program,
    Weights weights,
    bint fold,
    size_t sample,
    long long budget=LLONG_MAX,
):
    """How many documents match, and whether that is exact.

    It is an estimate if more than `sample` ranges could hold a match, of which about that many
    are counted, or if the work budget runs out. With `fold`, a duplicate group counts once.
    """
    cdef Plan plan
    cdef Census census = Census(0, 0, 0, 0, NULL)
    memset(&plan, 0, sizeof(plan))
    plan.work_left = budget
    try:
        make_plan(&plan, collection, clauses, program, weights)
        if fold:
            census.groups_seen = <uint8_t*>allocate_zeroed(&plan.arena, collection.groups // 8 + 1)
        with nogil:
            take_census(&plan, &census)
            census.stride = census.ranges // sample + 1
            take_census(&plan, &census)
    finally:
        close_arena(&plan.arena)
    if census.counted == census.ranges:
        return census.matches, True
    return census.matches * census.ranges // max(census.counted, 1), False
