"""Reading and replacing parts of many documents' content at once."""

from engine._native.buffer cimport put
from engine._native.strings cimport (
    Slice, Strings, StringsBuilder, add_string, string_at
)


def take_parts(Strings contents, Part first, Part last):
    """From each content, the parts `first` to `last` with the breaks between them."""
    cdef StringsBuilder taken = StringsBuilder()
    cdef Slice parts[PARTS]
    cdef size_t row
    with nogil:
        for row in range(contents.view.count):
            split_parts(string_at(&contents.view, row), parts)
            add_string(taken, span_of(parts, first, last))
    return taken.finish()


def with_anchors(Strings contents, Strings anchors):
    """The contents, each with new anchor text."""
    if contents.view.count != anchors.view.count:
        raise ValueError("every content needs its anchors")
    cdef StringsBuilder changed = StringsBuilder()
    cdef Slice parts[PARTS]
    cdef size_t row
    with nogil:
        for row in range(contents.view.count):
            split_parts(string_at(&contents.view, row), parts)
            put(&changed.data, parts[0].data, parts[<int>ANCHORS].data - parts[0].data)
            add_string(changed, string_at(&anchors.view, row))
    return changed.finish()
