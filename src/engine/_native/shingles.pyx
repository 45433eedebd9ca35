# engine: avx2
"""Texts as sets of three-word shingles: their simhash, and their Jaccard similarity."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from engine._native.bits cimport bit_width
from engine._native.buffer cimport Buffer, put, raise_if_failed, release, reserve
from engine._native.hashing cimport absorb, hash_bytes, mix
from engine._native.strings cimport Slice, Strings, string_at
from engine._native.words cimport PLAIN, Words, next_word, start_words

import numpy as np

cdef enum:
    SHINGLE_WORDS = 3
    BYTE_COUNTER_LIMIT = 255
    ALIKE_PERCENT = 90  # The least Jaccard similarity of near copies.

cdef struct ShingleSet:
    Buffer members  # Distinct 64-bit hashes.
    Buffer slots  # A hash table of the same. Zero marks a free slot.
    size_t count
    size_t mask


cdef inline uint64_t hash_word(const Words* words) noexcept nogil:
    cdef uint64_t state = absorb(1, words.folded[0])
    cdef uint32_t lane
    for lane in range(1, (words.size + 7) >> 3):
        state = absorb(state, words.folded[lane])
    return state


cdef inline uint64_t* find_slot(uint64_t* slots, size_t mask, uint64_t shingle) noexcept nogil:
    """Where a shingle is, or else belongs."""
    cdef size_t slot = shingle & mask
    while (slots[slot] != 0) & (slots[slot] != shingle):
        slot = (slot + 1) & mask
    return slots + slot


cdef size_t list_shingles(Slice text, uint64_t* shingles) noexcept nogil:
    """Hash every shingle in turn, and count them. A shorter text is one shingle."""
    cdef Words words
    cdef uint64_t word, one_word = 0, two_words = 0
    cdef size_t count = 0
    start_words(&words, text, PLAIN)
    while next_word(&words):
        word = hash_word(&words)
        shingles[count - min(count, <size_t>SHINGLE_WORDS - 1)] = mix(two_words ^ word)
        two_words = absorb(one_word, word)
        one_word = absorb(0, word)
        count += 1
    if not count:  # Signs or emoji alone: only the very same text is like it.
        shingles[0] = hash_bytes(text.data, text.size)
    return max(count, <size_t>SHINGLE_WORDS) - (SHINGLE_WORDS - 1)


cdef void read_shingles(ShingleSet* shingles, Slice text) noexcept nogil:
    """Make the set that of a text. Out of memory it is empty, and `members` has failed."""
    shingles.count = 0
    if not reserve(&shingles.members, 8 * (text.size // 2 + 2)):
        return
    cdef uint64_t* members = <uint64_t*>shingles.members.data
    cdef size_t listed = list_shingles(text, members)
    cdef size_t mask = (<size_t>4 << bit_width(listed)) - 1
    if not reserve(&shingles.slots, 8 * (mask + 1)):
        shingles.members.failed = True
        return
    cdef uint64_t* slots = <uint64_t*>shingles.slots.data
    cdef uint64_t* slot
    cdef uint64_t shingle
    cdef size_t at, count = 0
    memset(slots, 0, 8 * (mask + 1))
    for at in range(listed):
        shingle = max(members[at], <uint64_t>1)
        slot = find_slot(slots, mask, shingle)
        members[count] = shingle
        count += slot[0] == 0
        slot[0] = shingle
    shingles.count = count
    shingles.mask = mask


cdef uint64_t majority(const uint64_t* hashes, size_t count) noexcept nogil:
    """The bits that are set in more than half of the hashes. A tie goes to the first."""
    cdef uint64_t[64] votes
    cdef uint64_t[8] counters  # Byte `b` of counter `c` counts bit `8 * b + c`.
    cdef uint64_t result = 0
    cdef size_t start = 0, end, at
    cdef int bit
    memset(votes, 0, sizeof(votes))
    while start < count:
        end = min(start + BYTE_COUNTER_LIMIT, count)
        memset(counters, 0, sizeof(counters))
        for at in range(start, end):
            for bit in range(8):
                counters[bit] += hashes[at] >> bit & 0x0101010101010101ULL
        for bit in range(64):
            votes[bit] += <uint8_t>(counters[bit & 7] >> (bit & ~7))
        start = end
    for bit in range(64 if count else 0):
        result |= <uint64_t>(2 * votes[bit] + (hashes[0] >> bit & 1) > count) << bit
    return result


cdef bint alike(ShingleSet* shingles, const uint64_t* others, size_t count) noexcept nogil:
    """Whether the Jaccard similarity with another set reaches the threshold."""
    # shared / (both sizes - shared) >= threshold, solved for shared and rounded up.
    cdef size_t needed = (
        (ALIKE_PERCENT * (shingles.count + count) + 99 + ALIKE_PERCENT) // (100 + ALIKE_PERCENT)
    )
    cdef size_t at, missing = 0
    if min(shingles.count, count) < needed:
        return False
    for at in range(count):
        missing += find_slot(<uint64_t*>shingles.slots.data, shingles.mask, others[at])[0] == 0
        if missing > count - needed:
            return False
    return True


def simhashes(Strings texts not None):
    """The simhash of each text."""
    cdef uint64_t[::1] hashes = np.empty(texts.view.count, np.uint64)
    cdef ShingleSet shingles
    cdef size_t row
    memset(&shingles, 0, sizeof(shingles))
    with nogil:
        for row in range(texts.view.count):
            read_shingles(&shingles, string_at(&texts.view, row))
            hashes[row] = majority(<const uint64_t*>shingles.members.data, shingles.count)
    try:
        raise_if_failed(&shingles.members)
    finally:
        release(&shingles.members)
        release(&shingles.slots)
    return np.asarray(hashes)


@cython.final
cdef class Leaders:
    """Gives rows their leaders, and keeps the shingles of leaders for the rows to come."""

    cdef uint32_t[::1] leader_of
    cdef uint64_t[::1] starts  # Of each row's shingles in `kept`, counted in shingles.
    cdef uint32_t[::1] counts  # Zero for a row that is not kept.
    cdef Buffer kept
    cdef ShingleSet shingles

    def __init__(self, uint32_t[::1] leader_of):
        self.leader_of = leader_of
        self.starts = np.zeros(leader_of.shape[0], np.uint64)
        self.counts = np.zeros(leader_of.shape[0], np.uint32)

    def __dealloc__(self):
        release(&self.kept)
        release(&self.shingles.members)
        release(&self.shingles.slots)

    def lacking(self, rows):
        """Those of the rows whose shingles are not kept."""
        return rows[np.asarray(self.counts)[rows] == 0]

    def trim(self, size_t most_bytes):
        """Forget all the shingles, if they take more than this."""
        if self.kept.size > most_bytes:
            self.kept.size = 0
            self.counts[:] = 0

    def settle(self, const uint32_t[::1] rows, Strings texts, const uint32_t[:, ::1] candidates):
        """Let each row in turn join the first of its candidates' leaders that it is alike.

        A row that joins none leads, and is kept. Its own number ends a row's candidates.
        """
        cdef Py_ssize_t at
        if <size_t>rows.shape[0] != texts.view.count or rows.shape[0] != candidates.shape[0]:
            raise ValueError("every row needs a text and its candidates")
        with nogil:
            for at in range(rows.shape[0]):
                read_shingles(&self.shingles, string_at(&texts.view, at))
                if not self.join(rows[at], &candidates[at, 0], candidates.shape[1]):
                    self.keep(rows[at])
        raise_if_failed(&self.kept)
        raise_if_failed(&self.shingles.members)

    cdef bint join(self, uint32_t row, const uint32_t* candidates, size_t most) noexcept nogil:
        cdef const uint64_t* kept = <const uint64_t*>self.kept.data
        cdef uint32_t leader
        cdef size_t at, before
        for at in range(most):
            if candidates[at] == row:
                break
            leader = self.leader_of[candidates[at]]
            for before in range(at):
                if self.leader_of[candidates[before]] == leader:
                    break
            else:
                if alike(&self.shingles, kept + self.starts[leader], self.counts[leader]):
                    self.leader_of[row] = leader
                    return True
        return False

    cdef void keep(self, uint32_t row) noexcept nogil:
        self.starts[row] = self.kept.size // 8
        put(&self.kept, self.shingles.members.data, 8 * self.shingles.count)
        self.counts[row] = self.kept.size // 8 - self.starts[row]
