"""The one pipeline. `check` runs it in its own process with no agents, and a worker runs all of it.

A stage is an async function of a unit. It calls `add` on a slice with what it finds there, or sets its `error`.
"""

import asyncio
from collections.abc import Awaitable, Callable

from reviewfleet.agents.services import Host, together
from reviewfleet.agents.unit import Unit
from reviewfleet.errors import ReviewError, ReviewfleetError
from reviewfleet.pipeline import rules

Stage = Callable[[Unit], Awaitable[None]]

STAGES: list[Stage] = [rules.run]  # In order. The agents come after them, and judge what they found.


async def run(unit: Unit, host: Host | None = None) -> None:
    if host is None or not unit.spec.manifest.agents or unit.slices[0].extent == "rest":
        await _run_stages(unit)
    else:
        await _run_with_team(unit, host)
    if host and unit.spec.manifest.confirmer and unit.slices[0].extent == "rest":
        from reviewfleet.agents.doubts.inquiry import inquire_alone  # It loads AutoGen.

        await inquire_alone(unit, host)
    if host and unit.spec.filler:
        from reviewfleet.agents.drafts.run import run_filler  # It loads AutoGen.

        await run_filler(unit, host, unit.spec.filler)


async def _run_with_team(unit: Unit, host: Host) -> None:
    from reviewfleet.agents.team import run_team  # It loads AutoGen.

    # The team is handed the stages under way, since a pack's detectors need not wait for them.
    stages = asyncio.create_task(_run_stages(unit))
    await together([stages, run_team(unit, host, stages)])


async def _run_stages(unit: Unit) -> None:
    for stage in STAGES:
        try:
            await stage(unit)
        except ReviewfleetError:
            raise
        except Exception as error:  # A pack is then halved, until the record stands alone.
            raise ReviewError(f"the stage {stage.__module__} failed: {error!r}") from error
