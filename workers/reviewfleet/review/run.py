"""One review, from record to result."""

import asyncio
from typing import Any

from reviewfleet.review.checks import run_checks
from reviewfleet.review.fixed_order import FixedOrder
from reviewfleet.review.last_word import last_word
from reviewfleet.review.services import Services
from reviewfleet.review.spec import Spec
from reviewfleet.review.state import Review
from reviewfleet.review.trail import Trail
from reviewfleet.review.worksheet import CHECKS_AUTHOR
from teamgate import GatedRuntime, Policy, ToolGate

LARGE_RECORD = 20_000  # Characters above which checks would hold up the other reviews on the loop.


async def review_record(record: dict[str, Any], spec: Spec, services: Services, trail: Trail) -> Any:
    """The ranked findings, or with `output: json` the team's own JSON. `trail` fills as it goes."""
    review = Review(record, spec, services, trail)
    manifest = review.manifest
    # One runtime for each review: teams that share one leak, and slow each other down.
    async with GatedRuntime(ToolGate(Policy())) as runtime:
        await _run_checks(review)
        order = FixedOrder(review, runtime)
        await order.round_robin()
        for agent in manifest.with_role("detect"):
            if not review.has_spoken(agent):
                trail.gap(agent.name, f"the run ended before {agent.name}'s turn")
        await _hear_last_word(review)
        await order.catch_up()
        return await _result(review)


async def _run_checks(review: Review) -> None:
    if not (names := review.manifest.checks):
        return
    if len(review.record_json) > LARGE_RECORD:
        findings = await asyncio.to_thread(run_checks, names, review.record)
    else:
        findings = run_checks(names, review.record)
    review.trail.add("checks", CHECKS_AUTHOR, names=list(names), findings=len(findings))
    review.worksheet.add(CHECKS_AUTHOR, findings)


async def _hear_last_word(review: Review) -> None:
    """Where no detector has answered, the last turn's JSON is the team's findings."""
    talkers = [agent for agent in review.manifest.agents if agent.role is None]
    if review.manifest.output == "findings" and talkers and not review.was_searched:
        remark, items = await last_word(review, among=talkers)
        review.worksheet.add(remark.agent.name, review.worksheet.verified(remark.agent.name, items))


async def _result(review: Review) -> Any:
    manifest, worksheet = review.manifest, review.worksheet
    if manifest.output == "json":
        return (await last_word(review, among=manifest.agents))[1]
    if manifest.with_role("filter"):
        worksheet.demote_excluded()
    else:
        worksheet.remove_excluded()
    return worksheet.result()
