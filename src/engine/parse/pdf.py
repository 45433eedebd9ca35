"""The text, title and links of a PDF, through PDFium."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from engine._native.html_extract import Extractor
from engine._native.html_readers import read_events, read_text
from engine.errors import InputError
from engine.urls import MAX_URL_LENGTH

MAX_PDF_PAGES = 20_000
MAX_PDF_TEXT_BYTES = 64 << 20

_PDFIUM = threading.Lock()  # PDFium allows one call at a time in a process, on any document.


def read_pdf(body: bytes, extractor: Extractor, *, keeps_text: bool) -> None:
    """Feed `extractor`. InputError says why the file cannot be read."""
    with _PDFIUM:
        import pypdfium2

        try:
            with closing(pypdfium2.PdfDocument(body)) as document:
                _read_document(document, extractor, keeps_text)
        except pypdfium2.PdfiumError as error:
            locked = "password" in str(error).lower()
            raise InputError("PDF with a password" if locked else "damaged PDF") from error


def _read_document(document: Any, extractor: Extractor, keeps_text: bool) -> None:  # noqa: ANN401
    if len(document) > MAX_PDF_PAGES:
        raise InputError(f"PDF of more than {MAX_PDF_PAGES:,} pages")
    try:
        title = document.get_metadata_value("Title")
    except UnicodeError:
        title = ""
    read_events([("start", "title", []), ("text", title, []), ("end", "title", [])], extractor)
    size = 0
    for number in range(len(document)):
        with closing(document[number]) as page:
            for address in _addresses(document, page):
                extractor.add_link(address)
            if keeps_text:
                # PDFium joins a word that was hyphenated at a line's end with U+FFFE.
                text = page.get_textpage().get_text_range().replace("\ufffe", "").encode()
                if (size := size + len(text)) > MAX_PDF_TEXT_BYTES:
                    raise InputError(f"PDF with more than {MAX_PDF_TEXT_BYTES >> 20} MB of text")
                read_text(text + b"\n\n", extractor)


def _addresses(document: Any, page: Any) -> Iterator[str]:  # noqa: ANN401
    from pypdfium2 import raw

    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    address = ctypes.create_string_buffer(MAX_URL_LENGTH + 1)
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if 0 < raw.FPDFAction_GetURIPath(document, action, address, len(address)) <= len(address):
            yield address.value.decode(errors="replace")
