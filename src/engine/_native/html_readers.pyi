from collections.abc import Iterable

from engine._native.html_extract import Extractor

MAX_DEPTH: int

def read_html(markup: bytes, extractor: Extractor, *, xml: bool = False) -> None: ...
def read_text(text: bytes, extractor: Extractor) -> None: ...
def read_events(
    events: Iterable[tuple[str, str, list[tuple[str, str]]]], extractor: Extractor
) -> None: ...
