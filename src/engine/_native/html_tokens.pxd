from libc.stdint cimport uint8_t, uint64_t

from engine._native.buffer cimport Buffer
from engine._native.html_escapes cimport IN_ATTRIBUTE, REFERENCES, REPLACE_NULL, unescape
from engine._native.strings cimport Slice

cdef enum Content:  # How the text after a start tag is read.
    DATA
    RCDATA
    RAWTEXT
    SCRIPT_DATA
    PLAINTEXT
    CDATA


cdef struct Attribute:
    uint64_t key
    Slice name
    Slice source  # Of the value: see `value_of`.


cdef struct Tag:
    uint64_t key
    Slice name
    const Attribute* attributes  # In source order, repeated names included.
    size_t attribute_count
    bint self_closing


cdef class Sink:
    cdef bint allows_cdata  # As in SVG, MathML and XML.
    cdef bint stopped
    cdef Buffer attributes

    cdef Content start(self, const Tag* tag) noexcept nogil
    cdef void end(self, const Tag* tag) noexcept nogil
    cdef void text(self, Slice source, int rules) noexcept nogil
    cdef void comment(self, Slice source) noexcept nogil
    cdef void doctype(self, Slice source) noexcept nogil


cdef void tokenize(Sink sink, Slice markup, Content content, Slice last_start) noexcept nogil


cdef inline uint8_t lower(uint8_t byte) noexcept nogil:
    return byte | (<uint8_t>(byte - c"A") < 26) << 5


cdef inline uint64_t extend_key(uint64_t key, uint8_t byte) noexcept nogil:
    """Names are compared by key, which ignores case and is exact up to eight bytes.

    The key of such a name is its bytes, as `load64` reads them, moved to the top of the word.
    """
    return key >> 8 ^ (key & 0xFF) * 0xD6E8FEB86659FD93ULL ^ <uint64_t>lower(byte) << 56


cdef inline uint64_t key_of(const char* name) noexcept nogil:
    cdef uint64_t key = 0
    while name[0]:
        key = extend_key(key, name[0])
        name += 1
    return key


cdef inline size_t first_slot(uint64_t key, int bits) noexcept nogil:
    """Where to start looking for `key` in a table of `1 << bits` slots."""
    return (key * 0x9E3779B97F4A7C15ULL) >> (64 - bits)


cdef inline const Attribute* find_attribute(const Tag* tag, uint64_t key) noexcept nogil:
    """The first attribute of that name, which is the one that counts, or NULL."""
    cdef size_t index
    for index in range(tag.attribute_count):
        if tag.attributes[index].key == key:
            return &tag.attributes[index]
    return NULL


cdef inline Slice value_of(const Attribute* attribute, Buffer* scratch) noexcept nogil:
    """The value, empty for NULL. It is good until `scratch` is used again."""
    if attribute == NULL:
        return Slice(<const uint8_t*><const char*>"", 0)
    return unescape(attribute.source, REFERENCES | IN_ATTRIBUTE | REPLACE_NULL, scratch)
