"""What a release stored must open in every later one. Never regenerate these files; add one for a new format."""

import json
from pathlib import Path

from release import load
from reviewfleet import MetadataReviewerClient
from team import RESULT, finding, listed


def by_task(request):
    if '"keep"' in request.text:
        return {"keep": [1]}
    return (
        [{"id": 1, "issue_category": "Inconsistency / Conflict", "issue_severity": 4}]
        if listed(request)
        else [finding()]
    )


def test_a_format_1_batch_opens_and_finishes(fleet, model, redis_server):
    keys = json.loads(Path(__file__).with_name("format_1.json").read_text())
    load(redis_server.client, {key: stored | {"ttl": 3600} for key, stored in keys.items()})
    done, failed, started, queued = MetadataReviewerClient.connect().list_jobs(all_clients=True)
    assert done.result == [finding(issue_category="Inconsistency / Conflict", issue_severity=4)]
    assert [event["event"] for event in done.trail].count("call") == 5
    assert "no usable reply" in failed.error
    assert (started.status, started.usage["calls"], queued.status) == ("pending", 2, "pending")

    # The stored manifest keeps its own prompts, so agents are told apart by what they are asked for.
    model.script = by_task
    fleet.worker()
    assert fleet.run("retry", done.batch_id).code == 0
    assert [job.result for job in (failed, started, queued)] == [RESULT] * 3
