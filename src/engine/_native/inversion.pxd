"""A run is the inverse of some consecutive documents: for each term, a stream of 32-bit values.

    NEW_DOCUMENT | document, position, position, ..., NEW_DOCUMENT | document, position, ...

A term's key is its word and then its field's number, so a word's fields sort side by side.
"""

cdef enum:
    POSITION_MASK = 0x7FFFFFFF  # The bit above is NEW_DOCUMENT.
