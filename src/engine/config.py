"""Settings. Each is declared once, here: its flag, TOML key and reference entry come from this."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from engine.errors import InputError

FILE_NAME = "engine.toml"

Stage = Literal["crawl", "index", "serve"]


def _about(stage: Stage, description: str, *, sticky: bool = False, **limits: Any) -> Meta:  # noqa: ANN401
    return Meta(description=description, extra={"stage": stage, "sticky": sticky}, **limits)


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Everything that a user can set."""

    analyzer: Annotated[
        Literal["standard", "plain"],
        _about(
            "index",
            "How text becomes words: `standard` also folds accents and ligatures; "
            "`plain` only splits and lower-cases.",
            sticky=True,
        ),
    ] = "standard"
    granularity: Annotated[
        Literal["word", "block", "document"],
        _about(
            "index",
            "What the index points to. Coarser is smaller, and slower for phrases.",
            sticky=True,
        ),
    ] = "word"
    stop_words: Annotated[
        Literal["keep", "drop"],
        _about("index", "Whether the commonest English words are indexed.", sticky=True),
    ] = "keep"
    parser: Annotated[
        Literal["native", "html5"],
        _about("index", "The HTML parser. `html5` needs the extra of that name.", sticky=True),
    ] = "native"
    memory: Annotated[int, _about("index", "Memory budget of a build, in MB.", ge=128)] = 1024
    workers: Annotated[
        int, _about("index", "Cores to crawl, index and serve on; 0 for all.", ge=0, le=256)
    ] = 0

    host: Annotated[str, _about("serve", "Address to listen on.")] = "127.0.0.1"
    port: Annotated[
        int, _about("serve", "Port to listen on; 0 for any free one.", ge=0, le=65535)
    ] = 8080

    @property
    def cores(self) -> int:
        """How many workers to run."""
        if self.workers:
            return self.workers
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1

    def override(self, changes: Mapping[str, object], source: object = "settings") -> "Settings":
        """These settings with `changes` checked and applied. Errors name `source`."""
        try:
            return msgspec.convert(msgspec.structs.asdict(self) | dict(changes), Settings)
        except msgspec.ValidationError as error:
            cause = str(error).replace("`$.", "`")
            raise InputError(f"{source}: {cause}; `engine settings` lists them all") from None


@dataclass(frozen=True, slots=True)
class Declaration:
    """One setting, as the command line and the reference page see it."""

    name: str
    kind: Any
    default: object
    description: str
    stage: Stage
    sticky: bool  # It shapes the stored index, so a value that is given once is remembered.


def declarations() -> Iterator[Declaration]:
    """Every setting, in the order of the reference page."""
    for field in msgspec.structs.fields(Settings):
        kind, meta = get_args(field.type)
        yield Declaration(field.name, kind, field.default, meta.description, **meta.extra)


def load_settings(folder: Path) -> Settings:
    """The settings of a data folder: the defaults, changed by its engine.toml."""
    path = folder / FILE_NAME
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return Settings()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8; save it again as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return Settings().override(table, path)
