"""What a batch will cost, worked out without calling a model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from reviewfleet.calls import CHARACTERS_PER_TOKEN
from reviewfleet.pricing import Tokens
from reviewfleet.review.manifest import Agent
from reviewfleet.review.spec import Spec
from reviewfleet.store.profile import Profile

SECONDS_PER_CALL = 5
PART_FILL = 0.7  # How much of a large record's part is the record itself.
TASK_TOKENS = 250  # The answer's form, and the exclusions.
FINDINGS_TOKENS = 200  # About two findings, read or written.
EMPTY_REPLY_TOKENS = 10
_ROUTING_CALLS = {"SelectorGroupChat": (0, 1), "MagenticOneGroupChat": (2, 1)}  # Once, and for each turn.


@dataclass(frozen=True)
class Cost:
    calls: int
    tokens: int
    seconds: float
    by_model: Mapping[str, Tokens] = field(default_factory=dict)


def estimate(spec: Spec, sizes: Sequence[int], profile: Profile, slots: int, *, findings: bool) -> Cost:
    """For records of `sizes` characters, if all are clean or if all have `findings`. Tool calls are left out."""
    agents = [agent for agent in spec.manifest.agents if findings or agent.role in ("detect", None)]
    if not (agents and sizes):
        return Cost(0, 0, 0)
    counts = [
        1 if size <= profile.part_size else math.ceil(size / (PART_FILL * profile.part_size))
        for size in sizes
    ]
    sizes = [size // count for size, count in zip(sizes, counts, strict=True) for _ in range(count)]
    record = sum(sizes) / len(sizes) / CHARACTERS_PER_TOKEN
    once, each_turn = _ROUTING_CALLS.get(spec.preset, (0, 0))
    routing = once + each_turn * len(agents)
    calls = len(agents) + routing
    tokens = sum(_turn_tokens(agent, record, findings) for agent in agents) + routing * (
        record + 2 * TASK_TOKENS
    )
    limits = profile.model(spec.main_model)
    seconds = [
        math.ceil(len(sizes) / min(slots, limits.get("concurrency") or slots)) * calls * SECONDS_PER_CALL
    ]
    for name, amount in (("requests_per_minute", calls), ("tokens_per_minute", tokens)):
        seconds += [60 * amount * len(sizes) / limits[name]] if limits.get(name) else []
    turns = [
        (spec.model_of(each), _turn_tokens(each, record, findings), _written(each, findings))
        for each in agents
    ]
    turns += [(spec.main_model, record + 2 * TASK_TOKENS, EMPTY_REPLY_TOKENS)] * routing
    by_model = {
        name: Tokens(
            round(len(sizes) * sum(used - written for model, used, written in turns if model == name)),
            len(sizes) * sum(written for model, _, written in turns if model == name),
        )
        for name, _, _ in turns
    }
    return Cost(calls * len(sizes), round(tokens * len(sizes)), max(seconds), by_model)


def _written(agent: Agent, findings: bool) -> int:
    """How many of a turn's tokens are its reply."""
    return FINDINGS_TOKENS if findings and agent.role in ("detect", None) else EMPTY_REPLY_TOKENS


def _turn_tokens(agent: Agent, record: float, findings: bool) -> float:
    reads = (
        len(agent.system_message) / CHARACTERS_PER_TOKEN
        + TASK_TOKENS
        + (0 if agent.role == "annotate" else record)
    )
    return reads + (FINDINGS_TOKENS if findings else EMPTY_REPLY_TOKENS)
