"""Captures for the tests of what a page means."""

from engine.parse.page import interpret
from engine.store.warc import Capture

URL = "http://site.test/docs/page.html"


def capture(body, url=URL, status=200, role="page", **headers):
    headers = {"content_type": "text/html; charset=utf-8"} | headers
    pairs = tuple((name.replace("_", "-").title(), value) for name, value in headers.items())
    return Capture(
        url, 0, status, pairs, body.encode() if isinstance(body, str) else body, role=role
    )


def read(body, parser="native", **options):
    return interpret(capture(body, **options), parser)


def link_rows(page):
    return [tuple(line.split("\t")) for line in page.links.decode().split("\n")[:-1]]
