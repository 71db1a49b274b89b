"""The filler's run over a unit. It comes after the team under every preset, and asks about each record alone."""

import asyncio

from reviewfleet.agents.drafts.drafting import Drafting
from reviewfleet.agents.drafts.task import Task
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.roles import ROLES
from reviewfleet.agents.services import Host, together
from reviewfleet.agents.turn import Turn
from reviewfleet.agents.unit import Unit
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.errors import Fault, ModelError, ReviewError, SetupError, Unavailable


async def run_filler(unit: Unit, host: Host, filler: Agent) -> None:
    tasks = [Task(each, unit.index) for each in unit.records if each.candidates.unsent()]
    await together(_fill(task, unit, host, filler) for task in tasks if task.gaps)


async def _fill(task: Task, unit: Unit, host: Host, filler: Agent) -> None:
    of = task.slice
    for gap in task.gaps:
        if gap.concept in of.drafts:
            of.trail.recalled(filler.name, of.drafts[gap.concept]["model"])
    if task.wanted:
        try:
            await _ask(task, unit, host, filler)
        except (Unavailable, ReviewError) as trouble:
            if isinstance(trouble, SetupError) or (
                isinstance(trouble, ModelError) and trouble.fault == Fault.SETUP
            ):
                raise
            of.trail.gap(filler.name, f"went on without {filler.name}, so its gaps have no drafts: {trouble}")
    task.suggest(filler.name)


async def _ask(task: Task, unit: Unit, host: Host, filler: Agent) -> None:
    await asyncio.to_thread(lexicon)  # The checks need it, and loading it would hold up the loop.
    if (trail := task.slice.trail) is not unit.trail:
        trail.watch(unit.trail.during)
    drafting = Drafting(task, unit, host, filler)
    async with drafting.runtime:
        if unit.spec.links and not await drafting.guards.marked():
            await drafting.read_links(unit.answers)
        task.slice.was_drafted = True
        # Whatever its manifest says, going on without it is decided here, and is not journalled.
        await Turn(ROLES[filler.role](drafting, filler.model_copy(update={"optional": False}))).take()
