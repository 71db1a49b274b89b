import re

import pytest

from reviewfleet import MetadataReviewerClient
from reviewfleet.records.parts import CONTEXT_KEY
from rig import until
from scripted import HANG, Failure
from team import finding, play, playing, speaker

WAVES = [f"Wave {number} ran in spring. " for number in range(150)]
NOTES = "".join([*WAVES[:100], "The goverment paid for it. ", *WAVES[100:]])


def codebook():
    variables = [
        {"name": f"v{number}", "label": "How many people usually live and eat together in this household"}
        for number in range(60)
    ]
    variables[41]["label"] = "Recieved benefits"
    return {"title": "Harbour survey", "notes": NOTES, "variables": variables}


@pytest.fixture(autouse=True)
def small_parts(fleet):
    fleet.configure(part_size=1500)


def fixes(job):
    return {path: value for found in job.result for path, value in found["suggested_metadata"].items()}


EXPECTED = {"notes": NOTES.replace("goverment", "government"), "variables[41].label": "Received benefits"}


def test_parts_are_reviewed_by_a_worker_and_merged_with_the_original_paths(fleet, model):
    about_context = finding(f'["{CONTEXT_KEY}"].title', "Harbour survey", "Port survey")
    model.script = playing(secondary=[about_context])
    fleet.worker()
    job = MetadataReviewerClient.connect().submit(codebook())
    job.wait_sync(60)
    assert fixes(job) == EXPECTED and not job.partial
    assert job.usage["calls"] == len(model.requests) > 10
    assert all(
        "Harbour survey" in request.text for request in model.requests if speaker(request) == "primary"
    )
    assert max(len(request.text) for request in model.requests if speaker(request) == "primary") < 2000


def test_a_failed_part_makes_the_result_partial_and_retry_runs_only_that_part(fleet, model):
    model.script = lambda request: Failure(400, "no") if "Recieved" in request.text else play(request)
    fleet.worker()
    job = MetadataReviewerClient.connect().submit(codebook())
    job.wait_sync(60)
    assert job.partial and re.match(r"part \d+ of \d+ .* was not reviewed", job.notes[0])

    model.script = play
    model.requests.clear()
    assert fleet.run("retry", job.job_id).code == 0
    assert fixes(job) == EXPECTED and len(model.requests) == 5


def test_cancelling_stops_every_part_and_retry_goes_on(fleet, model):
    model.script = playing(critic=HANG)
    fleet.worker()
    job = MetadataReviewerClient.connect().submit(codebook())
    until(lambda: sum(speaker(request) == "critic" for request in model.requests) == 2)
    assert "parts are being reviewed" in job.waiting_for
    job.cancel()
    until(lambda: not model.in_flight)
    model.script = play
    assert fleet.run("retry", job.job_id).code == 0 and fixes(job) == EXPECTED


def test_a_record_whose_parts_all_fail_fails(review, model):
    model.script = lambda request: Failure(400, "no")
    assert review(codebook()).status == "failed"
