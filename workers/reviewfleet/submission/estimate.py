"""What a batch will cost, worked out from the prompts that it would send. Tool calls are left out."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reviewfleet.agents import prompts
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.packs.prompts import EXCERPTS, detect_form, show_pack, shown_to
from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import Index
from reviewfleet.errors import ReviewError
from reviewfleet.models.calls import CHARACTERS_PER_TOKEN, Prompt
from reviewfleet.models.pricing import Tokens
from reviewfleet.pipeline.checking import check_record
from reviewfleet.records.record import Record
from reviewfleet.store.connection import to_json
from reviewfleet.store.profile import Profile
from reviewfleet.submission.packing import plan_packing

SECONDS_PER_CALL = 5
PART_FILL = 0.7  # How much of a large record's part is the record itself.
MOST_MEASURED = 200  # Records or packs. The rest are taken to be like them.
# In characters.
FINDING, CANDIDATE, OPENING, VERDICT, EMPTY_REPLY, ROUTING = 250, 300, 400, 40, 20, 2_000
_ROUTING_CALLS = {"SelectorGroupChat": (0, 1), "MagenticOneGroupChat": (2, 1)}  # Once, and for each turn.


@dataclass(frozen=True)
class Cost:
    calls: int
    seconds: float
    by_model: Mapping[str, Tokens] = field(default_factory=dict)


class _Call(NamedTuple):
    model: str
    read: float  # Characters.
    written: float


def estimate(
    spec: Spec,
    records: Sequence[Record],
    profile: Profile,
    slots: int,
    *,
    findings: bool,
    index: Index | None = None,
) -> Cost:
    """With `findings`, the models find one in each record. With an `index`, those of the checks count too."""
    if not (spec.models and records):
        return Cost(0, 0)

    def checked(at: int) -> int:
        try:
            found = check_record(records[at].data, spec, index, "record") if index else []
        except ReviewError:  # Its review will fail, and say why.
            return 0
        return sum(each.finding.confidence == "sure" and not each.is_unsent for each in found)

    packing = plan_packing(spec, records, profile)
    calls: list[tuple[float, _Call]] = []
    for weight, pack in _measured(packing.packs):
        own = _pack_calls(spec, [records[at] for at in pack], sum(map(checked, pack)), len(pack) * findings)
        calls += ((weight, call) for call in own)
    jobs = float(len(packing.packs))
    for weight, (at,) in _measured([[at] for at in packing.alone]):
        size, found = len(to_json(records[at].data)), checked(at)
        parts = 1 if size <= profile.part_size else math.ceil(size / (PART_FILL * profile.part_size))
        jobs += weight * parts
        shown = len(to_json(spec.manifest.withheld.shown(records[at].data)))
        for part in range(parts):
            own = _calls(spec, shown / parts, (found + part) // parts, int(findings))
            calls += ((weight, call) for call in own)
    return _total(calls, jobs, profile.model(spec.main_model), slots)


def _measured(jobs: list[list[int]]) -> list[tuple[float, list[int]]]:
    """Evenly spaced jobs, each with how many it stands for."""
    some = jobs[:: len(jobs) // MOST_MEASURED + 1]
    return [(len(jobs) / len(some), job) for job in some]


def _calls(spec: Spec, size: float, checked: int, found: int) -> Iterator[_Call]:
    turns, candidates = 0, checked + found
    for agent in spec.manifest.agents:
        fixed = len(agent.system_message) + len(_form(spec, agent)) + len(spec.instructions or "")
        if agent.role in ("detect", None):
            yield _Call(spec.model_of(agent), fixed + size, EMPTY_REPLY + found * FINDING)
        elif candidates:
            read = fixed + candidates * CANDIDATE + (size if agent.role == "filter" else 0)
            yield _Call(spec.model_of(agent), read, EMPTY_REPLY + candidates * VERDICT)
        turns += agent.role in ("detect", None) or bool(candidates)
    once, each_turn = _ROUTING_CALLS.get(spec.preset, (0, 0))
    yield from [_Call(spec.main_model, size + ROUTING, VERDICT)] * (once + each_turn * turns)


def _pack_calls(spec: Spec, records: list[Record], checked: int, found: int) -> Iterator[_Call]:
    named = _named(spec, records)
    for agent in spec.manifest.agents:
        model, fixed = spec.model_of(agent), len(agent.system_message) + len(spec.instructions or "")
        if agent.role == "detect":
            read = sum(map(len, detect_form(spec.manifest, agent))) + len(show_pack(shown_to(agent, named)))
            yield _Call(model, fixed + read, EMPTY_REPLY + found * FINDING)
        elif candidates := found + (checked if agent.role == "filter" else 0):
            context = len(EXCERPTS) + found * OPENING if agent.role == "filter" else 0
            read = fixed + len(_form(spec, agent)) + context + candidates * CANDIDATE
            yield _Call(model, read, EMPTY_REPLY + candidates * VERDICT)


def opening_prompts(
    spec: Spec, records: Sequence[Record], part_size: int, *, is_pack: bool
) -> Iterator[tuple[str, Prompt]]:
    """Near enough what each agent that reads the records is sent, and the name of its model."""
    # These take a while to import, and only a budget needs them.
    from autogen_core.models import SystemMessage, UserMessage

    from reviewfleet.agents.tools.builtin import BUILTIN_TOOLS, BuiltinTools
    from teamgate.functions import as_tool

    named = _named(spec, records)
    for agent in (each for each in spec.manifest.agents if each.role in ("detect", None)):
        if is_pack:
            task = [*detect_form(spec.manifest, agent), show_pack(shown_to(agent, named))]
        else:
            task = [_form(spec, agent), prompts.show_record(to_json(named["r1"])[:part_size])]
        user = UserMessage(content="\n\n".join([*task, spec.instructions or ""]), source="user")
        tools = [
            as_tool(getattr(BuiltinTools({}), name)).schema for name in agent.tools if name in BUILTIN_TOOLS
        ]
        schema = prompts.detect_schema(agent.gives) if agent.role else None
        yield spec.model_of(agent), Prompt([SystemMessage(content=agent.system_message), user], tools, schema)


def _named(spec: Spec, records: Sequence[Record]) -> dict[str, dict[str, Any]]:
    shown = spec.manifest.withheld.shown
    return {f"r{number}": shown(record.data) for number, record in enumerate(records, 1)}


def _form(spec: Spec, agent: Agent) -> str:
    exclusions = spec.manifest.exclusions.describe()
    return {
        "detect": prompts.detect_form(agent.gives)
        + ("" if spec.manifest.with_role("filter") else exclusions),
        "filter": prompts.FILTER_FORM + exclusions,
        "annotate": prompts.annotate_form(agent.gives or ("category", "severity")),
        None: prompts.STANDARD_SCHEMA + exclusions,
    }[agent.role]


def _total(calls: list[tuple[float, _Call]], jobs: float, limits: Mapping[str, float], slots: int) -> Cost:
    read, written = Counter[str](), Counter[str]()
    for weight, call in calls:
        read[call.model] += round(weight * call.read / CHARACTERS_PER_TOKEN)
        written[call.model] += round(weight * call.written / CHARACTERS_PER_TOKEN)
    count = sum(weight for weight, _ in calls)
    waves = math.ceil(jobs / min(slots, limits.get("concurrency") or slots))
    seconds = [waves * math.ceil(count / jobs) * SECONDS_PER_CALL * 1.0]
    for name, amount in (
        ("requests_per_minute", count),
        ("tokens_per_minute", read.total() + written.total()),
    ):
        seconds += [60 * amount / limits[name]] if limits.get(name) else []
    return Cost(round(count), max(seconds), {name: Tokens(read[name], written[name]) for name in read})
