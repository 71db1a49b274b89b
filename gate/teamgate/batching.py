"""Many small blocking requests from an event loop, made as few large ones."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """What arrives while one request is out shares the next. A lone item waits for nothing.

    An item never joins a request that has already left, so it never gets an answer older than itself.
    """

    def __init__(self, request: Callable[[list[Item]], Sequence[Result]]) -> None:
        self._request = request
        self._waiting: dict[asyncio.AbstractEventLoop, list[tuple[Item, asyncio.Future[Result]]]] = {}
        self._senders: set[asyncio.Task[None]] = set()

    async def submit(self, item: Item) -> Result:
        loop = asyncio.get_running_loop()
        if loop not in self._waiting:
            self._waiting[loop] = []
            self._senders.add(sender := loop.create_task(self._send(loop)))
            sender.add_done_callback(self._senders.discard)
        answer: asyncio.Future[Result] = loop.create_future()
        self._waiting[loop].append((item, answer))
        return await answer

    async def _send(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            while batch := self._waiting[loop]:
                self._waiting[loop] = []
                try:
                    results = await loop.run_in_executor(None, self._request, [item for item, _ in batch])
                    for (_, answer), result in zip(batch, results, strict=True):
                        if not answer.done():
                            answer.set_result(result)
                except Exception as error:
                    for _, answer in batch:
                        if not answer.done():
                            answer.set_exception(error)
        finally:
            del self._waiting[loop]
