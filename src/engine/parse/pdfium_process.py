"""PDFium in a process of its own: a script that answers pickled requests on its standard streams.

PDFium has no limits of its own and is not thread-safe. Here the system ends it when it runs
away, and its parent loses one file. Nothing from `engine` is imported, so it starts quickly.
"""

import ctypes
import pickle
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, suppress

import pypdfium2
from pypdfium2 import raw

MAX_MEMORY_BYTES = 2 << 30
MAX_TEXT_BYTES = 64 << 20
MAX_ADDRESS_BYTES = 8192


def serve() -> None:
    """Say None when ready, then answer each (body, keeps_text, CPU seconds) until input ends."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # The limit is already lower, or the system has none.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    answer = None
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            body, keeps_text, seconds = pickle.load(sys.stdin.buffer)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            answer = _read(body, keeps_text)


def _read(body: bytes, keeps_text: bool) -> tuple[str, bytes, list[str]] | str:
    """The title, text and link addresses, or why there are none."""
    text = bytearray()
    addresses: dict[str, None] = {}
    try:
        with closing(pypdfium2.PdfDocument(body)) as document:
            for page in document:
                with closing(page):
                    addresses.update(dict.fromkeys(_addresses(document, page)))
                    if keeps_text:
                        # U+FFFE stands where a word was hyphenated at the end of a line.
                        words = page.get_textpage().get_text_range().replace("\ufffe", "")
                        text += words.encode() + b"\n\n"
                if len(text) > MAX_TEXT_BYTES:
                    return f"PDF with more than {MAX_TEXT_BYTES >> 20} MB of text"
            return _title(document), bytes(text), list(addresses)
    except pypdfium2.PdfiumError as error:
        return "PDF with a password" if error.err_code == raw.FPDF_ERR_PASSWORD else "damaged PDF"


def _title(document: pypdfium2.PdfDocument) -> str:
    try:
        return str(document.get_metadata_value("Title"))
    except UnicodeError:
        return ""


def _addresses(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    address = ctypes.create_string_buffer(MAX_ADDRESS_BYTES + 1)
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if 0 < raw.FPDFAction_GetURIPath(document, action, address, len(address)) <= len(address):
            yield address.value.decode(errors="replace")


if __name__ == "__main__":
    serve()
