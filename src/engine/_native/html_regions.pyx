"""Which text is a page's own and which is its navigation, by what the markup says of itself."""

from libc.stdlib cimport calloc

from engine._native.buffer cimport put, reserve
from engine._native.html_elements cimport GENERIC, MAIN, PAGE_EDGE, PERIPHERAL
from engine._native.html_tokens cimport extend_key, first_slot, key_of

cdef enum:
    SLOT_BITS = 8

cdef uint64_t CLASS = key_of("class"), ID = key_of("id"), ROLE = key_of("role")
cdef const uint64_t* MAIN_ROLES = keys_of("main")
cdef const uint64_t* PERIPHERAL_ROLES = keys_of(
    "banner complementary contentinfo dialog menu menubar navigation search"
)
cdef str NAVIGATION = """nav navbar navigation navheader navfooter topnav sidenav subnav mainnav
    main-nav site-nav menu mainmenu main-menu sidebar breadcrumb breadcrumbs pagination
    site-header site-footer"""
cdef const uint64_t* NAVIGATION_NAMES = keys_of(NAVIGATION)
cdef const uint64_t* EDGE_NAMES = keys_of(f"{NAVIGATION} footer header masthead")


cdef Region region_of(const Element* element, const Tag* tag, bint in_article) noexcept nogil:
    """What a block element declares itself to be. An unmarked one is whatever its parent is."""
    cdef bint is_peripheral = element.traits & (PERIPHERAL | (0 if in_article else PAGE_EDGE))
    cdef const Attribute* attribute
    cdef size_t index
    if element.duty == MAIN:
        return CENTRE
    for index in range(tag.attribute_count):
        attribute = &tag.attributes[index]
        if attribute.key == ROLE:
            if has_word(attribute, MAIN_ROLES):
                return CENTRE
            is_peripheral |= has_word(attribute, PERIPHERAL_ROLES)
        elif element.traits & GENERIC and (attribute.key == CLASS or attribute.key == ID):
            is_peripheral |= has_word(attribute, NAVIGATION_NAMES if in_article else EDGE_NAMES)
    return PERIPHERY if is_peripheral else UNMARKED


cdef void split_text(
    const Buffer* text, const Buffer* runs, Buffer* main, Buffer* other
) noexcept nogil:
    """Deal out whole lines. `main` gets the best region that has text; the last run is empty."""
    cdef const Run* run = <const Run*>runs.data
    cdef size_t count = runs.size // sizeof(Run), index
    cdef size_t[3] sizes = [0, 0, 0]
    for index in range(1, count):
        sizes[<int>run[index - 1].region] += run[index].start - run[index - 1].start
    cdef Region best = CENTRE if sizes[<int>CENTRE] else UNMARKED
    if not sizes[<int>best]:
        best = PERIPHERY
    reserve(main, sizes[<int>best])
    reserve(other, text.size - sizes[<int>best])
    for index in range(1, count):
        put(
            main if run[index - 1].region == best else other,
            text.data + run[index - 1].start,
            run[index].start - run[index - 1].start,
        )


cdef bint has_word(const Attribute* attribute, const uint64_t* keys) noexcept nogil:
    """Whether a list of words, such as `class` or `rel`, has one of those from `keys_of`."""
    cdef uint64_t key = 0
    cdef size_t at
    if attribute == NULL:
        return False
    for at in range(attribute.source.size):
        if attribute.source.data[at] > c" " and attribute.source.data[at] != c",":
            key = extend_key(key, attribute.source.data[at])
        elif slot_for(keys, key)[0]:
            return True
        else:
            key = 0
    return slot_for(keys, key)[0] != 0


cdef const uint64_t* keys_of(str words) except NULL:
    """A hash set of a few `words`, in memory that is never freed."""
    cdef uint64_t* keys = <uint64_t*>calloc(1 << SLOT_BITS, sizeof(uint64_t))
    if keys == NULL:
        raise MemoryError()
    for word in words.encode().split():
        slot_for(keys, key_of(word))[0] = key_of(word)
    return keys


cdef inline uint64_t* slot_for(const uint64_t* keys, uint64_t key) noexcept nogil:
    """Where `key` is, or the empty slot where it belongs."""
    cdef size_t slot = first_slot(key, SLOT_BITS)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) % (1 << SLOT_BITS)
    return <uint64_t*>&keys[slot]
