"""What a capture can mean."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Page:
    """A document. Text is valid UTF-8 with one space between words and one newline between
    blocks, and holds no other control character.
    """

    title: bytes = b""
    headings: bytes = b""  # They also stay where they stand in `main` or `other`.
    main: bytes = b""
    other: bytes = b""  # Navigation and the like. With `main`, every visible word once.
    alt: bytes = b""
    #: A line per distinct target and anchor: URL, `f` (follow) or `n`, anchor, words around it,
    #: with tabs between.
    links: bytes = b""
    language: str = ""  # The declared primary subtag, in lower case.
    canonical: str = ""  # A normal URL, and only a hint.
    noindex: bool = False
    nosnippet: bool = False
    needs_script: bool = False  # It has scripts and next to no text.


@dataclass(frozen=True, slots=True)
class Outlinks:
    """What the crawler needs from a document. URLs are normal and distinct, in page order."""

    targets: list[str] = field(default_factory=list)  # Only those that may be followed.
    feeds: list[str] = field(default_factory=list)
    canonical: str = ""
    noindex: bool = False
    needs_script: bool = False
    malformed: int = 0  # Distinct web links that are not valid URLs, or are too long.


@dataclass(frozen=True, slots=True)
class Redirect:
    """A 3xx with a Location, or an immediate refresh to another URL."""

    target: str
    permanent: bool


@dataclass(frozen=True, slots=True)
class Gone:
    """The page no longer exists, and must leave the index."""

    reason: str


@dataclass(frozen=True, slots=True)
class Unusable:
    """The capture holds no page, and says nothing about an earlier copy."""

    reason: str
