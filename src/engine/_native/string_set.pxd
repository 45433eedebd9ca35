"""A set of byte strings that numbers them in order of arrival. A zeroed set is empty and ready."""

from libc.stdint cimport uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp

from engine._native.buffer cimport Buffer, put, release, reserve
from engine._native.hashing cimport hash_bytes
from engine._native.strings cimport Slice

cdef struct Member:
    uint32_t start
    uint32_t size
    uint32_t hash


cdef struct StringSet:
    Buffer text
    Buffer members
    uint32_t* slots  # A member's number plus one, or zero. At most half are in use.
    size_t slot_count
    uint32_t count
    bint failed  # Memory ran out, and the numbers given since then mean nothing.


cdef inline Slice member(const StringSet* strings, uint32_t number) noexcept nogil:
    cdef const Member* found = <const Member*>strings.members.data + number
    return Slice(strings.text.data + found.start, found.size)


cdef inline size_t slot_of(const StringSet* strings, Slice text, uint32_t hash) noexcept nogil:
    """The slot that holds `text`, or the empty one where it belongs."""
    cdef size_t slot = hash & (strings.slot_count - 1)
    cdef const Member* other
    while strings.slots[slot]:
        other = <const Member*>strings.members.data + strings.slots[slot] - 1
        if other.hash == hash and other.size == text.size:
            if not text.size or memcmp(strings.text.data + other.start, text.data, text.size) == 0:
                break
        slot = (slot + 1) & (strings.slot_count - 1)
    return slot


cdef inline bint grow_set(StringSet* strings) noexcept nogil:
    cdef uint32_t number, hash
    free(strings.slots)
    strings.slot_count = max(<size_t>256, 4 * strings.slot_count)
    strings.slots = <uint32_t*>calloc(strings.slot_count, sizeof(uint32_t))
    if strings.slots == NULL or not reserve(&strings.text, 8 * strings.slot_count):
        return False
    reserve(&strings.members, strings.slot_count // 4 * sizeof(Member))
    for number in range(strings.count):
        hash = (<const Member*>strings.members.data)[number].hash
        strings.slots[slot_of(strings, member(strings, number), hash)] = number + 1
    return True


cdef inline uint32_t add_member(StringSet* strings, Slice text) noexcept nogil:
    """The number of `text`, which is the set's former `count` if it is new."""
    if strings.failed or (2 * strings.count >= strings.slot_count and not grow_set(strings)):
        strings.failed = True
        return 0
    cdef Member added = Member(strings.text.size, text.size, hash_bytes(text.data, text.size))
    cdef size_t slot = slot_of(strings, text, added.hash)
    if not strings.slots[slot]:
        put(&strings.text, text.data, text.size)
        put(&strings.members, &added, sizeof(Member))
        strings.failed = strings.text.failed or strings.members.failed
        strings.count += 1
        strings.slots[slot] = strings.count
    return strings.slots[slot] - 1


cdef inline int find_member(const StringSet* strings, Slice text) noexcept nogil:
    """The number of `text` in a set that is not empty, or -1."""
    return <int>strings.slots[slot_of(strings, text, hash_bytes(text.data, text.size))] - 1


cdef inline void release_set(StringSet* strings) noexcept nogil:
    release(&strings.text)
    release(&strings.members)
    free(strings.slots)
