"""The scripted OpenAI endpoint, as a process. It is bare asyncio, since it shares cores with what it measures.

/fleet/v1 and /peer/v1 answer each product. /control changes settings, and returns the counts.
"""

import asyncio
import json
import math
import re
import time
from collections import Counter

from . import planted, replies

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
# A call takes `delay`, and with `speeds` also the time to read and write its tokens. `allowance` is in tokens a minute.
settings = {"delay": 1.0, "outage": None, "speeds": None, "allowance": None, "planted": None}
allowance_free_at = 0.0
counts = Counter()
steps = set()


def _response(body, status=200):
    data = json.dumps(body).encode()
    head = b"HTTP/1.1 %d Scripted\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
    return head % (status, len(data)) + data


def _control(changes):
    report = {
        "steps": len(steps),
        **{name: counts[name] for name in ("calls", "characters", "tokens", "refused")},
    }
    if changes.pop("reset", False):
        counts.clear()
        steps.clear()
    settings.update(changes)
    return _response(report)


def _wait(read, written):
    """An allowance holds calls back and refuses none, so every product gets all of it."""
    global allowance_free_at
    held, now = 0, time.monotonic()
    if settings["allowance"]:
        allowance_free_at = max(allowance_free_at, now) + 60 * (read + written) / settings["allowance"]
        held = allowance_free_at - now
    reading, writing = settings["speeds"] or (math.inf, math.inf)
    return held + settings["delay"] + read / reading + written / writing


def _complete(product, body):
    """The response, and how long it takes."""
    if settings["planted"] is None:
        step, text = getattr(replies, product)(body["messages"])
    else:
        step, text = getattr(planted, product)(body["messages"], settings["planted"])
    size = sum(len(replies.text_of(message)) for message in body["messages"])
    size += sum(len(_compact(body[key])) for key in ("response_format", "tools") if body.get(key))
    counts.update(calls=1, characters=size)
    steps.add(step)
    read, written = size // 4, len(text) // 4
    counts.update(tokens=read + written)
    return _wait(read, written), _response(
        {
            "id": "chatcmpl-scripted",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [
                {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            ],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }
    )


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.buffer = transport, b""

    def data_received(self, data):
        self.buffer += data
        head, complete, body = self.buffer.partition(b"\r\n\r\n")
        if complete and len(body) >= int(_LENGTH.search(head)[1]):
            self.buffer = b""  # No client here pipelines requests.
            self.answer(head.split(b" ", 2)[1], json.loads(body))

    def answer(self, path, body):
        if path == b"/control":
            self.send(_control(body))
        elif settings["outage"]:
            counts["refused"] += 1
            if settings["outage"] == "reset":
                self.transport.abort()
            else:
                self.send(_response({"error": {"message": "The service is unavailable."}}, 503))
        else:
            wait, response = _complete("peer" if path.startswith(b"/peer/") else "fleet", body)
            asyncio.get_running_loop().call_later(wait, self.send, response)

    def send(self, response):
        if not self.transport.is_closing():
            self.transport.write(response)


async def serve():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve())
