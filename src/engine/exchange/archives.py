"""WARC files from any writer, as entries of the page log."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from engine.errors import InputError
from engine.exchange.records import gather, to_line
from engine.exchange.tally import ImportTally
from engine.parse.media import kind_of
from engine.parse.page import MAX_BODY_BYTES
from engine.store.warc import FILE_SCHEME, Capture, Entry
from engine.urls import normalise

_KINDS = WarcRecordType.response | WarcRecordType.resource | WarcRecordType.conversion
_OWN_RECORDS = "urn:engine:records"


def read_archive(path: Path, newest: dict[str, float], tally: ImportTally) -> Iterator[Entry]:
    """Its pages and redirects. `newest` holds each URL's latest capture so far, which wins."""
    with path.open("rb") as file:
        try:
            for record in ArchiveIterator(file, _KINDS, parse_http=False, quirks_mode=True):
                target = (record.headers.get("WARC-Target-URI") or "").strip("<>")
                try:
                    if target == _OWN_RECORDS:
                        lines = record.reader.read().splitlines()
                        yield from gather(to_line(msgspec.json.decode(line)) for line in lines)
                        continue
                    capture = _capture(record, target)
                except InputError as error:
                    tally.skipped[str(error)] += 1
                    continue
                except (OSError, ValueError) as error:
                    tally.problem(f"{path}, the record for {target}: {error}")
                    continue
                if capture.fetched_at < newest.get(capture.url, capture.fetched_at):
                    tally.skipped["an older capture"] += 1
                else:
                    newest[capture.url] = capture.fetched_at
                    yield capture
        except (OSError, ValueError) as error:
            tally.problem(f"{path} is not a whole WARC file: {error}")


def _capture(record: WarcRecord, target: str) -> Capture:
    """InputError gives the reason to skip it."""
    url = normalise(target, FILE_SCHEME if record.headers.get("Engine-Imported") else None)
    if url is None:
        raise InputError("not a web address")
    status = 200
    headers: tuple[tuple[str, str], ...] = (
        ("Content-Type", record.headers.get("Content-Type") or ""),
    )
    if record.is_http:
        record.parse_http(auto_decode="all", quirks_mode=True, strict_mode=False)
        status, headers = record.http_headers.status_code or 0, record.http_headers.to_tuples()
    content_type = next((value for name, value in headers if name.lower() == "content-type"), "")
    if status not in (200, 203) and not 300 <= status < 400:
        raise InputError(f"HTTP {status}")
    if status < 300 and not kind_of(content_type, url):
        raise InputError("not a page")
    body = record.reader.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        raise InputError(f"larger than {MAX_BODY_BYTES >> 20} MB")
    if record.record_date is None:
        raise ValueError("it has no valid WARC-Date")
    return Capture(
        url,
        record.record_date.timestamp(),
        status,
        headers,
        body,
        address=record.headers.get("WARC-IP-Address") or "",
        imported=True,
        role=record.headers.get("Engine-Role") or "page",
    )
