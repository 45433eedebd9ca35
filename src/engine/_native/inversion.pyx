"""Turns documents into a run: number the words, count them, then scatter their positions."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from engine._native.arena cimport Arena, allocate, allocate_zeroed, close_arena
from engine._native.buffer cimport Buffer, put, put8, put32, raise_if_failed, release, reserve
from engine._native.content cimport FIELDS, PARTS, field_text, split_parts
from engine._native.hashing cimport hash_bytes
from engine._native.ordering cimport sort_rows
from engine._native.strings cimport Slice, Strings, StringsBuilder, end_string, string_at
from engine._native.words cimport Analyzer, Words, next_word, start_words

cdef enum:
    FIRST_TABLE_BITS = 12
    LONG_WORD = 0x100  # In a slot's tag: `head` is a hash, so the key must be compared too.

# Between term numbers, the token stream says where the next word stands.
cdef uint32_t JUMP = 0x80000000U  # The low bits are its position.
cdef uint32_t NEXT_DOCUMENT = 0xFFFFFFFFU
cdef uint32_t NEW_DOCUMENT = 0x80000000U

cdef struct Slot:
    uint64_t head  # The whole word, if it fits.
    uint32_t tag  # One more than the field's number; zero in an empty slot.
    uint32_t term


cdef struct Tally:
    uint32_t cursor  # First the size of the term's stream, then where its next value goes.
    uint32_t last_document


@cython.final
cdef class Inverter:
    cdef Arena arena
    cdef Slot* table
    cdef int table_bits
    cdef uint32_t terms
    cdef StringsBuilder keys
    cdef Buffer tokens

    def __cinit__(self):
        self.keys = StringsBuilder()
        self.table_bits = FIRST_TABLE_BITS
        self.table = <Slot*>allocate_zeroed(&self.arena, sizeof(Slot) << self.table_bits)

    def __dealloc__(self):
        close_arena(&self.arena)
        release(&self.tokens)

    cdef inline size_t home_of(self, uint64_t head, uint32_t tag) noexcept nogil:
        return ((head ^ (head >> 31)) + tag) * 0x9E3779B97F4A7C15ULL >> (64 - self.table_bits)

    cdef int grow_table(self) except -1 nogil:
        cdef Slot* old = self.table
        cdef size_t size = <size_t>1 << self.table_bits, at, home
        self.table = <Slot*>allocate_zeroed(&self.arena, 4 * size * sizeof(Slot))
        self.table_bits += 2
        for at in range(size):
            if old[at].tag:
                home = self.home_of(old[at].head, old[at].tag)
                while self.table[home].tag:
                    home = (home + 1) & (4 * size - 1)
                self.table[home] = old[at]
        return 0

    cdef inline bint has_word(self, uint32_t term, const Words* words) noexcept nogil:
        cdef const uint64_t* offsets = <const uint64_t*>self.keys.offsets.data + term
        if offsets[1] - offsets[0] != words.size + 1:
            return False
        return memcmp(self.keys.data.data + offsets[0], words.folded, words.size) == 0

    cdef int add_term(self, Slot* slot, Slot value, const Words* words) except -1 nogil:
        put(&self.keys.data, words.folded, words.size)
        put8(&self.keys.data, (value.tag & ~LONG_WORD) - 1)
        end_string(self.keys)
        if self.keys.data.failed or self.keys.offsets.failed:
            with gil:
                raise MemoryError()
        slot[0] = value
        self.terms += 1
        if self.terms > 1U << (self.table_bits - 1):
            self.grow_table()
        return value.term

    cdef inline int term_of(self, const Words* words, int field) except -1 nogil:
        cdef uint64_t head = words.folded[0]
        cdef uint32_t tag = field + 1
        cdef Slot* slot
        if words.size > 8:
            head = hash_bytes(<const uint8_t*>words.folded, (words.size + 7) & ~7)
            tag |= LONG_WORD
        cdef size_t home = self.home_of(head, tag)
        while True:
            slot = self.table + home
            if slot.head == head and slot.tag == tag:
                if words.size <= 8 or self.has_word(slot.term, words):
                    return slot.term
            elif not slot.tag:
                return self.add_term(slot, Slot(head, tag, self.terms), words)
            home = (home + 1) & ((<size_t>1 << self.table_bits) - 1)

    cdef int read_field(self, Slice text, int field, Analyzer analyzer) except -1 nogil:
        """Add a field's words to the token stream, and return how many there were."""
        cdef Words words
        cdef uint32_t expected = NEXT_DOCUMENT
        cdef int length = 0
        if not reserve(&self.tokens, 8 * text.size):  # At worst a jump and a word per byte.
            return 0
        cdef uint32_t* out = <uint32_t*>(self.tokens.data + self.tokens.size)
        start_words(&words, text, analyzer)
        while next_word(&words):
            if words.position != expected:
                out[0] = JUMP | words.position
                out += 1
            out[0] = self.term_of(&words, field)
            out += 1
            length += 1
            expected = words.position + 1
        self.tokens.size = <uint8_t*>out - self.tokens.data
        return length

    cdef int read(self, Strings contents, Analyzer analyzer, uint32_t* lengths) except -1 nogil:
        cdef Slice parts[PARTS]
        cdef Slice text
        cdef size_t count = contents.view.count, row
        cdef int field
        for row in range(count):
            put32(&self.tokens, NEXT_DOCUMENT)
            split_parts(string_at(&contents.view, row), parts)
            for field in range(FIELDS):
                text = field_text(parts, field)
                if text.size:
                    lengths[field * count + row] = self.read_field(text, field, analyzer)
        return 0

    cdef void count(self, Tally* tallies, uint32_t* frequencies) noexcept nogil:
        cdef const uint32_t* tokens = <const uint32_t*>self.tokens.data
        cdef uint32_t document = 0, token, is_new
        cdef size_t at
        for at in range(self.tokens.size // 4):
            token = tokens[at]
            if token & JUMP:
                document += token == NEXT_DOCUMENT
                continue
            is_new = tallies[token].last_document != document
            tallies[token] = Tally(tallies[token].cursor + 1 + is_new, document)
            frequencies[token] += is_new

    cdef void scatter(self, Tally* tallies, uint32_t first, uint32_t* stream) noexcept nogil:
        cdef const uint32_t* tokens = <const uint32_t*>self.tokens.data
        cdef uint32_t document = (NEW_DOCUMENT | first) - 1, position = 0, token, cursor
        cdef size_t at
        for at in range(self.tokens.size // 4):
            token = tokens[at]
            if token & JUMP:
                document += token == NEXT_DOCUMENT
                position = token & POSITION_MASK
                continue
            cursor = tallies[token].cursor
            stream[cursor] = document  # The position overwrites it, unless it is news.
            cursor += tallies[token].last_document != document
            stream[cursor] = position
            tallies[token] = Tally(cursor + 1, document)
            position += 1


def invert(Strings contents, uint32_t first_document, Analyzer analyzer, bytes stop_words):
    """Invert documents that are numbered from `first_document`, leaving out the stop words.

    Returns the sorted keys; each term's document count and stream start (32-bit, with one more
    start for the end); the streams; and each field's length in each document, field by field.
    """
    cdef Inverter inverter = Inverter()
    cdef int field
    for field in range(FIELDS):
        inverter.read_field(Slice(stop_words, len(stop_words)), field, analyzer)
    inverter.tokens.size = 0
    cdef uint32_t stop_terms = inverter.terms

    lengths = bytearray(4 * FIELDS * contents.view.count)
    cdef uint32_t* lengths_out = <uint32_t*><char*>lengths
    with nogil:
        inverter.read(contents, analyzer, lengths_out)
    raise_if_failed(&inverter.tokens)

    cdef Strings keys = inverter.keys.finish()
    cdef size_t terms = inverter.terms, kept = 0, at
    cdef Tally* tallies = <Tally*>allocate_zeroed(&inverter.arena, terms * sizeof(Tally))
    cdef uint32_t* frequencies = <uint32_t*>allocate_zeroed(&inverter.arena, 4 * terms)
    cdef uint32_t* order = <uint32_t*>allocate(&inverter.arena, 4 * terms)
    cdef StringsBuilder sorted_keys = StringsBuilder()
    counts, starts = bytearray(4 * (terms - stop_terms)), bytearray(4 * (terms - stop_terms + 1))
    cdef uint32_t* counts_out = <uint32_t*><char*>counts
    cdef uint32_t* starts_out = <uint32_t*><char*>starts
    cdef uint32_t term, size, total = 0
    cdef Slice key
    with nogil:
        inverter.count(tallies, frequencies)
        sort_rows(&keys.view, order)
        for at in range(terms + stop_terms):  # The stop words' streams go last, to be cut off.
            term = order[at] if at < terms else at - terms
            if at < terms and term < stop_terms:
                continue
            size = tallies[term].cursor
            tallies[term] = Tally(total, 0)
            total += size
            if at < terms:
                key = string_at(&keys.view, term)
                put(&sorted_keys.data, key.data, key.size)
                end_string(sorted_keys)
                counts_out[kept] = frequencies[term]
                kept += 1
                starts_out[kept] = total

    streams = bytearray(4 * <size_t>total)
    cdef uint32_t* streams_out = <uint32_t*><char*>streams
    with nogil:
        inverter.scatter(tallies, first_document, streams_out)
    return (
        sorted_keys.finish(),
        memoryview(counts).cast("I"),
        memoryview(starts).cast("I"),
        memoryview(streams).cast("I")[:starts_out[kept]],
        memoryview(lengths).cast("I"),
    )
