"""Keeping a long-lived worker's memory flat."""

import ctypes
import gc
from contextlib import suppress

from reviewfleet.fleet.runner.periodic import Periodic

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """glibc gives threads heaps of their own, and each keeps its peak size. Python's threads take turns anyway."""
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def start_collecting() -> None:
    # What is loaded by now lives for good, and hundreds of reviews in flight would have it scanned constantly.
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    Periodic("collector", 10, _collect).start()


def _collect() -> None:
    gc.collect()  # A finished review is a knot of cycles that has lived long enough to be rarely looked at.
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    with suppress(OSError, AttributeError, TypeError):  # There is another C library.
        getattr(ctypes.CDLL(None), name)(*arguments)
