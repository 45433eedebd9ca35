"""The crawler's memory of URLs: each one's 64-bit hash and its id, in 16 to 24 bytes.

Open addressing with linear probing. The top bits of a hash choose one of many shards, and each
shard grows alone, so growth needs neither a long pause nor a second copy of the table.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr

from engine._native.buffer cimport Buffer, put, release, take_bytes
from engine._native.hashing cimport hash_bytes

cdef enum:
    SHARD_BITS = 8
    SHARDS = 256
    FIRST_CAPACITY = 16
    NEWLINE = 10

cdef packed struct Slot:
    uint64_t hash
    uint32_t id  # Zero marks a free slot.


cdef struct Shard:
    Slot* slots
    size_t capacity
    size_t count


cdef inline Slot* slot_for(const Shard* shard, uint64_t hash) noexcept nogil:
    """The slot that holds `hash`, or the free one where it belongs."""
    cdef size_t at = ((hash & 0xFFFFFFFFULL) * shard.capacity) >> 32
    while shard.slots[at].id and shard.slots[at].hash != hash:
        at = at + 1 if at + 1 < shard.capacity else 0
    return &shard.slots[at]


cdef int grow(Shard* shard) except -1:
    cdef Shard grown = Shard(NULL, shard.capacity * 3 // 2 + FIRST_CAPACITY, shard.count)
    cdef size_t at
    grown.slots = <Slot*>calloc(grown.capacity, sizeof(Slot))
    if grown.slots == NULL:
        raise MemoryError()
    for at in range(shard.capacity):
        if shard.slots[at].id:
            slot_for(&grown, shard.slots[at].hash)[0] = shard.slots[at]
    free(shard.slots)
    shard[0] = grown
    return 0


@cython.final
cdef class UrlTable:
    """Numbers URLs from 1, in the order in which they are first added.

    A call takes a microsecond or two, far less than winning back the GIL, so it keeps it.
    """

    cdef Shard shards[SHARDS]
    cdef uint32_t count
    cdef Buffer unseen

    def __cinit__(self):
        for shard in range(SHARDS):
            grow(&self.shards[shard])

    def __dealloc__(self):
        for shard in range(SHARDS):
            free(self.shards[shard].slots)
        release(&self.unseen)

    def __len__(self):
        return self.count

    def add(self, bytes lines not None):
        """Add one URL a line. Returns the new ones, whose ids follow the old length in order."""
        cdef const uint8_t* at = lines
        cdef const uint8_t* end = at + len(lines)
        cdef const uint8_t* stop
        while at < end:
            stop = <const uint8_t*>memchr(at, NEWLINE, end - at)
            if stop == NULL:
                stop = end
            if stop > at and self.insert(hash_bytes(at, stop - at)):
                put(&self.unseen, at, stop - at)
                put(&self.unseen, b"\n", 1)
            at = stop + 1
        urls = take_bytes(&self.unseen).decode().split("\n")
        urls.pop()  # What follows the last line break.
        return urls

    def find(self, bytes url not None):
        """The URL's id, or 0 if it is unknown."""
        cdef uint64_t hash = hash_bytes(url, len(url))
        return slot_for(&self.shards[hash >> (64 - SHARD_BITS)], hash).id

    cdef bint insert(self, uint64_t hash) except -1:
        cdef Shard* shard = &self.shards[hash >> (64 - SHARD_BITS)]
        if slot_for(shard, hash).id:
            return False
        if 4 * shard.count >= 3 * shard.capacity:
            grow(shard)
        self.count += 1
        shard.count += 1
        slot_for(shard, hash)[0] = Slot(hash, self.count)
        return True
