"""The thread pool that the kernels run on. They release the GIL, so Python threads are enough."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Lock
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
_STEPS_WORTH_THREADS = 1e6  # About a millisecond of a kernel's work.


def available_threads() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    threads: int | None = None,
    on_error: Callable[[BaseException], None] = lambda error: None,
) -> list[Result]:
    """Do the tasks on threads, and give the results in the tasks' order.

    An error or Ctrl-C stops the tasks that have not begun. `on_error` can stop the others.
    """
    tasks = list(tasks)
    threads = min(threads or available_threads(), len(tasks))
    if threads <= 1:
        return [work(task) for task in tasks]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, tasks))
    except BaseException as error:
        on_error(error)
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def stream_map(work: Callable[[int, Task], Result], tasks: Iterable[Task], threads: int) -> list[Result]:
    """Do as `thread_map`, with numbered tasks that take much memory. A thread makes its next only once it is free.

    Of several errors, that of the earliest task is raised.
    """
    waiting, numbers, turn = iter(tasks), count(), Lock()
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}

    def take_turns(_: int) -> None:
        while not errors:
            try:
                with turn:
                    number, task = next(numbers), None  # This lets go of the last task, whose memory the next can have.
                    task = next(waiting, None)
                if task is None:
                    return
                results[number] = work(number, task)
            except Exception as error:
                errors[number] = error

    thread_map(take_turns, range(threads), threads, lambda error: errors.update({-1: error}))
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in sorted(results)]


def worth_threads(steps: float, threads: int | None = None) -> int | None:
    """Give `threads`, or 1 for a job of so few steps that starting more would cost more than it saves."""
    return threads if steps > _STEPS_WORTH_THREADS else 1
