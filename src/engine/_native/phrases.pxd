"""Counts a phrase in one document, from the index's positions or from the stored text.

An exact phrase counts every place where it starts. With a slop, the words may come in any order
with that many others among them, and it counts such windows that do not overlap. Either way the
count is at most that of the rarest word, which is what lets a word's bound serve for the phrase.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from engine._native.arena cimport allocate
from engine._native.content cimport PARTS, field_text, split_parts
from engine._native.layout cimport NO_POSITIONS
from engine._native.plan cimport Leaf, Phrase, PhraseWord, Plan, SegmentPlan
from engine._native.postings cimport (
    Positions, Range, frequency_of, occurrences_before, range_positions, read_positions
)
from engine._native.strings cimport Slice, compare
from engine._native.words cimport Words, next_word, start_words, word_of

cdef enum:  # In the work budget's unit, which is about the cost of opening a range.
    POSITIONS_PER_WORK = 16
    TEXT_BYTES_PER_WORK = 8
    WORK_PER_TEXT = 300


cdef inline int make_room(Plan* plan, PhraseWord* word, uint32_t count) except -1 nogil:
    cdef uint32_t* old = word.positions
    if count > word.capacity:
        word.capacity = 2 * count + 64
        word.positions = <uint32_t*>allocate(&plan.arena, 4 * <size_t>word.capacity)
        if word.count:
            memcpy(word.positions, old, 4 * <size_t>word.count)
    return 0


cdef inline int load_positions(Plan* plan, const Leaf* leaf, int number, int slot) except -1 nogil:
    cdef PhraseWord* word = leaf.phrase.words + number
    cdef const Range* found = leaf.phrase.ranges + number
    cdef Positions where = range_positions(leaf.lists + number, found)
    cdef uint32_t count = frequency_of(found, slot)
    where.bit += occurrences_before(found, slot) * where.width
    make_room(plan, word, count)
    read_positions(where, count, word.positions)
    word.count = count
    plan.work_left -= 1 + count // POSITIONS_PER_WORK
    return 0


cdef inline int scan_text(Plan* plan, const Leaf* leaf, Slice content) except -1 nogil:
    """Find the positions of all the phrase's words in the leaf's field."""
    cdef Slice parts[PARTS]
    cdef Words words
    cdef PhraseWord* word
    cdef int number
    for number in range(leaf.phrase.distinct):
        leaf.phrase.words[number].count = 0
    split_parts(content, parts)
    start_words(&words, field_text(parts, leaf.field), plan.analyzer)
    plan.work_left -= WORK_PER_TEXT + content.size // TEXT_BYTES_PER_WORK
    while next_word(&words):
        for number in range(leaf.phrase.distinct):
            word = leaf.phrase.words + number
            if (word.text.size == words.size) & (word.text.data[0] == word_of(&words).data[0]):
                if compare(word.text, word_of(&words)) == 0:
                    make_room(plan, word, word.count + 1)
                    word.positions[word.count] = words.position
                    word.count += 1
    return 0


cdef inline int scan_stored(
    Plan* plan, const Leaf* leaf, int segment, size_t document
) except -1 with gil:
    cdef bytes content = (<object>plan.read_content)(segment, document)
    cdef Slice text = Slice(content, len(content))
    with nogil:
        scan_text(plan, leaf, text)
    return 0


cdef inline uint32_t keep_followed(
    uint32_t* starts, uint32_t count, const PhraseWord* word, uint32_t place
) noexcept nogil:
    """Keep the starts that have the word `place` positions on, and return how many there are."""
    cdef uint32_t kept = 0, at = 0, other = 0, wanted, position
    while at < count and other < word.count:
        wanted = starts[at] + place
        position = word.positions[other]
        starts[kept] = starts[at]
        kept += wanted == position
        at += wanted <= position
        other += position <= wanted
    return kept


cdef inline int count_exact(Plan* plan, const Leaf* leaf, int slot) except -1 nogil:
    """With a slot, positions are loaded only as needed; with -1 they are all there."""
    cdef Phrase* phrase = leaf.phrase
    cdef PhraseWord* word
    cdef uint32_t count = 0, at
    cdef int number, place
    for number in range(phrase.distinct):
        word = phrase.words + number
        if slot >= 0:
            load_positions(plan, leaf, number, slot)
        for place in range(phrase.length):
            if phrase.sequence[place] != number:
                continue
            if count:
                count = keep_followed(phrase.starts.positions, count, word, place)
            else:
                make_room(plan, &phrase.starts, word.count)
                for at in range(word.count):
                    phrase.starts.positions[count] = word.positions[at] - place
                    count += word.positions[at] >= <uint32_t>place
            if not count:
                return 0
    return count


cdef inline int count_windows(PhraseWord* words, int distinct, uint32_t span) noexcept nogil:
    """Windows that hold every word as often as the phrase does, at most `span` from end to end."""
    cdef PhraseWord* word
    cdef PhraseWord* earliest
    cdef uint32_t last
    cdef int windows = 0, number
    for number in range(distinct):
        words[number].cursor = 0
    while True:
        earliest = words
        last = 0
        for number in range(distinct):
            word = words + number
            if word.cursor + word.repeats > word.count:
                return windows
            if word.positions[word.cursor] < earliest.positions[earliest.cursor]:
                earliest = word
            last = max(last, word.positions[word.cursor + word.repeats - 1])
        if last - earliest.positions[earliest.cursor] > span:
            earliest.cursor += 1
            continue
        windows += 1
        for number in range(distinct):
            word = words + number
            while word.cursor < word.count and word.positions[word.cursor] <= last:
                word.cursor += 1


cdef inline int count_phrase(
    Plan* plan, const SegmentPlan* part, const Leaf* leaf, size_t document
) except -1 nogil:
    """The phrase's count in a document that holds its indexed words, whose ranges are open."""
    cdef Phrase* phrase = leaf.phrase
    cdef int shift = part.segment.shift, slot = document & 63, number
    cdef uint32_t span = phrase.length - 1 + phrase.slop
    cdef bint index_decides = shift == 0 and phrase.indexed == phrase.distinct
    if index_decides and not phrase.slop:
        return count_exact(plan, leaf, slot)
    if shift != NO_POSITIONS:
        for number in range(phrase.indexed):
            load_positions(plan, leaf, number, slot)
        if index_decides:
            return count_windows(phrase.words, phrase.distinct, span)
        if not count_windows(phrase.words, phrase.indexed, (span + (1 << shift) - 1) >> shift):
            return 0
    scan_stored(plan, leaf, part.number, document)
    if phrase.slop:
        return count_windows(phrase.words, phrase.distinct, span)
    return count_exact(plan, leaf, -1)
