"""The routes."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path

import msgspec
from aiohttp import web
from yarl import URL

from engine.api import Engine
from engine.errors import EngineError, InputError
from engine.serve.page import render_page
from engine.serve.queries import Query, QueryRunner

_Handler = Callable[[web.Request], Awaitable[web.Response]]

_STYLE = (Path(__file__).parent / "static/style.css").read_bytes()
_JSON_HEADERS = {"Content-Type": "application/json", "X-Content-Type-Options": "nosniff"}
_PAGE_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",  # A result's site is not told what was searched for.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
}


def make_app(engine: Engine, *, local: bool) -> web.Application:
    """If `local`, only requests for a loopback name are answered.

    Otherwise any web page could read the index, by pointing its own name at this machine.
    """
    runner = QueryRunner(engine)

    async def page(request: web.Request) -> web.Response:
        query, results, error, status = Query(request.query.get("q", "")), None, "", 200
        documents = 0
        try:
            documents = runner.searcher().documents
            if query.q.strip():
                query = Query.read(request.query)
                results = await runner.run(query)
        except EngineError as fault:
            error, status = str(fault), _status_of(fault)
        body = render_page(documents, query, results, error).encode(errors="replace")
        return web.Response(body=body, status=status, headers=_PAGE_HEADERS)

    async def search(request: web.Request) -> web.Response:
        try:
            results = await runner.run(Query.read(request.query))
            return web.Response(body=results.to_json(), headers=_JSON_HEADERS)
        except EngineError as fault:
            return _json({"error": str(fault)}, _status_of(fault))

    async def health(request: web.Request) -> web.Response:
        try:
            return _json({"documents": runner.searcher().documents})
        except EngineError as fault:
            return _json({"error": str(fault)}, 503)

    async def style(request: web.Request) -> web.Response:
        return web.Response(body=_STYLE, content_type="text/css")

    routes = {"/": page, "/api/search": search, "/healthz": health, "/style.css": style}
    app = web.Application()
    for path, handler in routes.items():
        app.router.add_get(path, _only_local(handler) if local else handler)
    return app


def _only_local(handler: _Handler) -> _Handler:
    async def checked(request: web.Request) -> web.Response:
        if not _is_loopback(request.headers.get("Host", "localhost")):
            return _json({"error": "this server answers only to localhost; see --host"}, 403)
        return await handler(request)

    return checked


@lru_cache(maxsize=16)
def _is_loopback(authority: str) -> bool:
    try:
        host = URL.build(authority=authority).host or ""
        return host == "localhost" or host.endswith(".localhost") or ip_address(host).is_loopback
    except ValueError:
        return False


def _status_of(fault: EngineError) -> int:
    return 400 if isinstance(fault, InputError) else 500


def _json(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, headers=_JSON_HEADERS)
