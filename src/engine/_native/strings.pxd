cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp

from engine._native.buffer cimport Buffer, put, put64

cdef struct Slice:
    const uint8_t* data
    size_t size


cdef struct StringsView:
    const uint64_t* offsets  # One more than there are strings.
    const uint8_t* data
    size_t count


@cython.final
cdef class Strings:
    cdef readonly object offsets
    cdef readonly object data
    cdef StringsView view
    cdef object _pinned


@cython.final
cdef class StringsBuilder:
    cdef Buffer offsets
    cdef Buffer data


cdef inline Slice string_at(const StringsView* strings, size_t row) noexcept nogil:
    cdef uint64_t start = strings.offsets[row]
    return Slice(strings.data + start, strings.offsets[row + 1] - start)


cdef object adopt(Buffer* buffer)


cdef inline Slice utf8_of(object text) except *:
    """The bytes of a `bytes` or a `str`, valid while it lives."""
    cdef Py_ssize_t size = 0
    cdef const char* data
    if type(text) is not str:
        return Slice(<bytes?>text, len(<bytes>text))
    data = PyUnicode_AsUTF8AndSize(text, &size)
    return Slice(<const uint8_t*>data, size)


cdef inline void end_string(StringsBuilder builder) noexcept nogil:
    """Close the string whose bytes were put in `builder.data`."""
    put64(&builder.offsets, builder.data.size)


cdef inline void add_string(StringsBuilder builder, Slice text) noexcept nogil:
    put(&builder.data, text.data, text.size)
    end_string(builder)


cdef inline int compare(Slice left, Slice right) noexcept nogil:
    """Byte order, as `memcmp` gives it."""
    cdef int order = memcmp(left.data, right.data, min(left.size, right.size))
    return order if order else (left.size > right.size) - (left.size < right.size)


cdef inline size_t lower_bound(const StringsView* strings, Slice key) noexcept nogil:
    """The first row of a sorted column that is not before `key`."""
    cdef size_t low = 0, high = strings.count, middle
    while low < high:
        middle = (low + high) // 2
        if compare(string_at(strings, middle), key) < 0:
            low = middle + 1
        else:
            high = middle
    return low
