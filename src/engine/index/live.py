"""Keeps the index close behind a running crawl."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from engine.index.job import Job, StoppedError
from engine.text import TextOptions

_REST = 4  # After ranking and merging, the next round waits this many times as long as it took.


@contextmanager
def indexing_meanwhile(
    make_job: Callable[[threading.Event], Job],
    options: TextOptions,
    committed: Callable[[], int],
    interval: float,
) -> Iterator[None]:
    """While the block runs, publish what is `committed` about every `interval` seconds.

    New pages appear at once, as small segments; ranking and merging take at most a fifth of the
    time. An update that is cut short when the block ends leaves its finished tasks to the next.
    """
    stop = threading.Event()

    def follow() -> None:
        job = make_job(stop)
        thorough_after = 0.0
        with suppress(StoppedError):
            while not stop.wait(interval):
                from engine.index.update import update  # A short crawl need not wait for it.

                thorough = time.monotonic() >= thorough_after
                done = update(job, options, committed(), link=thorough, merge=thorough)
                if thorough:
                    thorough_after = time.monotonic() + _REST * done.seconds

    with ThreadPoolExecutor(1, "engine-follow") as pool:
        following = pool.submit(follow)
        try:
            yield
        finally:
            stop.set()
    following.result()
