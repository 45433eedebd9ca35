"""The lexicon: sorted keys, front-coded in blocks, each with the size of its posting list.

    entry    shared bytes (1) | new bytes (1) | the new bytes | documents | list size
    heads    per block, its first key's `leading_bytes`
    starts   per block and once more for the end: its offset in the entries, and its first list's

The two counts are `put_number`s. A lookup searches the heads, then scans one block.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from engine._native.bits cimport prefetch
from engine._native.buffer cimport Buffer, put, put8, put64, put_number, read_number
from engine._native.checksums cimport Region, require
from engine._native.ordering cimport leading_bytes
from engine._native.strings cimport Slice, compare

cdef enum:
    BLOCK_KEYS = 16
    COPY_STEP = 16  # Keys are copied in steps of a fixed size, which needs no call.

cdef struct LexiconWriter:
    Buffer entries
    Buffer heads
    Buffer starts
    Slice previous
    size_t count


cdef struct Lexicon:
    Region entries
    Region starts
    const uint64_t* heads
    size_t blocks


cdef struct Entry:  # Where a term's posting list lies.
    uint64_t offset
    uint64_t size
    uint32_t documents
    uint32_t ordinal  # Its block's number * BLOCK_KEYS + its place there.


cdef struct LexiconCursor:
    const Lexicon* lexicon
    size_t next_block
    const uint8_t* at
    const uint8_t* end
    Entry entry
    size_t shared  # With the key before.
    size_t key_size
    uint8_t key[512 + COPY_STEP]  # Room for whatever two size bytes can say.


cdef inline void write_entry(LexiconWriter* writer, Slice key, Entry entry) noexcept nogil:
    """Keys come in order, and each list starts where the one before it ends."""
    cdef size_t shared = 0, most = min(key.size, writer.previous.size)
    if writer.count % BLOCK_KEYS == 0:
        put64(&writer.heads, leading_bytes(key))
        put64(&writer.starts, writer.entries.size)
        put64(&writer.starts, entry.offset)
        most = 0
    while shared < most and key.data[shared] == writer.previous.data[shared]:
        shared += 1
    put8(&writer.entries, shared)
    put8(&writer.entries, key.size - shared)
    put(&writer.entries, key.data + shared, key.size - shared)
    put_number(&writer.entries, entry.documents)
    put_number(&writer.entries, entry.size)
    writer.previous = key
    writer.count += 1


cdef inline Slice key_of(const LexiconCursor* cursor) noexcept nogil:
    return Slice(&cursor.key[0], cursor.key_size)


cdef inline int advance(LexiconCursor* cursor) except -1 nogil:
    """Move to the next key; false past the last."""
    cdef const Lexicon* lexicon = cursor.lexicon
    cdef const uint64_t* starts
    cdef size_t fresh, copied = 0
    cursor.entry.offset += cursor.entry.size
    cursor.entry.ordinal += 1
    if cursor.at == cursor.end:
        if cursor.next_block >= lexicon.blocks:
            return False
        require(&lexicon.starts, 16 * cursor.next_block, 32)
        starts = <const uint64_t*>lexicon.starts.data + 2 * cursor.next_block
        require(&lexicon.entries, starts[0], starts[2] - starts[0])
        cursor.at = lexicon.entries.data + starts[0]
        cursor.end = lexicon.entries.data + starts[2]
        cursor.entry.offset = starts[1]
        cursor.entry.ordinal = cursor.next_block * BLOCK_KEYS
        cursor.next_block += 1
    cursor.shared, fresh = cursor.at[0], cursor.at[1]
    while copied < fresh:
        memcpy(cursor.key + cursor.shared + copied, cursor.at + 2 + copied, COPY_STEP)
        copied += COPY_STEP
    cursor.key_size = cursor.shared + fresh
    cursor.at += 2 + fresh
    cursor.entry.documents = read_number(&cursor.at)
    cursor.entry.size = read_number(&cursor.at)
    return True


cdef inline int enter_block(LexiconCursor* cursor, size_t block) except -1 nogil:
    cursor.next_block = block
    cursor.at = cursor.end = NULL
    cursor.entry = Entry(0, 0, 0, 0)
    return advance(cursor)


cdef inline size_t heads_below(const Lexicon* lexicon, uint64_t leading) noexcept nogil:
    cdef const uint64_t* base = lexicon.heads
    cdef size_t size = lexicon.blocks
    while size > 1:
        prefetch(base + size // 4)
        prefetch(base + size // 2 + size // 4)
        base += (size // 2) * (base[size // 2 - 1] < leading)
        size -= size // 2
    return base - lexicon.heads + (size != 0 and base[0] < leading)


cdef inline size_t guess_block(const Lexicon* lexicon, Slice key) noexcept nogil:
    """The first step of a lookup. Doing it for many keys in a row lets their misses overlap."""
    cdef size_t low = heads_below(lexicon, leading_bytes(key))
    prefetch(lexicon.starts.data + 16 * (low - (low > 0)))
    return low


cdef inline void prefetch_block(const Lexicon* lexicon, size_t guess) noexcept nogil:
    """The optional second step. A prefetch cannot fail, so it need not verify its address."""
    cdef uint64_t start = (<const uint64_t*>lexicon.starts.data)[2 * (guess - (guess > 0))]
    prefetch(lexicon.entries.data + start)
    prefetch(lexicon.entries.data + start + 64)


cdef inline int seek_from(
    LexiconCursor* cursor, const Lexicon* lexicon, Slice key, size_t guess
) except -1 nogil:
    """Move to the first key that is not before `key`; false if there is none."""
    cdef uint64_t leading = leading_bytes(key)
    cdef size_t low = guess, high, middle, common, agreed = 0
    cursor.lexicon = lexicon
    if low < lexicon.blocks and lexicon.heads[low] == leading:  # Eight bytes did not decide.
        high = heads_below(lexicon, leading + 1)
        while low < high:
            middle = (low + high) // 2
            enter_block(cursor, middle)
            if compare(key_of(cursor), key) < 0:
                low = middle + 1
            else:
                high = middle
    cdef bint found = enter_block(cursor, low - (low > 0))
    while found:
        if cursor.shared <= agreed:  # Or else it differs from `key` just as the key before did.
            agreed = cursor.shared
            common = min(key.size, cursor.key_size)
            while agreed < common and cursor.key[agreed] == key.data[agreed]:
                agreed += 1
            if agreed == key.size or (agreed < common and cursor.key[agreed] > key.data[agreed]):
                break
        found = advance(cursor)
    return found


cdef inline int seek(LexiconCursor* cursor, const Lexicon* lexicon, Slice key) except -1 nogil:
    return seek_from(cursor, lexicon, key, guess_block(lexicon, key))
