"""The crawl state, `crawl/state.db`: every known URL, site and seed.

It follows the page log. Each commit names the log position that it reflects, so a lost or older
file is brought up to date by replaying the log from there. URLs are appended under dense ids
and have no index by name: the crawler keeps their hashes in memory.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

from engine.errors import FormatError
from engine.store import files

VERSION = 1

_BATCH_ROWS = 20_000
_SCHEMA = f"""
BEGIN;
CREATE TABLE urls (
    id INTEGER PRIMARY KEY, url TEXT, kind INT, depth INT, hops INT,
    parent INT, site INT, priority REAL, stage INT, cause TEXT,
    status INT DEFAULT 0, visited_at REAL DEFAULT 0
);
CREATE INDEX queue ON urls (site, priority) WHERE stage = 0;
CREATE TABLE sites (
    id INTEGER PRIMARY KEY, origin TEXT UNIQUE, robots BLOB, robots_at REAL DEFAULT 0,
    rests_until REAL DEFAULT 0, trouble TEXT DEFAULT ''
);
CREATE TABLE seeds (url TEXT PRIMARY KEY, details BLOB);
CREATE TABLE progress (position INT, scope BLOB, limits BLOB);
INSERT INTO progress VALUES (0, x'', x'');
PRAGMA user_version = {VERSION};
COMMIT;
"""
_INSERT = "INSERT INTO urls (id, url, kind, depth, hops, parent, site, priority, stage, cause) {}"
_SETTLE = """
UPDATE urls SET stage = column2, cause = column3, status = column4, visited_at = column5
FROM ({}) WHERE id = column1
"""


class Stage(IntEnum):
    """Where a URL stands."""

    QUEUED = 0
    FETCHED = 1  # It gave a page, a redirect, a sitemap or a feed.
    UNRENDERED = 2  # It gave a page that needs JavaScript, and no browser ran it.
    POSTPONED = 3  # It failed in a way that may pass: the next run tries again.
    FAILED = 4
    UNREADABLE = 5  # Its type is not one that Engine reads.
    EXCLUDED = 6  # By scope, globs or depth.
    FORBIDDEN = 7  # By robots.txt.
    TRAPPED = 8


class Row(NamedTuple):
    """One known URL."""

    id: int
    url: str
    kind: int
    depth: int  # Clicks from a seed.
    hops: int  # Redirects in a row that led here.
    parent: int  # The id of the URL on which it was first found, or 0.
    site: int  # 0 until it is queued.
    priority: float  # A site's lowest is fetched first, and then the oldest.
    stage: int
    cause: str
    status: int
    visited_at: float


class SiteRow(NamedTuple):
    """What outlives a run about one origin. Times are seconds since the epoch."""

    id: int
    origin: str
    robots: bytes | None
    robots_at: float
    rests_until: float
    trouble: str


NewRow = tuple[int, str, int, int, int, int, int, float, int, str]  # A `Row`, up to its cause.


def path_in(data: Path) -> Path:
    """Where a data folder keeps its crawl state."""
    return data / "crawl" / "state.db"


def is_damage(error: sqlite3.DatabaseError) -> bool:
    """Whether an error means that the file is spoilt, and not that the disk is full or failing."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def discard(data: Path) -> None:
    """Delete the state. The next crawl recovers it from the page log."""
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path_in(data)}{suffix}").unlink(missing_ok=True)


class CrawlState:
    """One connection. Changes are seen by it at once, and by others after `commit`.

    A damaged file raises `sqlite3.DatabaseError`.
    """

    def __init__(self, data: Path, *, write: bool = False) -> None:
        path = path_in(data)
        if write:
            files.make_folder(path.parent)
        # Even a reader makes files beside the database, unless it is told that nothing changes.
        is_fixed = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
        mode = "rwc" if write else f"ro&immutable={is_fixed:d}"
        self._db = sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True)
        self._added: list[NewRow] = []
        self._settled: list[tuple[int, int, str, int, float]] = []
        try:
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise FormatError(path, version)
            if write:
                # A power cut may undo the last commits, which the log can make good.
                self._db.executescript(
                    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-65536"
                )
            if not version:
                if not write:  # Its writer has only just begun, so it holds nothing.
                    self._db.close()
                    self._db = sqlite3.connect(":memory:")
                self._db.executescript(_SCHEMA)
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        """Drop whatever is not committed."""
        self._db.close()

    def commit(self, position: int) -> None:
        """Publish all changes, as reflecting the page log up to `position`."""
        self._run("UPDATE progress SET position = ?", position)
        self._db.commit()

    @property
    def position(self) -> int:
        """How much of the page log the last commit reflects."""
        return int(self._run("SELECT position FROM progress").fetchone()[0])

    def replace_rules(self, name: Literal["scope", "limits"], description: bytes) -> bool:
        """Note the rules by which URLs are now judged. Returns whether they have changed."""
        query = f"UPDATE progress SET {name} = ? WHERE {name} != ?"
        digest = sha256(description).digest()
        return bool(self._run(query, digest, digest).rowcount)

    def add(self, rows: Iterable[NewRow]) -> None:
        """Append URLs."""
        self._added += rows

    def settle(self, url_id: int, stage: Stage, cause: str, status: int, at: float) -> None:
        """Record how a URL's turn ended."""
        self._settled.append((url_id, int(stage), cause, status, at))

    def rewrite(self, rows: Iterable[Row]) -> None:
        """Replace rows, by id."""
        self._flush()
        self._db.executemany(f"REPLACE INTO urls VALUES {_marks(len(Row._fields))}", rows)

    def row(self, url_id: int) -> Row:
        """The URL with this id."""
        return Row(*self._run("SELECT * FROM urls WHERE id = ?", url_id).fetchone())

    def find(self, url: str) -> Row | None:
        """The row of a URL, by reading the whole table."""
        found = self._run("SELECT * FROM urls WHERE url = ?", url).fetchone()
        return Row(*found) if found else None

    def deeper_than(self, depth: int, ids: list[int]) -> list[Row]:
        """Those of the given URLs that lie more than `depth` clicks from a seed."""
        query = "SELECT * FROM urls WHERE depth > ? AND id IN (SELECT value FROM json_each(?))"
        return [Row(*row) for row in self._run(query, depth, json.dumps(ids))]

    def rows(self, stages: Iterable[Stage]) -> Iterator[list[Row]]:
        """All URLs at these stages, in batches. The caller may rewrite them as it goes."""
        among = ",".join(str(int(stage)) for stage in stages)
        query = f"SELECT * FROM urls WHERE id > ? AND stage IN ({among}) ORDER BY id LIMIT ?"
        last = 0
        while batch := [Row(*row) for row in self._run(query, last, _BATCH_ROWS)]:
            last = batch[-1].id
            yield batch

    def all_urls(self) -> Iterator[list[str]]:
        """Every URL in the order of the ids, in batches."""
        cursor = self._run("SELECT url FROM urls ORDER BY id")
        while batch := cursor.fetchmany(_BATCH_ROWS):
            yield [url for (url,) in batch]

    def front(self, site: int, count: int) -> list[tuple[int, str, int, int, int]]:
        """The id, URL, kind, depth and hops of a site's first queued URLs."""
        query = """
            SELECT json_group_array(json_array(priority, id, url, kind, depth, hops)) FROM
            (SELECT * FROM urls WHERE stage = 0 AND site = ? ORDER BY priority, id LIMIT ?)
        """
        rows = json.loads(self._run(query, site, count).fetchone()[0])
        return [tuple(row[1:]) for row in sorted(rows)]

    def queue_lengths(self) -> dict[str, int]:
        """How many URLs each origin has queued."""
        query = """
            SELECT origin, length FROM sites JOIN
            (SELECT site, count(*) AS length FROM urls WHERE stage = 0 GROUP BY site) ON site = id
        """
        return dict(self._run(query))

    def counts(self, without_kind: int) -> dict[Stage, int]:
        """How many URLs are at each stage."""
        each = ",".join(f"count(*) FILTER (WHERE stage = {stage:d})" for stage in Stage)
        counts = self._run(f"SELECT {each} FROM urls WHERE kind != ?", without_kind).fetchone()
        return dict(zip(Stage, counts, strict=True))

    def release_forbidden(self, site: int) -> int:
        """Queue again what a site's robots.txt forbade, and return how many URLs that is."""
        query = "UPDATE urls SET stage = 0, cause = '' WHERE stage = ? AND site = ?"
        return self._run(query, Stage.FORBIDDEN, site).rowcount

    def find_site(self, origin: str) -> SiteRow | None:
        """What is known of an origin, if anything."""
        found = self._db.execute("SELECT * FROM sites WHERE origin = ?", (origin,)).fetchone()
        return SiteRow(*found) if found else None

    def site(self, origin: str) -> SiteRow:
        """The row of an origin, which is added if need be."""
        if known := self.find_site(origin):
            return known
        query = "INSERT INTO sites (origin) VALUES (?) RETURNING *"
        return SiteRow(*self._db.execute(query, (origin,)).fetchone())

    def save_robots(self, site: int, body: bytes, at: float) -> None:
        """Keep a site's robots.txt, whose coming also ends any earlier trouble."""
        query = "UPDATE sites SET robots = ?, robots_at = ?, trouble = '' WHERE id = ?"
        self._db.execute(query, (body, at, site))

    def save_health(self, site: int, until: float, trouble: str) -> None:
        """Keep how long a site asked to be left alone, and what last kept it from being crawled."""
        query = "UPDATE sites SET rests_until = ?, trouble = ? WHERE id = ?"
        self._db.execute(query, (until, trouble, site))

    def seeds(self) -> dict[str, bytes]:
        """The details of every seed ever given."""
        return dict(self._run("SELECT url, details FROM seeds ORDER BY rowid"))

    def save_seed(self, url: str, details: bytes) -> None:
        """Remember a seed."""
        self._db.execute("REPLACE INTO seeds VALUES (?, ?)", (url, details))

    def forget_seed(self, url: str) -> None:
        """Undo `save_seed`."""
        self._db.execute("DELETE FROM seeds WHERE url = ?", (url,))

    def faults(self) -> list[str]:
        """What is wrong with the file, if anything."""
        faults = [line for (line,) in self._run("PRAGMA integrity_check(5)") if line != "ok"]
        count, last = self._run("SELECT count(*), ifnull(max(id), 0) FROM urls").fetchone()
        return faults if count == last else [*faults, f"{last - count} URLs are missing"]

    def _run(self, query: str, *values: object) -> sqlite3.Cursor:
        self._flush()
        return self._db.execute(query, values)

    def _flush(self) -> None:
        self._write(_INSERT, self._added)
        self._write(_SETTLE, self._settled)

    def _write(self, template: str, rows: list[Any]) -> None:
        """Many rows to a statement: each statement lets go of the GIL, and may wait for it."""
        done = 0
        while left := len(rows) - done:
            count = min(1 << (left.bit_length() - 1), 256)  # Few sizes, so few to compile.
            values = list(chain.from_iterable(rows[done : done + count]))
            self._db.execute(_statement(template, len(rows[0]), count), values)
            done += count
        rows.clear()


@lru_cache(maxsize=32)
def _statement(template: str, columns: int, rows: int) -> str:
    return template.format("VALUES " + ",".join([_marks(columns)] * rows))


def _marks(count: int) -> str:
    return f"({','.join('?' * count)})"
