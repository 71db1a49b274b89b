"""One review, from record to result."""

import asyncio
from functools import partial

from reviewfleet.agents.candidates import CHECKS_AUTHOR, Candidate, Candidates
from reviewfleet.agents.final_answer import final_answer
from reviewfleet.agents.manifest import Manifest
from reviewfleet.agents.presets import run_team
from reviewfleet.agents.state import Review
from reviewfleet.agents.trail import Trail
from reviewfleet.findings.finding import OwnJson, Result
from reviewfleet.pipeline.checking import Extent, check_record

LARGE_RECORD = 20_000  # Characters above which checks would hold up the other reviews on the loop.


async def run_review(review: Review, extent: Extent = "record") -> Result:
    """The ranked findings, or with `output: json` the team's own JSON."""
    manifest = review.manifest
    async with review.runtime:
        await _run_checks(review, extent)
        await run_team(review)
        if manifest.output == "json":
            return OwnJson((await final_answer(review, among=manifest.agents))[1])
    if manifest.with_role("filter"):
        review.candidates.demote_excluded()
    else:
        review.candidates.remove_excluded()
    return review.candidates.result()


async def _run_checks(review: Review, extent: Extent) -> None:
    check = partial(check_record, review.record, review.spec, review.index, extent)
    found = await asyncio.to_thread(check) if len(review.record_json) > LARGE_RECORD else check()
    add_checked(found, review.manifest, review.candidates, review.trail)


def add_checked(found: list[Candidate], manifest: Manifest, candidates: Candidates, trail: Trail) -> None:
    if found or manifest.checks:
        trail.add("checks", CHECKS_AUTHOR, names=list(manifest.checks), findings=len(found))
    candidates.add_checked(found)
