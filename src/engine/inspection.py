"""Why a page is or is not in the results: the crawler's account and the index's, together."""

from dataclasses import dataclass
from pathlib import Path

from engine.config import Settings
from engine.crawl.audit import UrlStory, explain
from engine.errors import SeedError
from engine.index.snapshot import Snapshot
from engine.index.standing import Standing, standing_of
from engine.store.pagelog import PageLog


@dataclass(frozen=True, slots=True)
class Inspection:
    """One URL or id."""

    url: str
    searchable: bool
    lines: tuple[str, ...]  # Everything, in plain words.
    crawl: UrlStory | None  # None for an id that is no web address.
    index: Standing | None


def inspect(data: Path, typed: str, settings: Settings) -> Inspection:
    snapshot = Snapshot(data)
    standing = standing_of(snapshot, typed)
    story = None
    try:
        if standing is None or "://" in typed:
            story = explain(data, typed, settings)
            standing = standing or standing_of(snapshot, story.url)
    except SeedError:
        pass

    was_crawled = story is not None and story.stage != "unknown"
    lines = list(story.lines) if story and (was_crawled or not standing) else []
    if standing:
        lines += _describe(standing, was_crawled)
    elif story is None:
        lines.append("No document has this id, and it is not a web address.")
    elif story.stage == "fetched" and snapshot.manifest.log_position < PageLog(data).end():
        lines.append("The index is behind the stored pages; `engine index` brings it up to date.")
    url = standing.id if standing else story.url if story else typed
    return Inspection(url, standing is not None, tuple(lines), story, standing)


def _describe(standing: Standing, was_crawled: bool) -> list[str]:
    lines = [] if was_crawled else ["It was imported or added, not crawled."]
    if standing.title:
        lines.append(f"Its title is: {standing.title}")
    if standing.pagerank:
        lines.append(f"Its PageRank is {standing.pagerank:.3g}.")
    if standing.duplicates:
        lines.append("Results show only the best match among it and these duplicates:")
        lines += (f"  {id_}" for id_ in standing.duplicates)
    return lines
