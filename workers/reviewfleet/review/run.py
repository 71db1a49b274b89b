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
from reviewfleet.review.worksheet import CHECKS_AUTHOR, Worksheet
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


async def _result(review: Review) -> Any:
    manifest, worksheet = review.manifest, review.worksheet
    if manifest.output == "json":
        return (await last_word(review))[1]
    if not manifest.has_roles:
        remark, items = await last_word(review)
        author = remark.agent.name
        worksheet = Worksheet(review.record, manifest.exclusions, [author], review.trail)
        worksheet.add(author, worksheet.verified(author, items))
    if manifest.with_role("filter"):
        worksheet.demote_excluded()
    else:
        worksheet.remove_excluded()
    return worksheet.result()
