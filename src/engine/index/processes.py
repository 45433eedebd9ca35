"""Runs calls in child processes, for tasks with too much Python in them to share one GIL.

Not `multiprocessing`, which would import the caller's script again, or fork beside its threads.
"""

import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import IO, cast

from engine.errors import EngineError

_START = "import sys; sys.path[:] = sys.argv[1:]; from engine.index.processes import serve; serve()"


class Children:
    """A process for each thread that calls, started at its first call. None outlives its parent."""

    def __init__(self) -> None:
        self._by_thread: dict[int, Popen[bytes]] = {}

    def call(self, work: Callable[[], None]) -> None:
        """Do picklable work in this thread's child, and raise what it raises."""
        if (child := self._by_thread.get(threading.get_ident())) is None:
            command = [sys.executable, "-c", _START, *sys.path]
            # In its own session, it is not hit by a Ctrl-C that the parent handles.
            child = Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True)
            self._by_thread[threading.get_ident()] = child
        requests, answers = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
        try:
            pickle.dump(work, requests)
            requests.flush()
            error = pickle.load(answers)
        except (EOFError, BrokenPipeError):
            raise EngineError(
                f"an indexing process ended with status {child.wait()}; "
                "`engine index` goes on from where it was"
            ) from None
        if error:
            raise error

    def close(self) -> None:
        for child in self._by_thread.values():
            with suppress(BrokenPipeError), child:
                child.kill()


def serve() -> None:
    """A child's whole life: it ends when its parent closes the pipe, or dies."""
    with suppress(EOFError, BrokenPipeError):
        while True:
            work, outcome = pickle.load(sys.stdin.buffer), None
            try:
                work()
            except Exception as error:
                outcome = error
            pickle.dump(outcome, sys.stdout.buffer)
            sys.stdout.buffer.flush()
