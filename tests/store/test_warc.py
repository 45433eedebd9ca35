from dataclasses import replace
from uuid import UUID

import pytest

from engine.store.warc import Capture, Records, Removal, from_warc, id_of, to_warc

PAGE = Capture(
    "https://example.org/a?b",
    1_700_000_000.25,
    200,
    (("Content-Type", "text/html"), ("X-Empty", ""), ("X-Raw", "caf\udce9: é")),
    b"\r\n\r\nWARC/1.1\r\n\x00\xff",
    "2a00::1",
)


@pytest.mark.parametrize(
    "entry",
    [
        PAGE,
        replace(PAGE, status=799, headers=(), body=b"", address="", fetched_at=0),
        replace(PAGE, imported=True, role="soft-404"),
        Records(1.5, b'{"id": "a"}\n'),
        Removal(2.0, ("a\nb", "é")),
    ],
)
def test_an_entry_comes_back_as_it_was_written(entry):
    assert from_warc(to_warc(entry)) == entry


def test_no_secret_is_stored():
    names = ["Set-Cookie", "set-cookie2", "COOKIE", "Authorization", "Proxy-Authorization"]
    assert b"hunter2" not in to_warc(
        replace(PAGE, headers=tuple((one, "hunter2") for one in names))
    )


def test_headers_describe_the_body_as_it_is_stored():
    headers = (("Content-Encoding", "gzip"), ("Content-Length", "1"), ("Transfer-Encoding", "x"))
    assert from_warc(to_warc(replace(PAGE, headers=headers))).headers == ()


@pytest.mark.parametrize("line_break", ["\r\n", "\n", "\r", "\r\n\r\n"])
def test_a_server_cannot_write_fields_of_its_own(line_break):
    stored = from_warc(to_warc(replace(PAGE, headers=(("A", f"b{line_break}Location: c"),))))
    assert (stored.headers, stored.body) == ((("A", "b Location: c"),), PAGE.body)


def test_each_record_has_its_own_uuid():
    texts = {to_warc(PAGE).partition(b"<urn:uuid:")[2][:36].decode() for _ in range(50)}
    assert len(texts) == 50
    assert {UUID(text).version for text in texts} == {4}


def test_a_files_id_is_its_path():
    assert id_of("file:///caf%C3%A9/a%20b.html") == "café/a b.html"
    assert id_of("https://example.org/a%20b") == "https://example.org/a%20b"
