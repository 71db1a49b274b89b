"""Sibling records reviewed together: every guarantee of a job holds for each of them."""

import json
import threading

import pytest

from reviewfleet import InputError, MetadataReviewerClient
from reviewfleet.agents.assets import Assets
from reviewfleet.store import Store
from rig import until
from scripted import HANG, Failure, Reply
from team import (
    ORDER,
    RESULT,
    bare,
    events,
    finding,
    listed,
    packed,
    play,
    playing,
    record,
    routing,
    speaker,
    turns,
)

TEAM = "catalogue.yml"
SHARED = "Readings are taken over the hole year, at every gauge in the valley."


def catalogue(count=12, **fields):
    """Every third record has the wrong unit."""
    return [record(n, unit="millimetres" if n % 3 else "kilograms", **fields) for n in range(1, count + 1)]


def expected(records):
    return [RESULT if each["unit"] == "kilograms" else [] for each in records]


def results(jobs):
    """Less the duplicates, since these siblings are alike on purpose."""
    return [[each for each in job.wait_sync(60) if each["rule"] != "duplicate_record"] for job in jobs]


def ended(jobs):
    until(lambda: all(job.status not in ("pending", "running") for job in jobs))
    return [job.status for job in jobs]


def shown(model, agent="primary"):
    return [[each["idno"] for each in packed(r).values()] for r in model.requests if speaker(r) == agent]


@pytest.fixture
def store(fleet):
    store = Store(fleet.env["REVIEWFLEET_REDIS_URL"])
    yield store
    store.close()


def test_a_pack_costs_one_call_a_role_and_gives_each_record_its_result_and_trail(new_client, model, store):
    records = catalogue(remark=SHARED)
    jobs = new_client().submit_many(records, TEAM)
    assert results(jobs) == expected(records)
    assert sorted(turns(model)) == ["categorizer", "critic", "primary", "secondary", "severity_scorer"]
    assert [request.text.count(SHARED) for request in model.requests if speaker(request) == "primary"] == [1]
    assert [len(events(job, "call")) for job in jobs[:3]] == [2, 2, 5]
    batch, views = store.jobs.batch(jobs[0].batch_id), list(store.jobs.jobs([job.job_id for job in jobs]))
    assert batch.usage.calls == sum(view.usage.calls for view in views) == 5
    assert batch.usage.tokens == sum(view.usage.tokens for view in views)
    assert (batch.findings, batch.counts["done"], batch.parked, batch.state) == (4, 12, 0, "finished")


def test_a_slip_in_shared_text_is_in_every_record_and_a_conflict_in_one(new_client, model):
    def quote(path, **more):
        return {
            "detected_issue": "Wrong.",
            "path": path,
            "current": "the hole year",
            "suggested": "the whole year",
            **more,
        }

    records = [record(n, unit="millimetres", notes=f"Gauge {n}. {SHARED}") for n in (1, 2, 3)]
    conflict = quote("§1", current="valley", suggested="hills", conflicts_with="r2.name")
    pasted = finding("r3.name", "Rainfall", "Snowfall", conflicts_with="r1.idno")
    model.script = playing(primary=[quote("§1"), conflict], secondary=[pasted, quote("r1.name")])
    jobs = new_client().submit_many(records, TEAM)
    changes = [
        sorted(edit["right"] for found in result for edit in found["edits"]) for result in results(jobs)
    ]
    assert changes == [["whole"], ["hills", "whole"], ["Snowfall", "whole"]]
    assert [each["evidence"][0]["records"] for each in jobs[2].result if each["evidence"]] == [["REC-1"]]
    (critic,) = (request for request in model.requests if speaker(request) == "critic")
    assert sum("whole" in each["suggested"] and each.get("times", 1) for each in listed(critic)) == 3


@pytest.mark.parametrize("stray", [finding(), finding("§1", "hole", "whole", conflicts_with="name")])
def test_a_finding_that_never_names_its_record_leaves_no_record_clean(new_client, model, stray):
    model.script = playing(primary=[finding("r3.unit"), stray])
    client, records = new_client(), catalogue(3, notes=SHARED)
    jobs = client.submit_many(records, TEAM)
    assert results(jobs) == expected(records) and all(job.partial for job in jobs)
    model.script = play
    assert not any(
        job.reused_from for job in client.submit_many(records, TEAM) if job.wait_sync(60) is not None
    )


def test_a_pack_with_too_many_findings_is_halved_and_a_repeated_name_is_not_expanded(new_client, model):
    def script(request):
        if speaker(request) == "primary" and len(packed(request)) == 4:
            return [finding("r1.unit")] * 101
        if speaker(request) == "primary":
            return [finding("r1.notes", "hole", "§1" * 1_000), finding("r1.unit")]
        return play(request)

    model.script, records = script, catalogue(4, notes=SHARED)
    jobs = new_client().submit_many(records, TEAM)
    assert results(jobs) == expected(records) and not any(job.partial for job in jobs)
    assert sorted(map(len, shown(model))) == [2, 2, 4]


def test_findings_that_are_worded_alike_are_judged_apart_and_name_no_pack(new_client, model):
    alike = [finding(f"r{n}.unit") | {"detected_issue": f"r{n} is unlike r1."} for n in (2, 3)]
    model.script = playing(primary=alike, critic={"drop": [{"id": 1}], "keep": [2]})
    found = results(new_client().submit_many([record(n) for n in (1, 2, 3)], TEAM))
    assert [[each["detected_issue"] for each in own] for own in found] == [
        [],
        [],
        ["this record is unlike REC-1."],
    ]


def test_the_twins_of_a_cancelled_record_pay_nothing_more(new_client, model, store):
    def script(request):
        store.jobs.cancel([f"{next(store.jobs.batches()).batch_id}-1"])
        return play(request)

    model.script = script
    jobs = new_client().submit_many([record()] * 9, TEAM)
    assert ended(jobs) == ["cancelled"] + ["done"] * 8 and len(model.requests) == 5


def test_a_finding_that_names_no_record_is_asked_for_again(new_client, model):
    model.script = playing(primary=([finding()],))
    records = catalogue(3)
    assert results(new_client().submit_many(records, TEAM)) == expected(records)
    assert turns(model).count("primary") == 2


@pytest.mark.parametrize(
    ("agent", "refusal"),
    [
        ("primary", Failure(400, "flagged by the content filter", "content_filter")),
        ("primary", Reply('{"findings":[{"pa', finish="length")),
        ("secondary", "I won't."),
        ("critic", Failure(400, "maximum context length exceeded", "context_length_exceeded")),
    ],
)
def test_a_record_that_spoils_a_call_fails_alone(new_client, model, agent, refusal):
    def script(request):
        if speaker(request) == "primary" and agent == "critic":
            return [
                each | {"detected_issue": "The unit is wrong." + "!" * (name == "REC-6")}
                for each, name in zip(
                    play(request),
                    [r["idno"] for r in packed(request).values() if r["unit"] == "kilograms"],
                    strict=True,
                )
            ]
        is_spoilt = (
            speaker(request) == agent and ("wrong.!" if agent == "critic" else '"REC-6"') in request.text
        )
        return refusal if is_spoilt else play(request)

    model.script, records = script, catalogue()
    jobs = new_client().submit_many(records, TEAM)
    assert ended(jobs) == ["failed" if number == 5 else "done" for number in range(12)]
    assert [job.result for job in jobs if job.status == "done"] == expected(records[:5] + records[6:])
    other = "secondary" if agent == "primary" else "primary"
    assert turns(model).count(other) == 1, "a half starts from what its pack was told"
    assert jobs[5].error and jobs[5].trail


def test_editing_one_record_costs_one_small_pack(new_client, model):
    client, records = new_client(), catalogue(70)
    results(client.submit_many(records, TEAM))
    model.requests.clear()
    records[4] = record(5, unit="kilograms")
    jobs = client.submit_many(records, TEAM)
    assert results(jobs) == expected(records)
    assert shown(model) == [["REC-5"]] and len(model.requests) == 5
    assert [number for number, job in enumerate(jobs) if not job.reused_from] == [4]
    model.requests.clear()
    assert results(client.submit_many(records, TEAM)) == expected(records) and not model.requests
    assert (
        results(client.submit_many(records, TEAM, fresh=True)) == expected(records) and len(shown(model)) == 4
    )


@pytest.mark.parametrize("manifest", [TEAM, None])
def test_identical_records_are_reviewed_once(new_client, model, manifest):
    jobs = new_client().submit_many([record()] * 600, manifest, fresh=True)
    assert results(jobs) == [RESULT] * 600 and jobs[1].reused_from == jobs[0].job_id
    assert turns(model).count("critic") == 2  # One request to Redis ends 500 jobs at most.


@pytest.mark.parametrize("manifest", [TEAM, None])
def test_a_cancelled_record_takes_no_other_with_it_and_can_be_retried(new_client, model, store, manifest):
    go_on = threading.Event()
    model.script = lambda request: play(request) if go_on.is_set() else HANG
    records = [
        record(1, name=None),
        record(1, name=None),
        record(2),
    ]  # With no title, they are no duplicates.
    client = new_client()
    jobs = client.submit_many(records, manifest)
    until(lambda: model.requests and jobs[2].status == "running")
    store.jobs.cancel([job.job_id for job in jobs])
    until(lambda: all(request.abandoned for request in model.requests))
    assert ended(jobs) == ["cancelled"] * 3

    def cancel_first(request):
        store.jobs.cancel([jobs[0].job_id])
        return play(request)

    model.script = cancel_first
    store.jobs.retry([job.job_id for job in jobs])
    views = lambda: list(store.jobs.jobs([job.job_id for job in jobs]))  # noqa: E731
    until(lambda: [view.status for view in views()] == ["cancelled", "done", "done"])
    model.script = play
    store.jobs.retry([jobs[0].job_id])
    until(lambda: [view.result_json() for view in views()] == [RESULT] * 3)
    assert store.jobs.batch(jobs[0].batch_id).findings == 3


def test_a_pack_parks_in_an_outage_and_its_records_say_why(fleet, new_client, model, store):
    fleet.configure(breakers={"fail_max": 1, "reset_timeout": 0.3}, lease=1)
    model.script = playing(critic=Failure(503, "down"))
    records = catalogue()
    jobs = new_client().submit_many(records, TEAM)
    until(
        lambda: (
            store.jobs.batch(jobs[0].batch_id).parked == 12
            and "open" in (store.jobs.job(jobs[1].job_id).waiting_for or "")
        )
    )
    model.script = play
    assert results(jobs) == expected(records) and turns(model).count("primary") == 1
    assert [event["available"] for event in events(jobs[0], "mark") if event["agent"] == "critic"][-1:] != [
        False
    ]
    assert store.jobs.batch(jobs[0].batch_id).parked == 0


def test_a_killed_workers_pack_goes_on_from_its_journal(fleet, model):
    fleet.configure(lease=1)
    model.script = playing(critic=(HANG,))
    first, records = fleet.worker(), catalogue()
    with MetadataReviewerClient.connect(fleet.env["REVIEWFLEET_REDIS_URL"]) as client:
        jobs = client.submit_many(records, TEAM)
        until(lambda: "critic" in turns(model))
        first.kill()
        fleet.worker()
        assert results(jobs) == expected(records)
    assert (turns(model).count("primary"), turns(model).count("secondary")) == (1, 1)


def test_a_packs_tools_pass_the_gate_and_show_in_the_trails_of_its_findings(new_client, model):
    model.script = playing(
        critic=(
            Reply(
                tool_calls=[
                    ("read_field", {"path": "r3.idno"}),
                    ("catalogue_values", {"path": "r3.unit"}),
                    ("spellcheck", {"text": "a"}),
                ]
            ),
        )
    )
    jobs = new_client().submit_many(catalogue(3), TEAM)
    results(jobs)
    field, values, _ = next(request.tool_results for request in model.requests if request.tool_results)
    assert "REC-3" in field and json.loads(values)["usual_values"] == {"millimetres": 2}
    assert [[each["allowed"] for each in events(job, "verdict")] for job in jobs[1:]] == [
        [],
        [True, True, False],
    ]


def test_a_fallbacks_answers_are_noted_and_not_reused(fleet, model):
    spare = {"provider": "openai", "model": "spare"}
    fleet.configure(
        models={"main": {"provider": "openai", "model": "main", "fallback": ["spare"]}, "spare": spare}
    )
    model.script = lambda request: (
        Failure(503, "down") if request.model == "main" and speaker(request) == "critic" else play(request)
    )
    fleet.worker("--model", "main")
    with MetadataReviewerClient.connect(fleet.env["REVIEWFLEET_REDIS_URL"]) as client:
        jobs = client.submit_many(catalogue(3), TEAM)
        results(jobs)
        assert [bool(job.notes) for job in jobs] == [False, False, True]
        model.script = play
        model.requests.clear()
        results(client.submit_many(catalogue(3), TEAM))
    assert shown(model) == [["REC-3"]]


def test_review_packs_several_records_within_the_cap_the_context_and_the_budget(local, model):
    def review(*options):
        model.requests.clear()
        return local.run("review", path, "--model", "openai:small", "--fresh", "--format", "jsonl", *options)

    records = [
        each | {"notes": " ".join(str(n * 1000 + at) for at in range(200))}
        for n, each in enumerate(catalogue(), 1)
    ]
    path = local.write("in.jsonl", records)
    assert [job["findings"] for job in review("--pack", "5").lines] == expected(records)
    assert sorted(map(len, shown(model))) == [2, 5, 5]
    local.configure(models={"small": {"provider": "openai", "model": "small", "context_tokens": 4200}})
    stopped = review("--max-tokens", "6000")
    assert "budget" in stopped.err and len(shown(model)) <= 2
    assert {len(pack) for pack in shown(model)} == {3}


def test_the_estimate_is_within_a_fifth_of_a_run(local, model):
    model.script = lambda request: {"findings": []} if packed(request) else play(request)
    path = local.write("in.jsonl", [*catalogue(70, notes=SHARED), record(99, notes="The goverment pays.")])
    command = ("review", path, "--model", "openai:x", "--format", "jsonl")
    guess, jobs = local.run(*command, "--dry-run").lines[0]["if_clean"], local.run(*command).lines
    for name in ("calls", "prompt_tokens"):
        assert guess[name] == pytest.approx(sum(job["usage"][name] for job in jobs), rel=0.2)


def test_a_rejected_key_pauses_the_packs_and_halves_none(local, model):
    model.script = lambda request: (
        play(request) if request.key == "right" else Failure(401, "Incorrect API key")
    )
    command = (
        "review",
        local.write("in.jsonl", catalogue()),
        "--model",
        "openai:x",
        "--pack",
        "4",
        "--format",
        "jsonl",
    )
    ran = local.run(*command)
    assert ran.code == 2 and ran.err.count("OPENAI_API_KEY") == 1 and len(model.requests) <= 6
    fixed = local.run(*command, env={"OPENAI_API_KEY": "right"}).lines
    assert [job["findings"] for job in fixed] == expected(catalogue()) and fixed[0]["batch_id"] == ran.lines[
        0
    ]["batch_id"]


@pytest.mark.parametrize("preset", ["GraphFlow", "SelectorGroupChat", "MagenticOneGroupChat", "Swarm"])
def test_every_preset_reads_packs_and_pays_nothing_for_unchanged_ones(new_client, model, preset):
    model.script, client, records = routing(ORDER), new_client(), catalogue(6, notes=SHARED)
    assert results(client.submit_many(records, TEAM, preset)) == expected(records)
    assert list(map(len, shown(model))) == [6]
    model.requests.clear()
    again = client.submit_many(records, TEAM, preset)
    assert (
        results(again) == expected(records) and not model.requests and all(job.reused_from for job in again)
    )


def test_a_team_without_roles_reads_packs_unless_it_gives_its_own_json(fleet, new_client, model):
    model.script = lambda request: [finding("r3.unit")]
    fleet.write("bare.yml", bare("first", "second", pack=5))
    found = results(new_client().submit_many(catalogue(3), "bare.yml"))
    assert list(map(len, found)) == [0, 0, 1] and len(model.requests) == 2
    fleet.write("own.yml", bare("first", pack=5, output="json"))
    with pytest.raises(InputError, match="packs need a team that gives findings"):
        new_client().submit_many(catalogue(2), "own.yml")


def test_eval_keeps_a_case_from_its_correction_and_puts_it_among_its_siblings(local, model):
    cases = [
        {"record": record(n), "path": "unit", "wrong": "kilograms", "right": "millimetres"} for n in (2, 30)
    ]
    siblings = local.write("all.jsonl", [record(n, unit="millimetres") for n in range(1, 13)])
    ran = local.run(
        "eval",
        local.write("cases.jsonl", cases),
        "--catalogue",
        siblings,
        "--pack",
        "4",
        "--model",
        "openai:x",
        "--format",
        "json",
    )
    assert sorted(shown(model)) == [["REC-1", "REC-2", "REC-3", "REC-4"]] * 2 + [["REC-30"]] * 2
    overall = json.loads(ran.out)["overall"]
    assert (overall["found"]["count"], overall["false_alarm"]["count"]) == (2, 0), overall


def test_a_finding_goes_when_the_sibling_that_proved_it_has_changed(new_client, model):
    client, records = new_client(), [record(n, unit="millimetres") for n in (1, 2, 3)]
    model.script = playing(primary=[finding("r3.name", "Rainfall", "Snowfall", conflicts_with="r1.name")])
    assert [len(each) for each in results(client.submit_many(records, TEAM))] == [0, 0, 1]
    model.script, records[0] = play, records[0] | {"name": "Rainfall in the hills, in millimetres"}
    assert results(client.submit_many(records, TEAM)) == [[], [], []]


def test_a_record_that_was_found_clean_in_a_pack_is_read_again_when_it_comes_alone(new_client, model):
    client, records = new_client(), [record(n, unit="millimetres") for n in (1, 2)]
    results(client.submit_many(records, TEAM))
    assert client.submit(records[0], TEAM).wait_sync(60) == []
    assert shown(model) == [["REC-1", "REC-2"], ["REC-1"]]


def test_a_field_that_is_no_longer_excluded_is_read(fleet, new_client, model):
    team, records = Assets().load(TEAM).model_dump(mode="json", exclude_defaults=True), catalogue(3)
    found = []
    for fields in (["unit"], []):
        fleet.write(name := f"team{len(fields)}.yml", team | {"exclusions": {"fields": fields}})
        model.script = playing(primary=[], secondary=[]) if fields else play
        found.append(results(new_client().submit_many(records, name)))
    assert found == [[[], [], []], expected(records)]
