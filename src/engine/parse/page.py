"""The one place that says what a capture means, for the crawler and the indexer alike."""

from typing import Literal

import turbohtml

from engine.parse.media import kind_of
from engine.parse.outcomes import Gone, Outlinks, Page, Redirect, Unusable
from engine.store.warc import Capture
from engine.urls import normalise

__all__ = ["Gone", "Outlinks", "Page", "Redirect", "Unusable", "interpret", "outlinks"]

Parser = Literal["native", "html5"]


def interpret(capture: Capture, parser: Parser = "native") -> Page | Redirect | Gone | Unusable:
    """Everything that the indexer needs from a capture."""
    if capture.status in (404, 410) or capture.role == "soft-404":
        return Gone(f"HTTP {capture.status}")
    location = capture.header("location")
    if 300 <= capture.status < 400 and location and (target := normalise(location, capture.url)):
        return Redirect(target, capture.status in (301, 308))
    kind = kind_of(capture.header("content-type"), capture.url)
    if capture.status != 200 or capture.role != "page" or kind is None:
        return Unusable(f"HTTP {capture.status}")
    tree = turbohtml.parse(capture.body)

    def text(selector: str) -> bytes:
        return " ".join(" ".join(node.text for node in tree.select(selector)).split()).encode()

    links = {
        f"{url}\tf\t{' '.join(link.text.split())}\t\n": None
        for link in tree.select("a[href]")
        if (url := normalise(str(link.attrs["href"]), capture.url))
    }
    return Page(title=text("title"), main=text("body"), links="".join(links).encode())


def outlinks(capture: Capture, parser: Parser = "native") -> Outlinks | Redirect | Gone | Unusable:
    """What the crawler needs from a capture."""
    page = interpret(capture, parser)
    if not isinstance(page, Page):
        return page
    return Outlinks(list({line.split(b"\t")[0].decode(): None for line in page.links.splitlines()}))
