"""A team's run over a unit. Its preset chooses a route, and what the route missed runs after it."""

from collections.abc import Awaitable
from importlib import import_module

from reviewfleet.agents.final_answer import take_final_answer
from reviewfleet.agents.presets.fixed_order import FixedOrder
from reviewfleet.agents.presets.route import Route
from reviewfleet.agents.services import Host
from reviewfleet.agents.spec import CHOOSING_PRESETS, DEFAULT_PRESET, PRESETS
from reviewfleet.agents.state import Review
from reviewfleet.agents.unit import Unit


async def run_team(unit: Unit, host: Host, stages: Awaitable[None]) -> None:
    """When `stages` is done, the slices have the findings of the pipeline's stages."""
    spec, manifest = unit.spec, unit.spec.manifest
    is_side_by_side = spec.keeps_answers and spec.preset == DEFAULT_PRESET
    if not is_side_by_side:
        await stages
    if not unit.open:
        return
    review = Review(unit, host)
    order = FixedOrder(route := Route(review))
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
