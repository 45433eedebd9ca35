"""A document's content, which is all of its stored text in one string. See content.pxd."""

from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote

from engine._native.content import Part
from engine.urls import host_of

PART_BREAK = b"\xff"
ITEM_BREAK = b"\xfe"

NO_SNIPPET = b"s"
IS_PAGE = b"p"


@dataclass(frozen=True, slots=True)
class Document:
    """A searchable page or record, as it is stored."""

    id: str
    url: str  # A page's id; for a record, the one it was given, if any.
    title: str
    text: str
    language: str
    fetched_at: datetime


def heading_parts(url: str, language: str, fetched_at: float, flags: bytes) -> bytes:
    """The parts from SITE to FLAGS. The URL is normal, or empty."""
    moment = datetime.fromtimestamp(fetched_at, UTC)
    texts = (host_of(url), language, moment.date().isoformat(), moment.time().isoformat("seconds"))
    return PART_BREAK.join((*map(str.encode, texts), flags))


def address_of(url: str) -> bytes:
    """The words of a URL that are worth searching."""
    return unquote(url.partition("://")[2] or url).encode()


def to_document(id_: str, content: bytes) -> Document:
    """Unpack a content."""
    parts = content.split(PART_BREAK)
    return Document(
        id=id_,
        url=id_ if IS_PAGE in parts[Part.FLAGS] else parts[Part.URL].decode(),
        title=parts[Part.TITLE].decode(),
        text=b"\n".join(filter(None, (parts[Part.MAIN], parts[Part.OTHER]))).decode(),
        language=parts[Part.LANGUAGE].decode(),
        fetched_at=datetime.fromisoformat(
            f"{parts[Part.DAY].decode()}T{parts[Part.TIME].decode()}Z"
        ),
    )
