"""Blocking work runs in threads, while the calling thread reports progress and listens for Cancel."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event
from typing import TypeVar

from ...base.errors import Cancelled
from ...base.progress import Progress
from ...base.threads import available_threads, thread_map

Result = TypeVar("Result")


def on_this_machine(
    bundles: Sequence[tuple[Path, ...]], work: Callable[..., Result], progress: Progress
) -> list[Result]:
    """Call `work(bundle, threads, advance)` for all the bundles of files side by side, sharing the threads out by size.

    `advance` takes the bytes read so far, and raises once another bundle has failed or the user has cancelled.
    """
    sizes = [sum(os.path.getsize(path) for path in bundle if os.path.isfile(path)) for bundle in bundles]
    total, done, stopped = sum(sizes) or 1, [0] * len(bundles), Event()
    failures: list[Exception] = []

    def one(place: int) -> Result:
        def advance(position: int) -> None:
            if stopped.is_set():
                raise failures[0] if failures else Cancelled
            done[place] = position

        advance(0)
        try:
            result = work(bundles[place], max(math.ceil(available_threads() * sizes[place] / total), 1), advance)
        except Exception as error:
            failures.append(error)
            stopped.set()
            raise
        done[place] = sizes[place]
        return result

    places = range(len(bundles))
    return watched(lambda: thread_map(one, places), stopped.set, progress, lambda: min(sum(done) / total, 1))


def watched(
    work: Callable[[], Result],
    stop: Callable[[], object] | None,
    progress: Progress,
    share: Callable[[], float] = lambda: 0.0,
) -> Result:
    """Run blocking work while reporting progress.

    On Cancel or Ctrl-C, `stop` is called until the work has ended. Work that has no way to stop is left to end alone.
    """
    progress(0)
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    try:
        while wait([future], timeout=0.1).not_done:
            progress(share())
    finally:
        while stop is not None and not future.done():
            stop()
            wait([future], timeout=0.1)
        pool.shutdown(wait=False)
    return future.result()
