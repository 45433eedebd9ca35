"""What a page says once numbers and echoes of its own URL are left out.

Generated pages differ in just those, so this tells an apology or an empty calendar from content.
"""

import re
from urllib.parse import unquote_plus
from zlib import crc32

from engine.crawl.messages import Decoy
from engine.parse.page import Page

_WORD = re.compile(r"[^\W_]+")
_SKETCH_BLOCKS = 1000
_ECHOES = 8  # How often an error page may repeat its URL.
_SIZE_SLACK = 256  # Bytes, for tokens and time stamps.


def sketch(page: Page, url: str) -> list[int]:
    """A hash of each distinct block of the page's main text."""
    echo = _url_words(url)
    hashes = set()
    for block in [page.title, *page.main.split(b"\n", _SKETCH_BLOCKS)]:
        words = _WORD.findall(block.decode().lower())
        own = [word for word in words if word not in echo and not word.isdigit()]
        hashes.add(crc32(" ".join(own).encode()))
    return list(hashes)


def decoy_of(page: Page, url: str, size: int) -> Decoy | None:
    """How to recognise the page that a URL that cannot exist gave; None if it has no words."""
    words = _page_words(page)
    return Decoy(url, size, words) if words - _url_words(url) and not page.needs_script else None


def might_be(decoy: Decoy, url: str, size: int) -> bool:
    """A test that needs no parsing. Sites often show their front page for unknown URLs."""
    front_pages = (decoy.url.rpartition("/")[0], "/".join(url.split("/")[:3]))
    if re.sub(r"/(?:index\.\w+)?$", "", url) in front_pages:
        return False
    return abs(size - decoy.size) <= _ECHOES * max(len(url), len(decoy.url)) + _SIZE_SLACK


def is_same(decoy: Decoy, page: Page, url: str) -> bool:
    """Whether a page has the decoy's words and no others. One word of its own makes it real."""
    words = _page_words(page)
    return words - _url_words(url) <= decoy.words and decoy.words - _url_words(decoy.url) <= words


def _page_words(page: Page) -> frozenset[str]:
    text = b"\n".join((page.title, page.main, page.alt)).decode().lower()
    return frozenset(word for word in _WORD.findall(text) if not word.isdigit())


def _url_words(url: str) -> set[str]:
    return set(_WORD.findall(f"{url} {unquote_plus(url)}".lower()))
