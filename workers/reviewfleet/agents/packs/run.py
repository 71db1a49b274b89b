"""A pack's review: the detectors and the checks side by side, then each filter, then the annotators."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.packs.detect import PackDetect
from reviewfleet.agents.packs.judge import PackAnnotate, PackFilter
from reviewfleet.agents.packs.role import PackRole
from reviewfleet.agents.packs.state import PackReview
from reviewfleet.agents.presets.fixed_order import FixedOrder
from reviewfleet.agents.presets.route import Route
from reviewfleet.agents.turn import Turn, TurnEnd
from reviewfleet.errors import CannotStart, ReviewError
from reviewfleet.pipeline.checking import check_record, orders_in
from reviewfleet.pipeline.run import add_checked

ANSWERS = "answers"  # Ends the name of each step that holds what an agent said, by record.
_ROLES: dict[str | None, type[PackRole]] = {
    "detect": PackDetect,
    "filter": PackFilter,
    "annotate": PackAnnotate,
}


async def run_pack(review: PackReview, checking: AbstractAsyncContextManager[None]) -> None:
    """Leaves each record's findings among its candidates. `checking` is its turn at the process's checks."""
    manifest, order = review.manifest, FixedOrder(_PackRoute(review))
    if len(review.members) > 1 and any(
        orders_in(each.shown, review.spec) for each in review.members.values()
    ):
        raise ReviewError("one of its records addresses the reviewer")  # An earlier release planned it.
    async with review.runtime:
        await _together([*map(order.give_turn, manifest.with_role("detect")), _run_checks(review, checking)])
        for agent in manifest.with_role("filter"):
            await order.give_turn(agent)
        for member in review.members.values():
            member.candidates.remove_excluded()
        await _together(map(order.give_turn, manifest.with_role("annotate")))
    detectors = manifest.with_role("detect")
    readers = {agent.name for agent in [each for each in detectors if not each.reads] or detectors}
    for member in review.members.values():
        member.has_finding = any(
            readers & {each.author, *each.seconded_by} for each in member.candidates.entries()
        )


class _PackRoute(Route):
    review: PackReview

    async def take(self, agent: Agent, targets: Sequence[Agent] = ()) -> TurnEnd:
        review = self.review
        role = _ROLES[agent.role](review, agent)
        end = await Turn(role).take()
        # An answer with a note, such as a fallback's, is not the one that was asked for.
        if role.learned and agent.name not in review.noted:
            await review.services.keep(f"{agent.name}/{ANSWERS}", role.learned)
            for member in review.members.values():
                member.answers |= role.learned.get(member.key, {})
        return end


async def _run_checks(review: PackReview, checking: AbstractAsyncContextManager[None]) -> None:
    # One record at a time in the whole process, so that the loop goes on sending and receiving calls.
    async with checking:
        for member in review.members.values():
            await asyncio.sleep(0)
            found = check_record(member.record, review.spec, review.index, "record")
            add_checked(found, review.manifest, member.candidates, member.trail)


async def _together(steps: Iterable[Awaitable[None]]) -> None:
    """Each runs to its end even if another fails, since a call in flight is paid for."""
    errors = [each for each in await asyncio.gather(*steps, return_exceptions=True) if each is not None]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, CannotStart))
