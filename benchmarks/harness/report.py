"""Markdown tables, under a line that says what they were measured on."""

import os
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from engine._native import KERNELS

Cell = str | int | float | None


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Print a table. Floats keep three significant digits, and None is left blank."""
    _print_setting()
    lines = [list(columns), *([_format(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|", flush=True)


def progress(message: str) -> None:
    """Say what is taking the time, apart from the tables."""
    print(message, file=sys.stderr, flush=True)


@cache
def _print_setting() -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    print(
        f"`python -m benchmarks {' '.join(sys.argv[1:])}` on"
        f" {model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores,"
        f" {memory / 2**30:.0f} GB, Python {platform.python_version()}, {KERNELS} kernels."
    )


def _format(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 100 else f"{cell:#.3g}"
