"""What a response says of itself, in its headers and its markup."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from engine.store.warc import Capture
from engine.urls import normalise

AGENT = "engine"  # Directives for another named crawler do not apply.
MAX_DECLARATIONS = 1000  # Of URLs: later feeds, refreshes and header links are ignored.

_REFRESH = re.compile(
    r"""(?isx) \s*+ (?=[\d.]) (?P<seconds>\d*+) [\d.]*+ (?=[\s;,]) \s*+ [;,]?+ \s*+
        (?: url \s*+ = \s*+ )?+ (?: "(?P<a>[^"]*) | '(?P<b>[^']*) | (?P<c>.+) )"""
)
_HEADER_LINK = re.compile(r'<([^<>]*+)>((?:[^<,"]|"[^"]*+")*+)')
_RELATION = re.compile(r'(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]+))')
_FEED_TYPE = re.compile(r"(?i)application/(?:rss|atom)\+xml")
_PAGE_RELATIONS = {"alternate", "first", "last", "next", "prev", "previous", "up"}
_ADDRESSEE = re.compile(r"\s*(?!max-|unavailable_after)([a-z][\w-]*)\s*:")
_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3})(?![A-Za-z])")


@dataclass(slots=True)
class Declarations:
    """URLs are normal. Where a header and the markup disagree, the header is taken."""

    base: str
    canonical: str = ""
    language: str = ""
    redirect: str = ""  # Where an immediate refresh leads.
    links: list[str] = field(default_factory=list)
    feeds: list[str] = field(default_factory=list)
    directives: set[str] = field(default_factory=set)  # For robots, such as "noindex".


def declarations_of(capture: Capture, in_markup: list[tuple[str, str]]) -> Declarations:
    """Combine the headers of `capture` with the extractor's declarations."""
    written_base = next((value for kind, value in in_markup if kind == "base"), "")
    base = (written_base and normalise(written_base, capture.url)) or capture.url
    found = Declarations(base)
    _note(found, _in_headers(capture), capture.url, capture.url)
    _note(found, in_markup, base, capture.url)
    if "none" in found.directives:
        found.directives |= {"noindex", "nofollow"}
    if "max-snippet:0" in found.directives:
        found.directives.add("nosnippet")
    found.language = found.language or _primary_subtag(capture.header("content-language"))
    return found


def _note(found: Declarations, pairs: Iterable[tuple[str, str]], base: str, url: str) -> None:
    for index, (kind, value) in enumerate(pairs):
        if kind == "language":
            found.language = found.language or _primary_subtag(value)
        elif kind == "robots":
            found.directives.update(re.split(r"[\s,;]+", value.lower().replace(": ", ":")))
        elif index >= MAX_DECLARATIONS:
            continue
        elif kind == "canonical":
            found.canonical = found.canonical or normalise(value, base) or ""
        elif kind in ("feed", "link") and (target := normalise(value, base)):
            (found.feeds if kind == "feed" else found.links).append(target)
        elif kind in ("refresh", "noscript") and (refresh := _REFRESH.match(value)):
            target = normalise(refresh["a"] or refresh["b"] or refresh["c"] or "", base)
            if target and target != url:
                found.links.append(target)
                if kind == "refresh" and not refresh["seconds"].strip("0"):
                    found.redirect = found.redirect or target


def _in_headers(capture: Capture) -> Iterator[tuple[str, str]]:
    for name, value in capture.headers:
        match name.lower():
            case "refresh":
                yield "refresh", value
            case "link":
                yield from _header_links(value)
            case "x-robots-tag":
                applies = True
                for directive in value.lower().split(","):
                    if addressee := _ADDRESSEE.match(directive):
                        applies = addressee[1] in (AGENT, "robots")
                        directive = directive[addressee.end() :]
                    if applies:
                        yield "robots", directive


def _header_links(header: str) -> Iterator[tuple[str, str]]:
    for reference, parameters in _HEADER_LINK.findall(header):
        written = _RELATION.search(parameters)
        relations = set((written[1] or written[2] or "").lower().split()) if written else set()
        if "canonical" in relations:
            yield "canonical", reference
        elif "alternate" in relations and _FEED_TYPE.search(parameters):
            yield "feed", reference
        elif relations & _PAGE_RELATIONS and "nofollow" not in relations:
            yield "link", reference


def _primary_subtag(tag: str) -> str:
    return subtag[1].lower() if (subtag := _LANGUAGE.match(tag)) else ""
