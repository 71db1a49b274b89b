"""What a batch will cost, worked out from the prompts that it would send. Tool calls are left out."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reviewfleet.agents import prompts
from reviewfleet.agents.doubts.verdicts import MOST_ALONE, MOST_JOINED, show_questions
from reviewfleet.agents.drafts import GAP_RULES
from reviewfleet.agents.drafts.draft import FORM
from reviewfleet.agents.drafts.sources import MAX_PAGES
from reviewfleet.agents.drafts.task import Task
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.shown import show
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.unit import Slice
from reviewfleet.catalogue.index import Index
from reviewfleet.errors import ReviewError
from reviewfleet.links.places import links_in
from reviewfleet.models.calls import CHARACTERS_PER_TOKEN, Prompt
from reviewfleet.models.pricing import Tokens, cost_of
from reviewfleet.pipeline.rules import check
from reviewfleet.records.parts import split
from reviewfleet.records.record import Record
from reviewfleet.store import Store
from reviewfleet.store.profile import Profile
from reviewfleet.store.reviews import draft_key
from reviewfleet.store.views import Usage
from reviewfleet.submission.asking import Asking
from reviewfleet.submission.packing import plan_packing

SECONDS_PER_CALL = 5
MOST_MEASURED = 200  # Packs. The rest are taken to be like them.
# In characters.
FINDING, CANDIDATE, OPENING, VERDICT, EMPTY_REPLY, ROUTING = 250, 300, 400, 40, 20, 2_000
DRAFT, PAGE, ANSWER = 450, 3_000, 80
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
    is_joined: bool = False  # It only adds to another call.


def estimate(
    spec: Spec,
    records: Sequence[Record],
    profile: Profile,
    slots: int,
    *,
    findings: bool,
    index: Index | None = None,
    to_draft: Sequence[Task] = (),
    to_ask: Sequence[Asking] = (),
) -> Cost:
    """With `findings`, the models find one in each record. With an `index`, those of the checks count too."""
    if not (spec.models and (records or to_draft or to_ask)):
        return Cost(0, 0)

    def checked(each: Slice) -> int:
        try:
            return sum(entry.is_judged for entry in check(each, index)) if index else 0
        except ReviewError:  # Its review will fail, and say why.
            return 0

    packs = plan_packing(spec, records, profile).packs
    measured = packs[:: len(packs) // MOST_MEASURED + 1]
    weight, units = len(packs) / max(len(measured), 1), 0
    calls: list[_Call] = []
    for pack in measured:
        for slices in _units(spec, [records[at] for at in pack], profile.part_size):
            calls += _calls(spec, slices, sum(map(checked, slices.values())), len(slices) * findings)
            units += 1
    weighted = [(call, weight) for call in calls] + list(_drafting_calls(spec, to_draft))
    weighted += ((call, 1) for each in to_ask for call in _asking_calls(spec, each, findings=findings))
    return _total(
        weighted, units * weight or len(to_draft) + len(to_ask), profile.model(spec.main_model), slots
    )


def drafting_tasks(
    spec: Spec,
    records: Sequence[Record],
    index: Index,
    profile: Profile,
    store: Store | None,
    rejected: frozenset[str] = frozenset(),
) -> list[Task]:
    """One for each distinct record that the filler would be asked about. With a `store`, known drafts count."""
    if not spec.filler:
        return []
    slices: dict[str, Slice] = {}
    for record in records:
        own = Slice(record.data, spec, rejected=rejected)
        slices.setdefault(draft_key(profile, spec, own.shown), own).record_keys.append(record.key)
    known = store.reviews.drafts(list(slices)) if store else {}
    for key, each in slices.items():
        each.drafts = known.get(key, {})
        each.candidates.add_checked(check(each, index, only=GAP_RULES))
    tasks = (Task(each, index) for each in slices.values() if each.candidates.unsent())
    return [task for task in tasks if task.wanted]


def _drafting_calls(spec: Spec, tasks: Sequence[Task]) -> Iterator[tuple[_Call, float]]:
    measured = tasks[:: len(tasks) // MOST_MEASURED + 1]
    for task in measured:
        assert spec.filler
        read = sum(map(len, [spec.filler.system_message, FORM, spec.instructions or "", *task.paragraphs()]))
        pages = min(len(links_in(task.slice.shown)), MAX_PAGES) * PAGE if spec.links else 0
        call = _Call(spec.model_of(spec.filler), read + pages, EMPTY_REPLY + DRAFT * len(task.wanted))
        yield call, len(tasks) / len(measured)


def _asking_calls(spec: Spec, unit: Asking, *, findings: bool) -> Iterator[_Call]:
    critic, left = spec.manifest.confirmer, unit.questions
    assert critic
    is_joined = unit.may_join and (findings or unit.has_candidates)
    while asked := left[: MOST_JOINED if is_joined else MOST_ALONE]:
        read = len(show_questions(asked, is_joined=is_joined))
        read += 0 if is_joined else len(critic.system_message) + len(spec.instructions or "")
        yield _Call(spec.model_of(critic), read, EMPTY_REPLY + ANSWER * len(asked), is_joined)
        left, is_joined = left[len(asked) :], False


def opening_prompts(spec: Spec, records: Sequence[Record], part_size: int) -> Iterator[tuple[str, Prompt]]:
    """Near enough what each agent that reads the records is sent, and the name of its model."""
    # These take a while to import, and only a budget needs them.
    from autogen_core.models import SystemMessage, UserMessage

    from reviewfleet.agents.tools.builtin import BUILTIN_TOOLS
    from reviewfleet.agents.tools.toolbox import builtin_schema

    slices = next(_units(spec, records, part_size))
    for agent in (each for each in spec.manifest.agents if each.phase in ("detect", None)):
        user = UserMessage(content=_opening(spec, agent, slices), source="user")
        tools = [builtin_schema(name) for name in agent.tools if name in BUILTIN_TOOLS]
        schema = prompts.detect_schema(agent.gives) if agent.role else None
        yield spec.model_of(agent), Prompt([SystemMessage(content=agent.system_message), user], tools, schema)


def _units(spec: Spec, records: Sequence[Record], part_size: int) -> Iterator[dict[str, Slice]]:
    """The slices of a pack by name, or those of each part of a large record."""
    if len(prompts.compact(records[0].data)) <= part_size or spec.manifest.output != "findings":
        yield {f"r{number}": Slice(record.data, spec) for number, record in enumerate(records, 1)}
    else:
        yield from ({"r1": Slice(part.data, spec, "part")} for part in split(records[0].data, part_size))


def _opening(spec: Spec, agent: Agent, slices: dict[str, Slice]) -> str:
    """An agent's task, less the findings that it is shown."""
    from reviewfleet.agents.roles import ROLES  # It loads AutoGen.

    reads = agent.phase in ("detect", None) or (agent.phase == "filter" and not spec.is_packed)
    shown = show(slices, outlined=bool(agent.reads)).text if reads else ""
    return "\n\n".join(filter(None, [*ROLES[agent.role].form(spec, agent), shown, spec.instructions]))


def _calls(spec: Spec, slices: dict[str, Slice], checked: int, found: int) -> Iterator[_Call]:
    turns = 0
    for agent in spec.manifest.agents:
        is_reader = agent.phase in ("detect", None)
        judged = 0 if is_reader else found + (0 if spec.is_packed and agent.phase == "annotate" else checked)
        if is_reader or judged:
            openings = found * OPENING if spec.is_packed and agent.phase == "filter" else 0
            read = (
                len(agent.system_message) + len(_opening(spec, agent, slices)) + openings + judged * CANDIDATE
            )
            yield _Call(
                spec.model_of(agent), read, EMPTY_REPLY + (found * FINDING if is_reader else judged * VERDICT)
            )
            turns += 1
    if spec.manifest.agents and (routing := _ROUTING_CALLS.get(spec.preset)):
        call = _Call(spec.main_model, len(show(slices).text) + ROUTING, VERDICT)
        yield from [call] * (routing[0] + routing[1] * turns)


def _total(calls: list[tuple[_Call, float]], units: float, limits: Mapping[str, float], slots: int) -> Cost:
    read, written = Counter[str](), Counter[str]()
    for call, weight in calls:
        read[call.model] += round(weight * call.read / CHARACTERS_PER_TOKEN)
        written[call.model] += round(weight * call.written / CHARACTERS_PER_TOKEN)
    count = sum(weight for call, weight in calls if not call.is_joined)
    waves = math.ceil(units / min(slots, limits.get("concurrency") or slots))
    seconds = [waves * math.ceil(count / units) * SECONDS_PER_CALL * 1.0]
    for name, amount in (
        ("requests_per_minute", count),
        ("tokens_per_minute", read.total() + written.total()),
    ):
        seconds += [60 * amount / limits[name]] if limits.get(name) else []
    return Cost(round(count), max(seconds), {name: Tokens(read[name], written[name]) for name in read})


@dataclass(frozen=True)
class Quote:
    usage: Usage  # No call has a price unless every model has one.
    seconds: float


def quote(
    spec: Spec,
    records: Sequence[Record],
    profile: Profile,
    slots: int = 1,
    *,
    findings: bool,
    index: Index | None = None,
    to_draft: Sequence[Task] = (),
    to_ask: Sequence[Asking] = (),
) -> Quote:
    expected = estimate(
        spec, records, profile, slots, findings=findings, index=index, to_draft=to_draft, to_ask=to_ask
    )
    used = expected.by_model.values()
    costs = [
        cost_of(tokens, price, batched=spec.batch_api)
        for name, tokens in expected.by_model.items()
        if (price := profile.price(name))
    ]
    is_priced = len(costs) == len(used)
    usage = Usage(
        calls=expected.calls,
        prompt_tokens=sum(each.prompt_tokens for each in used),
        completion_tokens=sum(each.completion_tokens for each in used),
        cached_tokens=sum(each.cached_tokens for each in used),
        priced_calls=expected.calls if is_priced else 0,
        nanodollars=sum(costs) if is_priced else 0,
    )
    return Quote(usage, expected.seconds)
