from engine._native.buffer cimport Buffer
from engine._native.strings cimport Slice

cdef enum:  # What `unescape` does besides turning CR and CRLF into LF.
    REFERENCES = 1  # Decode character references,
    IN_ATTRIBUTE = 2  # except where `&copy=1` is likelier to be part of a URL.
    REPLACE_NULL = 4


cdef Slice unescape(Slice source, int rules, Buffer* scratch) noexcept nogil
