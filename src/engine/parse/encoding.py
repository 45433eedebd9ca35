"""Bytes to UTF-8, as a browser reads them. turbohtml makes every decision."""

import codecs

from turbohtml.detect import detect


def to_utf8(body: bytes, charset: str = "") -> bytes:
    """`body` as valid UTF-8: by its byte-order mark, else `charset`, a meta tag, or a guess."""
    return (
        body.decode(charset or detect(body).codec or "utf-8", "replace")
        .encode()
        .removeprefix(codecs.BOM_UTF8)
    )
