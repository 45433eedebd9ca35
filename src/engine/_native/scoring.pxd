"""Scores one range exactly, rarest clause first, dropping documents as they fall out of reach."""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from engine._native.bits cimport lowest_bit, popcount
from engine._native.bm25 cimport Norm, length_of, saturation
from engine._native.bounds cimport run_program
from engine._native.checksums cimport require
from engine._native.lanes cimport add_spread, lanes_at_least
from engine._native.layout cimport LANES
from engine._native.phrases cimport count_phrase
from engine._native.plan cimport EXCLUDED, REQUIRED, SILENT, Clause, Leaf, Plan, SegmentPlan
from engine._native.postings cimport (
    PostingList, Range, frequency_of, open_range, rank_of, spread_frequencies
)

cdef enum:
    FEW = 5  # Up to this many documents are scored one by one; more, in all lanes at once.

cdef struct Scoring:
    size_t first  # The range's first document.
    int lane  # The range's place in its superblock.
    uint64_t alive  # The documents that can still match and reach the floor.
    float floor
    float remaining  # The most that the leaves not yet scored can add.
    float scores[LANES]


cdef inline float score_of(const Leaf* leaf, int frequency, size_t document) noexcept nogil:
    return leaf.weight * saturation(frequency, length_of(leaf.lengths, document), leaf.norm)


cdef inline void score_all_lanes(
    const Leaf* leaf, const int32_t* frequencies, size_t first, float* scores
) noexcept nogil:
    """Written as plain loops over 64 lanes, which the compiler turns into vector code."""
    cdef int32_t lengths[LANES]
    cdef float added[LANES]
    cdef Norm norm = leaf.norm
    cdef float weight = leaf.weight
    cdef const uint8_t* packed = leaf.lengths.data + first * leaf.lengths.stride
    cdef int slot
    if leaf.lengths.stride == 1:
        for slot in range(<int>LANES):
            lengths[slot] = packed[slot]
    elif leaf.lengths.stride == 2:
        for slot in range(<int>LANES):
            lengths[slot] = (<const uint16_t*>packed)[slot]
    else:
        for slot in range(<int>LANES):
            lengths[slot] = (<const int32_t*>packed)[slot]
    for slot in range(<int>LANES):
        added[slot] = weight * saturation(frequencies[slot], lengths[slot], norm)
    for slot in range(<int>LANES):
        scores[slot] += added[slot]


cdef inline uint64_t score_word(const Leaf* leaf, Scoring* scoring) noexcept nogil:
    """Add the word's score to the living documents that hold it, and return those."""
    cdef Range found
    cdef int slot
    open_range(leaf.lists, scoring.lane, &found)
    cdef uint64_t holders = found.mask & scoring.alive, left = holders
    if popcount(holders) > FEW and spread_frequencies(&found):
        score_all_lanes(leaf, found.frequencies, scoring.first, scoring.scores)
        return holders
    while left:
        slot = lowest_bit(left)
        scoring.scores[slot] += score_of(leaf, frequency_of(&found, slot), scoring.first + slot)
        left &= left - 1
    return holders


cdef inline uint64_t within_reach(
    const Leaf* leaf, const Scoring* scoring, uint64_t holders
) noexcept nogil:
    """Those holders of all a phrase's words that would reach the floor if all were in phrases."""
    cdef Range* ranges = leaf.phrase.ranges
    cdef float needed = scoring.floor - scoring.remaining
    cdef int32_t least[LANES]
    cdef float best[LANES]
    cdef uint64_t left = holders
    cdef int at, slot, frequency
    if popcount(holders) > FEW:
        for at in range(leaf.list_count):
            if not spread_frequencies(ranges + at):
                break
            for slot in range(<int>LANES):
                frequency = ranges[at].frequencies[slot]
                least[slot] = min(least[slot], frequency) if at else frequency
        else:
            memcpy(best, &scoring.scores[0], sizeof(best))
            score_all_lanes(leaf, least, scoring.first, best)
            return holders & lanes_at_least(best, needed)
    while left:
        slot = lowest_bit(left)
        frequency = frequency_of(ranges, slot)
        for at in range(1, leaf.list_count):
            frequency = min(frequency, frequency_of(ranges + at, slot))
        if scoring.scores[slot] + score_of(leaf, frequency, scoring.first + slot) < needed:
            holders ^= 1ULL << slot
        left &= left - 1
    return holders


cdef inline int score_phrase(
    Plan* plan, const SegmentPlan* part, const Leaf* leaf, Scoring* scoring, uint64_t* matched
) except -1 nogil:
    """Positions are read only for documents that could still reach the floor."""
    cdef uint64_t holders = scoring.alive, hopeful
    cdef int at, slot, count
    for at in range(leaf.list_count):
        open_range(leaf.lists + at, scoring.lane, leaf.phrase.ranges + at)
        holders &= leaf.phrase.ranges[at].mask
        if not holders:
            return 0
    hopeful = within_reach(leaf, scoring, holders) if scoring.floor > 0 else holders
    scoring.alive ^= holders ^ hopeful
    while hopeful:
        slot = lowest_bit(hopeful)
        count = count_phrase(plan, part, leaf, scoring.first + slot)
        if count:
            scoring.scores[slot] += score_of(leaf, count, scoring.first + slot)
            matched[0] |= 1ULL << slot
        hopeful &= hopeful - 1
    return 0


cdef inline int stored_bound(const Leaf* leaf, int lane) noexcept nogil:
    """The least bound of the leaf's lists in this range: zero if one of them is absent."""
    cdef const PostingList* postings
    cdef int least = 255, at
    for at in range(leaf.list_count):
        postings = leaf.lists + at
        if not postings.current.presence >> lane & 1:
            return 0
        least = min(least, postings.bounds[
            postings.current.ranges_before + rank_of(postings.current.presence, lane)
        ])
    return least


cdef inline int score_range(
    Plan* plan, const SegmentPlan* part, int lane, float bound, float floor, Scoring* scoring
) except -1 nogil:
    """Score a range of the entered superblock, whose scores are at most `bound`.

    Afterwards `scoring.alive` holds every match that scores `floor` or more, with exact scores,
    and perhaps some that score less.
    """
    cdef size_t number = part.superblock * LANES + lane
    cdef const uint8_t* priors
    cdef const Clause* clause
    cdef const Leaf* leaf
    cdef uint64_t matched, any_clause = 0
    cdef int at, which, steps
    scoring.first = number * LANES
    scoring.lane = lane
    scoring.alive = ~0ULL if part.segment.deleted == NULL else ~part.segment.deleted[number]
    scoring.floor = floor
    scoring.remaining = bound + bound * plan.slack
    memset(scoring.scores, 0, sizeof(scoring.scores))
    if plan.program != NULL:
        memset(plan.masks, 0, 8 * plan.clause_numbers)
    if part.prior_step:
        require(&part.segment.signals.priors, scoring.first, LANES)
        priors = part.segment.signals.priors.data + scoring.first
        add_spread(~0ULL, priors, part.prior_step, scoring.scores)
        scoring.remaining -= part.prior_step * part.segment.signals.range_priors[number]

    for at in range(part.clause_count):
        clause = part.clauses + at
        matched = 0
        if clause.role >= SILENT:
            scoring.alive &= any_clause
        for which in range(clause.leaf_count):
            leaf = clause.leaves + which
            if leaf.members != NULL:
                matched |= leaf.members.ranges[number]
                continue
            steps = stored_bound(leaf, lane)
            if not steps:
                continue
            plan.work_left -= leaf.list_count
            scoring.remaining -= steps * leaf.step
            if leaf.phrase != NULL:
                score_phrase(plan, part, leaf, scoring, &matched)
            else:
                matched |= score_word(leaf, scoring)
            if scoring.remaining < floor:
                scoring.alive &= lanes_at_least(scoring.scores, floor - scoring.remaining)
                if not scoring.alive:
                    return 0
        if clause.role == REQUIRED:
            scoring.alive &= matched
        elif clause.role == EXCLUDED:
            scoring.alive &= ~matched
        if not scoring.alive:
            return 0
        any_clause |= matched
        plan.masks[clause.number] = matched
    scoring.alive &= any_clause if plan.program == NULL else run_program(plan, True)
    return 0
