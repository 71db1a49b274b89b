"""What Python and the Lua scripts must agree on. Every script starts with these names."""

import json

FORMAT = 1
PAGE = 500  # The most jobs that one request touches, so that Redis never stalls on a large batch.
TASK = "reviewfleet.review"
FLEET_QUEUE = "reviewfleet"
CLIENT_QUEUE_PREFIX = "client-"
URGENT, STARTED, NEW = (
    0,
    3,
    6,
)  # Celery's buckets; the lowest goes first. Only the first release sends STARTED.
WINDOW = (
    16  # Messages that wait in Celery's list. Enough that no worker idles, and few enough to choose late.
)
PRESENCE = "rf:presence:"  # A channel for each running worker, which it subscribes to and nobody writes to.
LANE_SEPARATOR = ":"

# What a job may be parked on. A reason is one of these and then a name.
ON_BREAKER, ON_PAUSE, ON_BUDGET, ON_WORKER, ON_ISOLATION = (
    "breaker:",
    "batch:",
    "budget:",
    "worker:",
    "alone:",
)
ON_PROVIDER = "provider:"
ON_RAISE = "raise:"  # Its next call costs more than the budget has left, though other jobs' may not.

ON_SUBMISSION = "submission:"
PACK_MARK = "-p"  # A pack's id is its batch's, this, and a number.

LUA_HEADER = "".join(
    f"local {name} = {json.dumps(value)}\n" for name, value in list(globals().items()) if name.isupper()
)


def lanes_of(queue: str) -> dict[str, str]:
    """The Redis lists that Celery reads for a queue, by name, in the order that it tries them."""
    return {
        name: f"{queue}{LANE_SEPARATOR}{priority}" if priority else queue
        for name, priority in (("urgent", URGENT), ("started", STARTED), ("new", NEW))
    }
