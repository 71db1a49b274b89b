"""A team's run over a unit. Its preset chooses a route, and what the route missed runs after it."""

from collections.abc import Awaitable, Sequence
from importlib import import_module

from reviewfleet.agents import prompts
from reviewfleet.agents.doubts.inquiry import Inquiry
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.presets.fixed_order import FixedOrder
from reviewfleet.agents.presets.route import Route
from reviewfleet.agents.replies.reading import Unreadable, read_json
from reviewfleet.agents.roles.converse import Converse
from reviewfleet.agents.services import Host, UnusableReply
from reviewfleet.agents.spec import CHOOSING_PRESETS, DEFAULT_PRESET, PRESETS
from reviewfleet.agents.state import Review, Utterance
from reviewfleet.agents.turn import Turn
from reviewfleet.agents.unit import Unit
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import OwnJson
from reviewfleet.models.calls import Completion


async def run_team(unit: Unit, host: Host, stages: Awaitable[None]) -> None:
    """When `stages` is done, the slices have the findings of the pipeline's stages."""
    spec, manifest = unit.spec, unit.spec.manifest
    is_side_by_side = spec.keeps_answers and spec.preset == DEFAULT_PRESET
    if not is_side_by_side:
        await stages
    if not unit.open:
        return
    review = Review(unit, host, manifest.agents)
    order = FixedOrder(route := Route(review, Inquiry(review, host.docket)))
    async with review.runtime:
        if is_side_by_side:
            await order.side_by_side(stages)
        elif spec.preset == DEFAULT_PRESET or len(manifest.agents) < 2:
            await order.round_robin()
        else:
            # On demand: a worker that only runs the fixed order never loads AutoGen's team classes.
            await import_module(f"{__package__}.presets.{PRESETS[spec.preset]}").run(route)
        await _make_up_for_absence(route, order)
        await _account_for_detectors(review, order)
        # Where no detector has answered, the last turn's JSON is the team's findings.
        talkers = [agent for agent in manifest.agents if agent.role is None]
        if manifest.output == "findings" and talkers and not review.was_searched:
            await take_final_answer(review, among=talkers)
        for agent in (*manifest.in_phase("filter"), *manifest.in_phase("annotate")):
            if review.has_unseen_findings(agent):
                await order.after_route(agent, "it left findings for this agent to see")
        if manifest.output == "json":
            await take_final_answer(review, among=manifest.agents)
    for each in review.slices.values() if manifest.in_phase("filter") else ():
        each.candidates.demote_excluded()
    await route.inquiry.finish()


async def _make_up_for_absence(route: Route, order: FixedOrder) -> None:
    """An agent that a route avoided as unavailable still gets its turn: the job waits for it, unless it is optional."""
    review = route.review
    absent = [agent for agent in route.waiting(route.agents) if agent.name in route.were_unavailable]
    for agent in absent:
        if agent.phase == "detect" or (agent.role is None and agent.name in route.passed_over):
            await order.after_route(agent, "it was unavailable")
        elif agent.role is None:
            review.trail.gap(agent.name, f"{agent.name} was unavailable, and had no turn")
    spoken = [
        agent for agent in route.agents if any(utterance.agent is agent for utterance in review.conversation)
    ]
    if route.were_unavailable and spoken and not review.manifest.has_roles:
        late = review.conversation[-1].agent
        if late.name in route.passed_over and late is not spoken[-1]:
            await order.after_route(spoken[-1], f"it has the last word, and {late.name} spoke late")


async def _account_for_detectors(review: Review, order: FixedOrder) -> None:
    detectors = review.manifest.in_phase("detect")
    missed = [agent for agent in detectors if not review.has_had_turn(agent)]
    for agent in missed:
        if missed == detectors:
            await order.after_route(agent, "no detector had a turn in it")
        elif review.spec.preset in CHOOSING_PRESETS:
            review.trail.note(agent.name, "was not called on")
        else:
            review.trail.gap(agent.name, f"the run ended before {agent.name}'s turn")


async def take_final_answer(review: Review, among: Sequence[Agent]) -> None:
    """The result is the JSON of the last turn that one of `among` took. If it has none, its agent is asked again."""
    theirs = [utterance for utterance in review.conversation if utterance.agent in among]
    if not theirs:
        raise ReviewError("no agent that could review the record took a turn")
    said = [utterance for utterance in theirs if utterance.text.strip(" \n.*`") != "TERMINATE"]
    last = (said or theirs)[-1]
    try:
        return _take(review, last, last_try=False)
    except Unreadable as problem:
        review.trail.note(last.agent.name, f"asked again: {problem}")
        await Turn(_Restate(review, last, str(problem))).take()

    again = review.conversation[-1]
    problems = []
    for utterance in (again, last):
        try:
            return _take(review, utterance, last_try=True)
        except Unreadable as problem:
            problems.append(str(problem))
    raise UnusableReply(last.agent, [last.turn, again.turn], problems[0])


def _take(review: Review, utterance: Utterance, *, last_try: bool) -> None:
    if review.manifest.output == "findings":
        return Converse(review, utterance.agent).add_findings(utterance.reply, last_try=last_try)
    reading = read_json(utterance.reply.text)
    if reading.cut_off or utterance.reply.cut_off:
        raise Unreadable("it was cut off")
    (only,) = review.slices.values()
    only.own_json = OwnJson(reading.value)


class _Restate(Converse):
    def __init__(self, review: Review, last: Utterance, problem: str) -> None:
        super().__init__(review, last.agent.model_copy(update={"role": None, "tools": (), "handoffs": ()}))
        self.closing = prompts.ask_again(problem)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        """`take_final_answer` reads the reply."""
