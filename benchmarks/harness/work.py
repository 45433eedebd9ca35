"""The work folder, where downloads and anything slow to build are kept between runs."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

WORK = Path(os.environ.get("ENGINE_BENCH_DIR") or Path(__file__).parents[1] / "work").absolute()


def cached(name: str, build: Callable[[Path], object], *, rebuild: bool = False) -> Path:
    """The folder `name`, which `build` fills if it is missing. Half a build is never used."""
    folder = WORK / name
    if rebuild and folder.exists():
        shutil.rmtree(folder)
    if not folder.exists():
        partial = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        build(partial)
        partial.rename(folder)
    return folder


def folder_bytes(folder: Path) -> int:
    """The size of all the files under a folder."""
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
