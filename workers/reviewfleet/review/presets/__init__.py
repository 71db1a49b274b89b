"""Who speaks when. A preset chooses a route; what the route missed runs after it."""

from importlib import import_module

from reviewfleet.review.last_word import last_word
from reviewfleet.review.presets.fixed_order import FixedOrder
from reviewfleet.review.presets.route import Route
from reviewfleet.review.spec import CHOOSING_PRESETS, DEFAULT_PRESET, PRESETS
from reviewfleet.review.state import Review


async def run_team(review: Review) -> None:
    route = Route(review)
    order = FixedOrder(route)
    if review.spec.preset == DEFAULT_PRESET or len(review.manifest.agents) < 2:
        await order.round_robin()
    else:
        # On demand: a worker that only runs the fixed order never loads AutoGen's team classes.
        await import_module(f"{__name__}.{PRESETS[review.spec.preset]}").run(route)
    await _account_for_detectors(review, order)
    await _hear_last_word(review)
    for agent in (*review.manifest.with_role("filter"), *review.manifest.with_role("annotate")):
        if review.has_unseen_findings(agent):
            await order.after_route(agent, "it left findings for this agent to see")


async def _account_for_detectors(review: Review, order: FixedOrder) -> None:
    detectors = review.manifest.with_role("detect")
    missed = [agent for agent in detectors if not review.has_had_turn(agent)]
    for agent in missed:
        if missed == detectors:
            await order.after_route(agent, "no detector had a turn in it")
        elif review.spec.preset in CHOOSING_PRESETS:
            review.trail.note(agent.name, "was not called on")
        else:
            review.trail.gap(agent.name, f"the run ended before {agent.name}'s turn")


async def _hear_last_word(review: Review) -> None:
    """Where no detector has answered, the last turn's JSON is the team's findings."""
    talkers = [agent for agent in review.manifest.agents if agent.role is None]
    if review.manifest.output == "findings" and talkers and not review.was_searched:
        remark, items = await last_word(review, among=talkers)
        review.worksheet.add(remark.agent.name, review.worksheet.verified(remark.agent.name, items))
