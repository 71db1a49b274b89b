"""Work on many records, spread over the machine's cores. The results are the same, and in the same order."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from reviewfleet.errors import ReviewfleetError

T = TypeVar("T")
R = TypeVar("R")

_SHARE = 150_000  # Characters that are worth a process of their own.
_PIECES = 6  # For each process, so that none waits long for the last. Neighbours stay together, as they share texts.
_work: list[Callable[[int, int], Any]] = []  # A forked process finds it here, and so nothing is copied to it.


def on_all_cores(
    work: Callable[[Sequence[T]], list[R]], items: Sequence[T], sizes: Sequence[int], *, may_fork: bool = True
) -> Iterator[R]:
    """`work` gives a result for each item of a piece. What else it changes may be lost."""
    processes = min(_cores() if may_fork else 1, sum(sizes) // _SHARE)
    starts, ends = _pieces(sizes, min(sum(sizes) // (max(processes, 1) * _PIECES), 4 * _SHARE))
    if processes < 2:
        for start, end in zip(starts, ends, strict=True):
            yield from work(items[start:end])
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor  # Slow to load.
    from multiprocessing import get_context

    _work.append(lambda start, end: work(items[start:end]))
    pool = ProcessPoolExecutor(processes, get_context("fork"), _end_with_parent)
    try:
        for results in pool.map(_run, starts, ends):
            yield from results
    except BrokenExecutor:
        raise ReviewfleetError(
            "a process that shared the work was killed, perhaps for lack of memory."
            " To use only one, put `taskset -c 0` before the command."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
        _work.pop()


def _end_with_parent() -> None:
    """If that is killed, as by a time limit, this would wait for ever and hold its output open."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is the parent's to report.
    threading.Thread(target=watch, daemon=True).start()


def _run(start: int, end: int) -> Any:
    return _work[-1](start, end)


def _cores() -> int:
    """It is safe to fork only with no other thread, and not on macOS or Windows, which both lack this call."""
    is_safe = hasattr(os, "sched_getaffinity") and threading.active_count() == 1
    return len(os.sched_getaffinity(0)) if is_safe else 1


def _pieces(sizes: Sequence[int], least: int) -> tuple[list[int], list[int]]:
    starts, filled = [0], 0
    for at, size in enumerate(sizes):
        if filled > least:
            starts.append(at)
            filled = 0
        filled += size
    return starts, [*starts[1:], len(sizes)]
