"""One review, from record to result."""

import asyncio
from typing import Any

from reviewfleet.checks import run_checks
from reviewfleet.checks.rule import Context
from reviewfleet.review.agents.final_answer import final_answer
from reviewfleet.review.candidates import CHECKS_AUTHOR
from reviewfleet.review.presets import run_team
from reviewfleet.review.state import Review

LARGE_RECORD = 20_000  # Characters above which checks would hold up the other reviews on the loop.


async def run_review(review: Review) -> Any:
    """The ranked findings, or with `output: json` the team's own JSON."""
    manifest = review.manifest
    async with review.runtime:
        await _run_checks(review)
        await run_team(review)
        if manifest.output == "json":
            return (await final_answer(review, among=manifest.agents))[1]
    if manifest.with_role("filter"):
        review.candidates.demote_excluded()
    else:
        review.candidates.remove_excluded()
    return review.candidates.result()


async def _run_checks(review: Review) -> None:
    if not (names := review.manifest.checks):
        return
    if len(review.record_json) > LARGE_RECORD:
        findings = await asyncio.to_thread(
            run_checks, names, review.record, Context(words=review.manifest.known_words)
        )
    else:
        findings = run_checks(names, review.record, Context(words=review.manifest.known_words))
    review.trail.add("checks", CHECKS_AUTHOR, names=list(names), findings=len(findings))
    review.candidates.add(CHECKS_AUTHOR, findings)
