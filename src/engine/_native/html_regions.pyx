"""Which text is a page's own and which is its navigation, by what the markup says of itself."""

from engine._native.buffer cimport put, put64, raise_if_failed
from engine._native.html_elements cimport GENERIC, MAIN, PAGE_EDGE, PERIPHERAL
from engine._native.html_tokens cimport extend_key, is_space, key_of

cdef uint64_t CLASS = key_of("class"), ID = key_of("id"), ROLE = key_of("role")
cdef const uint64_t* MAIN_ROLES = keys_of("main")
cdef const uint64_t* PERIPHERAL_ROLES = keys_of(
    "banner complementary contentinfo dialog menu menubar navigation search"
)
cdef const uint64_t* PERIPHERAL_NAMES = keys_of(
    """nav navbar navigation navheader navfooter topnav sidenav subnav mainnav main-nav site-nav
    menu mainmenu main-menu sidebar breadcrumb breadcrumbs pagination site-header site-footer"""
)
cdef const uint64_t* EDGE_NAMES = keys_of("footer header masthead")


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
            is_peripheral |= has_word(attribute, PERIPHERAL_NAMES)
            is_peripheral |= not in_article and has_word(attribute, EDGE_NAMES)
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
    for index in range(1, count):
        put(
            main if run[index - 1].region == best else other,
            text.data + run[index - 1].start,
            run[index].start - run[index - 1].start,
        )


cdef bint has_word(const Attribute* attribute, const uint64_t* keys) noexcept nogil:
    """Whether a list of words, such as `class` or `rel`, has one of those from `keys_of`."""
    cdef uint64_t key = 0
    cdef size_t at, index
    if attribute == NULL:
        return False
    for at in range(attribute.source.size + 1):
        if at < attribute.source.size and not is_space(attribute.source.data[at]):
            if attribute.source.data[at] != c",":
                key = extend_key(key, attribute.source.data[at])
                continue
        index = 0
        while keys[index] and keys[index] != key:
            index += 1
        if keys[index]:
            return True
        key = 0
    return False


cdef const uint64_t* keys_of(str words) except NULL:
    """The keys of `words` and then a zero, in memory that is never freed."""
    cdef Buffer keys = Buffer(NULL, 0, 0, False)
    for word in words.encode().split():
        put64(&keys, key_of(word))
    put64(&keys, 0)
    raise_if_failed(&keys)
    return <const uint64_t*>keys.data
