"""A long text is stored once, however many findings it has. What that saves is measured by bench/long."""

import csv
import io
import json

import pytest

from results import change
from reviewfleet.api.contract import JobAnswer
from reviewfleet.report.sheets import MAX_CELL, to_csv
from reviewfleet.store import Store
from reviewfleet.store.migrations.files_marks import is_rejected, marks
from rig import until
from scripted import Failure
from team import bare, finding

FILLER = "".join(f"The team went to village {number} in spring. " for number in range(100))
PASSAGES = 12
CHECKS = bare(checks=["spelling"])
AGENT = {"agents_manifest": [{"name": "primary", "role": "detect", "system_message": "primary"}]}


def notes(*slips):
    return "".join(f"{FILLER}The {slips[at % len(slips)]} paid for it.\n" for at in range(PASSAGES))


def weigh_in_tonnes(request):
    return [finding("notes", "kilograms", "tonnes")] if "kilograms" in request.text else []


@pytest.fixture(autouse=True)
def a_part_for_each_passage(fleet):
    fleet.configure(part_size=6000)


def stored(redis_server, job):
    fields = redis_server.client.hgetall(f"rf:job:{job.job_id}")
    return "texts" in fields, sum(len(value) for name, value in fields.items() if name != "record")


def test_the_checks_give_a_split_text_the_finding_that_the_whole_would_have(review, fleet, redis_server):
    text = notes("goverment", "comittee")
    split = review({"notes": text}, CHECKS)
    fleet.configure(part_size=10**6)
    unsplit = review({"notes": text}, CHECKS)
    assert [redis_server.client.hexists(f"rf:job:{job.job_id}", "parts") for job in (split, unsplit)] == [
        1,
        0,
    ]
    assert split.result == unsplit.result
    (found,) = split.result
    assert found["suggested_metadata"] == {"notes": notes("government", "committee")}
    assert type(found["suggested_metadata"]) is dict and len(found["edits"]) == PASSAGES
    assert all(stored(redis_server, job)[1] < 1.3 * len(text) for job in (split, unsplit))


def test_an_agents_findings_stay_apart_and_share_one_text(review, model, redis_server):
    model.script, text = weigh_in_tonnes, notes("kilograms")
    job = review({"notes": text}, AGENT)
    is_compact, size = stored(redis_server, job)
    assert is_compact and size < 1.3 * len(text)
    assert len({id(found["current_metadata"]["notes"]) for found in job.result}) == 1
    places = [at for at in range(len(text)) if text.startswith("kilograms", at)]
    assert [found["suggested_metadata"]["notes"] for found in job.result] == [
        f"{text[:at]}tonnes{text[at + 9 :]}" for at in places
    ]

    store = Store(redis_server.url)
    view = store.jobs.job(job.job_id)
    store.close()
    rows = list(csv.DictReader(io.StringIO(to_csv([view]).decode("utf-8-sig"))))
    assert [len(row["suggested"]) for row in rows] == [MAX_CELL] * PASSAGES and "tonnes" in rows[0][
        "suggested"
    ]
    assert json.loads(JobAnswer.of(view, "").model_dump_json())["data"] == job.result


def test_a_result_with_no_long_text_is_stored_as_it_is_shown(review, redis_server):
    job = review({"notes": "The goverment paid for it."}, CHECKS)
    fields = redis_server.client.hgetall(f"rf:job:{job.job_id}")
    assert json.loads(fields["result"]) == job.result != []


def test_a_partial_result_with_a_long_text_is_copied_to_a_twin_and_retried(
    new_client, fleet, model, redis_server
):
    model.script = lambda request: (
        Failure(400, "no") if "Postscript" in request.text else weigh_in_tonnes(request)
    )
    record = {"notes": notes("kilograms") + f"{FILLER}Postscript: kilograms."}
    fleet.write("team.yml", AGENT)
    jobs = new_client().submit_many([record, record], "team.yml")
    assert [len(job.wait_sync(60)) for job in jobs] == [PASSAGES] * 2
    assert jobs[0].partial and jobs[1].reused_from == jobs[0].job_id and jobs[1].result == jobs[0].result
    assert stored(redis_server, jobs[1])[0]

    model.script = weigh_in_tonnes
    store = Store(redis_server.url)
    assert store.jobs.retry([job.job_id for job in jobs]) == 2
    store.close()
    until(lambda: all(job.status == "done" for job in jobs))
    assert [len(job.result) for job in jobs] == [PASSAGES + 1] * 2


def test_marks_of_whole_values_reject_a_finding_in_a_long_text():
    text = notes("goverment", "the comittee")
    one, both = text.replace("goverment", "government", 1), notes("government", "committee")
    found = change("notes", text, both)
    assert is_rejected("A", found, frozenset(marks("A", "notes", text, both)))
    assert not is_rejected("A", found, frozenset(marks("A", "notes", text, one)))
    assert not is_rejected("B", found, frozenset(marks("A", "notes", text, both)))
