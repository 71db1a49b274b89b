"""What Python and the Lua scripts must agree on. Every script starts with these names."""

import json

FORMAT = 3  # Of jobs, batches and workers' profiles.
PAGE = 500  # The most jobs that one request touches, so that Redis never stalls on a large batch.

FLEET_QUEUE = "reviewfleet"
CLIENT_QUEUE_PREFIX = "client-"
PRESENCE = "rf:presence:"  # A channel for each running worker, which it subscribes to and nobody writes to.

# What a unit may be parked on. A reason is one of these and then a name.
ON_BREAKER = "breaker:"
ON_PAUSE = "batch:"
ON_BUDGET = "budget:"
ON_RAISE = "raise:"  # Its next call costs more than the budget has left, though other units' may not.
ON_WORKER = "worker:"
ON_ISOLATION = "alone:"
ON_PROVIDER = "provider:"
ON_HOST = "host:"  # Before the id of a visit.
FOR_LINKS = "its links are being checked"
ON_VERDICT = "verdict:"  # Before the id of the unit that is asking.
FOR_VERDICT = "the critic is being asked about a possible finding that it shares with another record"
OVER_CAP = "(over the cap)"  # In the place of a verdict.

# Steps of a journal that are not a review's own.
ANSWERS = "pack:answers/2"  # What agents said of a packed record. It ends in its format.
DRAFTS = "drafts:1"  # What the filler said of a record.
CALLS = "calls"  # The one step that is left of a finished review's journal. It holds the others.
ROUND_ANSWER = "answer:"  # Before the name of a call: what a provider's batch interface gave for it.

LUA_HEADER = "\n".join(
    f"local {name} = {json.dumps(value)}\n" for name, value in list(globals().items()) if name.isupper()
)
