"""The links that native code leaves to the URL parser: all but plain relative paths."""

import re
from functools import lru_cache

from engine.urls import normalise

_LONGEST_CACHED = 1024
_OTHER_SCHEME = re.compile(r"(?i)(?!https?:)[a-z][a-z0-9+.-]*:")

_cached_normalise = lru_cache(maxsize=8192)(normalise)


class Resolver:
    """Resolves one page's references, through a cache that all pages share."""

    def __init__(self, base: str) -> None:
        self._base = base
        self._folder = base.partition("?")[0].rpartition("/")[0] + "/"
        self.malformed = 0  # Web links that have no normal form.

    def resolve(self, reference: str) -> str | None:
        """`normalise(reference, base)`, cached by as little of the base as decides it."""
        if reference.startswith(("https://", "http://")):
            base = None
        elif _OTHER_SCHEME.match(reference):
            return None
        elif reference.startswith("?") or ":" in reference:  # `http:?page=2` keeps the path too.
            base = self._base
        else:
            base = self._folder
        is_short = len(reference) + len(self._base) <= _LONGEST_CACHED
        url = (_cached_normalise if is_short else normalise)(reference, base)
        self.malformed += url is None
        return url
