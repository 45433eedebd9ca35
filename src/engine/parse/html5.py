"""The reference reader: html5-parser's full tree, fed to the same extractor."""

from collections.abc import Iterator
from typing import Any

from engine._native.html_extract import Extractor
from engine._native.html_readers import read_events
from engine.errors import EngineError


def read_tree(markup: bytes, extractor: Extractor, *, xml: bool = False) -> None:
    """As `read_html`, through a tree. Its time is not linear on every input."""
    require_html5_parser()
    from html5_parser import parse

    root = parse(markup.decode(), maybe_xhtml=xml, sanitize_names=False, keep_doctype=False)
    read_events(_events(root), extractor)


def require_html5_parser() -> None:
    """Raise EngineError unless html5-parser can be imported."""
    try:
        import html5_parser  # noqa: F401
    except (ImportError, RuntimeError) as error:  # The latter if lxml has another libxml2.
        cause = "is not installed" if isinstance(error, ModuleNotFoundError) else "does not load"
        raise EngineError(
            f"html5-parser {cause}; use --parser native, or run "
            "pip install --force-reinstall --no-binary lxml lxml html5-parser"
        ) from error


def _events(root: Any) -> Iterator[tuple[str, str, list[tuple[str, str]]]]:  # noqa: ANN401
    from lxml.etree import iterwalk

    for kind, node in iterwalk(root, events=("start", "end", "comment", "pi")):
        if kind in ("start", "end"):
            yield kind, _local(node.tag), [(_local(k), v) for k, v in node.items()]
        if text := node.text if kind == "start" else node.tail:
            yield "text", text, []


def _local(name: str) -> str:
    return name.rpartition("}")[2]
