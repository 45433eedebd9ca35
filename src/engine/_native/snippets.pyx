"""Finds the passage of a text that best shows a query, and the words to highlight in it."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from engine._native.strings cimport Slice
from engine._native.words cimport LONGEST_WORD, Analyzer, Words, next_word, start_words

cdef enum:
    MOST_TERMS = 64
    MOST_HITS = 128  # In one window: a word and a space take two bytes.
    WINDOW_BYTES = 180  # From a passage's first hit to its last.
    LEAD_BYTES = 60
    SNIPPET_BYTES = 260
    LONGEST_WEIGHT = 8  # A word weighs as much as it is long, up to this: long words are rare.
    IN_ORDER_WEIGHT = 3  # For each word that follows the one before it in the query.

cdef struct Term:
    size_t size
    bint is_prefix
    uint8_t text[LONGEST_WORD]


cdef struct Hit:
    const uint8_t* start
    int term
    bint in_order


cdef struct Passage:
    const uint8_t* start  # Its first hit, or NULL if the text has none.
    int weight


@cython.final
cdef class Highlighter:
    """Makes snippets for a query's `words`, given as UTF-8, and its folded `prefixes`."""

    cdef Term terms[MOST_TERMS]
    cdef int count
    cdef int best_weight  # Of a passage that cannot be bettered.
    cdef uint8_t begins_term[256]
    cdef Analyzer analyzer

    def __cinit__(self, bytes words, list prefixes, Analyzer analyzer):
        cdef Words cursor
        self.analyzer = analyzer
        start_words(&cursor, Slice(words, len(words)), analyzer)
        while next_word(&cursor):
            if self.term_of(&cursor) < 0:
                self.add_term(<uint8_t*>cursor.folded, cursor.size, False)
        for prefix in prefixes:
            self.add_term(<bytes?>prefix, min(len(prefix), <int>LONGEST_WORD), True)

    cdef void add_term(self, const uint8_t* text, size_t size, bint is_prefix) noexcept:
        cdef Term* term = self.terms + self.count
        if self.count < MOST_TERMS and size:
            memcpy(term.text, text, size)
            term.size = size
            term.is_prefix = is_prefix
            self.begins_term[text[0]] = True
            self.best_weight += min(size, <size_t>LONGEST_WEIGHT) + IN_ORDER_WEIGHT * (self.count > 0)
            self.count += 1

    cdef inline int term_of(self, const Words* words) noexcept nogil:
        cdef const Term* term
        cdef int at
        for at in range(self.count if self.begins_term[(<const uint8_t*>words.folded)[0]] else 0):
            term = self.terms + at
            if words.size == term.size or (term.is_prefix and words.size > term.size):
                if memcmp(words.folded, term.text, term.size) == 0:
                    return at
        return -1

    cdef int weigh(self, const Hit* ring, size_t first, size_t stop) noexcept nogil:
        cdef uint64_t seen = 0, seen_in_order = 0, bit
        cdef int weight = 0
        cdef Hit hit
        cdef size_t at
        for at in range(first, stop):
            hit = ring[at % MOST_HITS]
            bit = 1ULL << hit.term
            if not seen & bit:
                weight += min(self.terms[hit.term].size, <size_t>LONGEST_WEIGHT)
            if hit.in_order and at > first and not seen_in_order & bit:
                weight += IN_ORDER_WEIGHT
                seen_in_order |= bit
            seen |= bit
        return weight

    cdef Passage best_passage(self, Slice text) noexcept nogil:
        cdef Passage best = Passage(NULL, 0)
        cdef Hit ring[MOST_HITS]
        cdef size_t first = 0, stop = 0
        cdef int term, previous = -1, weight
        cdef Words words
        start_words(&words, text, self.analyzer)
        while best.weight < self.best_weight and next_word(&words):
            term = self.term_of(&words)
            if term >= 0:
                ring[stop % MOST_HITS] = Hit(words.start, term, term > 0 and term == previous + 1)
                stop += 1
                while words.start - ring[first % MOST_HITS].start > WINDOW_BYTES:
                    first += 1
                weight = self.weigh(ring, first, stop)
                if weight > best.weight:
                    while self.weigh(ring, first + 1, stop) == weight:
                        first += 1
                    best = Passage(ring[first % MOST_HITS].start, weight)
            previous = term
        return best

    def snippet(self, bytes main, bytes other):
        """A passage of `main`, or of `other` if only that has the words, and its highlights.

        A highlight is a start and an end, in characters.
        """
        cdef Slice text = Slice(main, len(main)), fallback = Slice(other, len(other))
        cdef Passage passage
        with nogil:
            passage = self.best_passage(text)
            if passage.start == NULL:
                passage = self.best_passage(fallback)
                if passage.start != NULL or not text.size:
                    text = fallback
        cdef const uint8_t* start = text.data if passage.start == NULL else lead_in(text, passage.start)
        cdef const uint8_t* end = lead_out(text, start)
        cdef bint cut_before = start > text.data and (start - 1)[0] != c"\n"
        shown = b" ".join((<const char*>start)[:end - start].split())
        shown = ELLIPSIS * cut_before + shown + ELLIPSIS * (end < text.data + text.size)
        return PyUnicode_DecodeUTF8(shown, len(shown), NULL), self.highlights(shown)

    cdef tuple highlights(self, bytes text):
        cdef const uint8_t* counted = text
        cdef size_t characters = 0, start
        cdef Words words
        found = []
        start_words(&words, Slice(text, len(text)), self.analyzer)
        while next_word(&words):
            if self.term_of(&words) >= 0:
                start = characters + characters_between(counted, words.start)
                characters = start + characters_between(words.start, words.at)
                counted = words.at
                found.append((start, characters))
        return tuple(found)


cdef bytes ELLIPSIS = "…".encode()


cdef inline bint continues_character(uint8_t byte) noexcept:
    return byte & 0xC0 == 0x80


cdef size_t characters_between(const uint8_t* start, const uint8_t* end) noexcept:
    cdef size_t characters = 0, at
    for at in range(end - start):
        characters += not continues_character(start[at])
    return characters


cdef const uint8_t* lead_in(Slice text, const uint8_t* hit) noexcept:
    """A little before the hit: the start of its line or sentence if that is near, or of a word."""
    cdef const uint8_t* at = hit
    cdef const uint8_t* word = hit
    while at > text.data and hit - at < LEAD_BYTES:
        at -= 1
        if at[0] == c"\n" or (at[0] == c" " and at > text.data and (at - 1)[0] == c"."):
            return at + 1
        if at[0] == c" ":
            word = at + 1
    return at if at == text.data else word


cdef const uint8_t* lead_out(Slice text, const uint8_t* start) noexcept:
    """The end of a snippet: at a space if one is near, or else between two characters."""
    cdef const uint8_t* end = start + SNIPPET_BYTES
    cdef int back
    if end >= text.data + text.size:
        return text.data + text.size
    for back in range(20):
        if (end - back)[0] <= c" ":
            return end - back
    while continues_character(end[0]):
        end -= 1
    return end
