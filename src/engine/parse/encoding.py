"""Bytes to UTF-8, as a browser reads them. Every decision is turbohtml's."""

import codecs

import turbohtml
from turbohtml.detect import detect

from engine._native.utf8 import is_utf8

_SNIFFED_BYTES = 64 * 1024  # turbohtml builds a tree of these, at ten times the cost of our pass.


def to_utf8(body: bytes, charset: str = "") -> bytes:
    """`body` as valid UTF-8, read by its byte-order mark, `charset`, a meta tag, or a guess."""
    encoding = _encoding_of(body, charset)
    if encoding != "UTF-8" or not is_utf8(body):
        body = body.decode(f"whatwg-{encoding}").encode()
    return body.removeprefix(codecs.BOM_UTF8)


def _encoding_of(body: bytes, charset: str) -> str | None:
    """What `turbohtml.parse` would choose, from no more of `body` than can affect its choice."""
    if charset:
        try:
            return turbohtml.parse(body[: len(codecs.BOM_UTF8)], encoding=charset).encoding
        except LookupError:
            pass  # Browsers ignore a label that names no encoding.
    if (match := detect(body)).confidence == 1 and not match.bom:
        return match.encoding
    return turbohtml.parse(body[:_SNIFFED_BYTES], detect_encoding=True).encoding
