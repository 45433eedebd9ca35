"""Sorting, merging and matching columns of strings, in byte order."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from engine._native.arena cimport Arena, allocate, close_arena
from engine._native.strings cimport Slice, Strings, StringsView, compare, lower_bound, string_at

cdef struct Key:
    uint64_t leading
    uint32_t row


cdef struct Head:  # The next string of one column in a merge.
    uint64_t leading
    Slice text
    uint32_t source
    const StringsView* strings
    const uint32_t* row
    const uint32_t* end


cdef void merge_sort(const StringsView* strings, Key* keys, Key* spare, size_t size) noexcept nogil:
    """Sort into `keys`. Both arrays hold the same entries on entry."""
    if size < 2:
        return
    cdef Key* left = spare
    cdef Key* middle = spare + size // 2
    cdef Key* right = middle
    cdef size_t at
    cdef bint from_right
    merge_sort(strings, left, keys, size // 2)
    merge_sort(strings, right, keys + size // 2, size - size // 2)
    for at in range(size):
        if left == middle or right == spare + size:
            from_right = left == middle
        elif left.leading != right.leading:
            from_right = right.leading < left.leading
        else:
            from_right = compare(string_at(strings, right.row), string_at(strings, left.row)) < 0
        keys[at] = (right if from_right else left)[0]
        right += from_right
        left += not from_right


cdef int sort_rows(const StringsView* strings, uint32_t* rows) except -1 nogil:
    """Write the row numbers in the order of their strings. Equal strings keep their order."""
    cdef Arena arena = Arena(NULL, NULL, NULL)
    cdef size_t count = strings.count, row
    cdef Key* keys = <Key*>allocate(&arena, 2 * count * sizeof(Key))
    for row in range(count):
        keys[row] = keys[count + row] = Key(leading_bytes(string_at(strings, row)), row)
    merge_sort(strings, keys, keys + count, count)
    for row in range(count):
        rows[row] = keys[row].row
    close_arena(&arena)
    return 0


def sorted_rows(Strings strings):
    """The 32-bit row numbers in the order of their strings. Equal strings keep their order."""
    rows = bytearray(4 * strings.view.count)
    cdef uint32_t* out = <uint32_t*><char*>rows
    with nogil:
        sort_rows(&strings.view, out)
    return memoryview(rows).cast("I")


cdef inline bint precedes(const Head* left, const Head* right) noexcept nogil:
    if left.leading != right.leading:
        return left.leading < right.leading
    cdef int order = compare(left.text, right.text)
    return order < 0 if order else left.source < right.source


cdef inline void read_head(Head* head) noexcept nogil:
    head.text = string_at(head.strings, head.row[0])
    head.leading = leading_bytes(head.text)


cdef inline void sift_down(Head** heap, size_t size, size_t at) noexcept nogil:
    cdef size_t child = 2 * at + 1
    while child < size:
        child += child + 1 < size and precedes(heap[child + 1], heap[child])
        if not precedes(heap[child], heap[at]):
            break
        heap[at], heap[child] = heap[child], heap[at]
        at = child
        child = 2 * at + 1


def merge_rows(list columns, list chosen):
    """Merge columns. `chosen[source]` are 32-bit rows of `columns[source]`, in string order.

    Returns the source and the row of every chosen string in order, equal strings by source, and
    a flag on the last of each run of equal strings.
    """
    cdef Arena arena = Arena(NULL, NULL, NULL)
    cdef size_t total = sum(map(len, chosen)), size = 0, source, at
    sources, rows, flags = bytearray(4 * total), bytearray(4 * total), bytearray(total)
    cdef uint32_t* source_out = <uint32_t*><char*>sources
    cdef uint32_t* row_out = <uint32_t*><char*>rows
    cdef uint8_t* last_out = <uint8_t*><char*>flags
    cdef const uint32_t[::1] picked
    cdef Head** heap
    cdef Head* head
    cdef Slice text
    try:
        heap = <Head**>allocate(&arena, len(columns) * sizeof(Head*))
        for source in range(len(columns)):
            picked = chosen[source]
            if picked.shape[0]:
                head = heap[size] = <Head*>allocate(&arena, sizeof(Head))
                head.source = source
                head.strings = &(<Strings?>columns[source]).view
                head.row = &picked[0]
                head.end = head.row + picked.shape[0]
                read_head(head)
                size += 1
        with nogil:
            for at in reversed(range(size // 2)):
                sift_down(heap, size, at)
            for at in range(total):
                head = heap[0]
                source_out[at] = head.source
                row_out[at] = head.row[0]
                text = head.text
                head.row += 1
                if head.row == head.end:
                    size -= 1
                    heap[0] = heap[size]
                else:
                    read_head(head)
                sift_down(heap, size, 0)
                last_out[at] = size == 0 or compare(heap[0].text, text) != 0
    finally:
        close_arena(&arena)
    return memoryview(sources).cast("I"), memoryview(rows).cast("I"), memoryview(flags).cast("?")


def find_rows(Strings column, Strings keys):
    """The 32-bit rows of a sorted column that hold one of the keys."""
    rows = bytearray(4 * keys.view.count)
    cdef uint32_t* out = <uint32_t*><char*>rows
    cdef size_t found = 0, at, row
    cdef Slice key
    with nogil:
        for at in range(keys.view.count):
            key = string_at(&keys.view, at)
            row = lower_bound(&column.view, key)
            if row < column.view.count and compare(string_at(&column.view, row), key) == 0:
                out[found] = row
                found += 1
    return memoryview(rows).cast("I")[:found]
