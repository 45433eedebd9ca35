"""Roaring sets of a segment's documents by site, language and day, for filters.

Keys are sorted and a site's labels are reversed, so every filter is one range of keys.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping

from pyroaring import BitMap

from engine._native.strings import Strings
from engine.index.content import PART_BREAK
from engine.store.container import Container, ContainerWriter

PAST_EVERY_KEY = b"\xff"


def site_key(host: bytes) -> bytes:
    """Every subdomain's key begins with this one."""
    return b"site " + b".".join(reversed(host.rstrip(b".").split(b"."))) + b"."


def language_key(language: bytes) -> bytes:
    return b"language " + language + b" "


def day_key(day: bytes) -> bytes:
    return b"day " + day


def keys_of(site_language_day: bytes) -> Iterable[bytes]:
    """The sets that a document is in, by the first parts of its content."""
    site, language, day = site_language_day.split(PART_BREAK)
    return site_key(site), language_key(language), day_key(day)


def write_facets(out: ContainerWriter, sets: Mapping[bytes, BitMap]) -> None:
    keys = sorted(sets)
    for members in sets.values():
        members.run_optimize()
    out.add_strings("facet_keys", [Strings.of(keys)])
    out.add_strings("facets", [Strings.of(sets[key].serialize() for key in keys)])


def merge_facets(containers: Iterable[Container]) -> Mapping[bytes, BitMap]:
    """The union of each key's sets."""
    sets: defaultdict[bytes, BitMap] = defaultdict(BitMap)
    for container in containers:
        keys, packed = container.strings("facet_keys"), container.strings("facets")
        for row in range(len(keys)):
            sets[keys[row]] |= BitMap.deserialize(packed[row])
    return sets


def read_facets(container: Container, first: bytes, stop: bytes) -> BitMap:
    """The documents in any set whose key is from `first` up to, and without, `stop`."""
    keys = container.strings("facet_keys")
    members = BitMap()
    for row in range(bisect_left(keys, first), bisect_left(keys, stop)):
        members |= BitMap.deserialize(bytes(container.string("facets", row)))
    return members
