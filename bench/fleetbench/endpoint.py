"""The scripted OpenAI endpoint, as a process.

/fleet/v1 and /peer/v1 answer each product. /control changes settings, and returns the counts.
"""

import asyncio
import json
import math
import time
from collections import Counter

from . import planted, replies, serving

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
# A call takes `delay`, and with `speeds` also the time to read and write its tokens. `allowance` is in tokens a minute.
settings = {"delay": 1.0, "outage": None, "speeds": None, "allowance": None, "planted": None}
allowance_free_at = 0.0
counts = Counter()
steps = set()


def _control(changes):
    report = {
        "steps": len(steps),
        **{name: counts[name] for name in ("calls", "characters", "tokens", "refused")},
    }
    if changes.pop("reset", False):
        counts.clear()
        steps.clear()
    settings.update(changes)
    return serving.response(report)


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
    return _wait(read, written), serving.completion(body["model"], text, read, written)


class Connection(serving.Connection):
    def answer(self, path, head, body):
        if path == b"/control":
            self.send(_control(body))
        elif settings["outage"]:
            counts["refused"] += 1
            self.refuse(settings["outage"])
        else:
            wait, response = _complete("peer" if path.startswith(b"/peer/") else "fleet", body)
            asyncio.get_running_loop().call_later(wait, self.send, response)


if __name__ == "__main__":
    asyncio.run(serving.serve(Connection))
