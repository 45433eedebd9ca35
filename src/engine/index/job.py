"""Map and reduce on every core, inside a memory budget, resuming from what was finished.

A task is a function that writes one scratch container, named after everything that determines its
contents. So an interrupted build finds its finished tasks again, and one that a power cut tore
fails its checksums and is redone. The kernels release the GIL, so most tasks run on threads.
"""

import hashlib
import operator
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from engine.errors import DamagedError
from engine.index.processes import Children
from engine.index.summary import IndexProgress
from engine.store import files
from engine.store.container import Container, ContainerWriter, write_container
from engine.store.manifest import SCRATCH, VERSION

_Piece = TypeVar("_Piece")

_MEMORY_PER_INPUT_BYTE = 12  # What a task holds at its peak, with half again to spare.
_LEAST_MEMORY_PER_WORKER = 64 << 20
_SMALLEST_PIECE = 1 << 20
_LARGEST_PIECE = 16 << 20  # Larger ones fall out of the processor's cache, and gain nothing.


class StoppedError(Exception):
    """The job's `stop` event was set."""


class Job:
    """Runs the tasks of one update. `memory` is in bytes."""

    def __init__(
        self,
        data: Path,
        cores: int,
        memory: int,
        on_progress: Callable[[IndexProgress], None] | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        files.allow_many_open()
        self.data = data
        self.workers = max(1, min(cores, memory // _LEAST_MEMORY_PER_WORKER))
        self.piece_bytes = min(_LARGEST_PIECE, memory // (self.workers * _MEMORY_PER_INPUT_BYTE))
        self._on_progress = on_progress
        self._stop = stop

    def share_of(self, size: int) -> int:
        """The size of piece that keeps every worker busy on `size` bytes."""
        return max(_SMALLEST_PIECE, min(self.piece_bytes, size // (2 * self.workers) + 1))

    def report(self, stage: str, done: int = 0, total: int = 1) -> None:
        """Tell the caller how far the work is, and stop if it has asked for that."""
        if self._stop and self._stop.is_set():
            raise StoppedError
        if self._on_progress:
            self._on_progress(IndexProgress(stage, done, total))

    def map(
        self,
        stage: str,
        task: Callable[[_Piece, ContainerWriter], None],
        pieces: Sequence[_Piece],
        inputs: object,
        *,
        in_processes: bool = False,
    ) -> list[Container]:
        """Each piece's output. The `repr` of `inputs` and of a piece must determine it."""
        children = Children()
        perform = children.call if in_processes and self.workers > 1 else operator.call

        def run(piece: _Piece) -> Container:
            path = self.data / SCRATCH / digest(VERSION, stage, inputs, piece)
            try:
                finished = Container(path)
                finished.verify()
            except (FileNotFoundError, DamagedError):
                perform(partial(_write_output, task, piece, path))
                return Container(path)
            return finished

        outputs: list[Container] = []
        pool = ThreadPoolExecutor(self.workers, "engine-index")
        try:
            self.report(stage, 0, len(pieces))
            for output in pool.map(run, pieces):
                outputs.append(output)
                self.report(stage, len(outputs), len(pieces))
        finally:
            pool.shutdown(cancel_futures=True)
            children.close()
        return outputs


def _write_output(
    task: Callable[[_Piece, ContainerWriter], None], piece: _Piece, path: Path
) -> None:
    with write_container(path, durable=False) as writer:
        task(piece, writer)


def digest(*values: object) -> str:
    """A file name that stands for the values' `repr`."""
    return hashlib.blake2b(repr(values).encode(), digest_size=16).hexdigest()
