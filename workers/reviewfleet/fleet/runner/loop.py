"""The one event loop of a process, on which all of its reviews run."""

import asyncio
import os
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")

_starting = threading.Lock()


def run_on_loop(coroutine: Coroutine[Any, Any, Result]) -> Future[Result]:
    return asyncio.run_coroutine_threadsafe(coroutine, review_loop())


def review_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _loop_of(os.getpid())  # A forked child doesn't inherit the loop's thread.


@cache
def _loop_of(pid: int) -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        loop = asyncio.new_event_loop()
    else:
        import uvloop

        loop = uvloop.new_event_loop()
    threading.Thread(target=_run, args=(loop,), name="reviewfleet-loop", daemon=True).start()
    return loop


def _run(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        with suppress(
            SystemExit, KeyboardInterrupt
        ):  # From a tool or a caller's client; other reviews go on.
            loop.run_forever()
