"""The search page."""

from collections.abc import Iterator
from urllib.parse import urlencode

import jinja2

from engine.search.results import Hit, Results
from engine.serve.queries import Query

_TEMPLATE = jinja2.Environment(
    loader=jinja2.PackageLoader("engine.serve"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
).get_template("search.html")


def render_page(documents: int, query: Query, results: Results | None, error: str = "") -> str:
    """The page, with the results if there has been a search."""
    earlier = later = ""
    if results is not None and query.offset:
        earlier = _link(query, max(0, query.offset - query.limit))
    if results and len(results) == query.limit:
        is_last = results.total_is_exact and results.total <= query.offset + query.limit
        later = "" if is_last else _link(query, query.offset + query.limit)
    return _TEMPLATE.render(
        documents=documents,
        query=query,
        results=results,
        error=error,
        earlier=earlier,
        later=later,
        pieces=_pieces,
    )


def _link(query: Query, offset: int) -> str:
    usual = Query("")
    values = {name: getattr(query, name) for name in ("q", "limit", "match", "ranking")}
    changed = {name: value for name, value in values.items() if value != getattr(usual, name)}
    return "?" + urlencode(changed | {"offset": offset})


def _pieces(hit: Hit) -> Iterator[tuple[str, str]]:
    """The snippet as pairs: some plain text, and the highlight after it."""
    done = 0
    for start, end in hit.highlights:
        yield hit.snippet[done:start], hit.snippet[start:end]
        done = end
    yield hit.snippet[done:], ""
