import json

import pytest

from reviewfleet.evaluation.scores import sign_test, wilson
from team import finding, number_of, playing, record

JSON = ("--format", "json")


def case(number, right, kind="conflict", **fields):
    return {
        "id": f"c{number}",
        "record": record(number, **fields),
        "path": "unit",
        "wrong": "kilograms",
        "right": right,
        "kind": kind,
    }


def test_intervals_and_tests_match_published_values():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert (sign_test(0, 0), sign_test(6, 0), sign_test(2, 8)) == (1, 2 / 64, 112 / 1024)


def test_each_measure_is_counted_and_two_runs_are_compared(fleet, model):
    def detector(request):
        return {
            1: [finding()],  # Fixed as the maintainers did.
            2: [finding(suggested="litres"), finding("name", "Rainfall", "Snow")],  # Found, and one more.
            3: [finding(current="inches", suggested="feet")],  # Flags only the corrected value.
            4: "I would rather not.",
        }[number_of(request)]

    model.script = playing(primary=detector)
    fleet.worker()
    path = fleet.write(
        "cases.jsonl",
        [case(1, "millimetres"), case(2, "millimetres"), case(3, "inches", "incorrect"), case(4, "inches")],
    )
    ran = fleet.run("eval", path, *JSON, "--output", "team.json")
    summary = json.loads(ran.out)
    overall = summary["overall"]
    assert [(overall[name]["count"], overall[name]["of"]) for name in ("found", "fixed", "false_alarm")] == [
        (2, 4),
        (1, 4),
        (1, 3),
    ]
    assert overall["other_findings"]["mean"] == pytest.approx(1 / 3)
    assert (ran.code, overall["incomplete"], overall["calls"]) == (3, 2, len(model.requests))
    assert summary["by_kind"]["incorrect"]["false_alarm"]["count"] == 1

    compared = fleet.run("eval", path, "--manifest", "checks.yml", "--compare", "team.json")
    assert compared.code == 0 and "Found: 0 more, 2 fewer (p = 0.5, which could be chance)" in compared.out


def test_cases_are_made_from_a_curators_decisions(local):
    records = [{"id": name, "note": "Local goverment"} for name in "AB"]
    jobs = local.run("review", local.write("in.jsonl", records), "--format", "jsonl").lines
    common = {
        "path": "note",
        "current": "Local goverment",
        "suggested": "Local government",
        "issue_category": "Typo / Language",
    }
    decisions = [
        {"job_id": job["job_id"], "record": job["record"], "decision": verdict, **common}
        for job, verdict in zip(jobs, ("accept", "reject"), strict=True)
    ]
    local.write("decisions.json", {"format": "reviewfleet-decisions", "version": 1, "decisions": decisions})
    assert local.run("cases", "decisions.json", "--output", "cases.jsonl").code == 0
    kinds = json.loads(local.run("eval", "cases.jsonl", *JSON).out)["by_kind"]
    assert (
        kinds["typo"]["fixed"]["count"],
        kinds["rejected"]["found"],
        kinds["rejected"]["false_alarm"]["count"],
    ) == (1, None, 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "not valid JSON"),
        ({"record": {}}, "path"),
        (case(1, "x") | {"path": "no"}, "no field"),
        (case(1, "x", unit="g"), "`wrong`"),
    ],
)
def test_a_bad_case_is_named_by_its_line(local, line, message):
    lines = [json.dumps(case(1, "x")), line if isinstance(line, str) else json.dumps(line)]
    ran = local.run("eval", local.write("cases.jsonl", "\n".join(lines)))
    assert ran.code == 2 and "line 2" in ran.err and message in ran.err


def test_real_errors_are_all_scored(local, corpus):
    ran = local.run("eval", str(corpus / "corrections.jsonl"), "--limit", "30", *JSON)
    summary = json.loads(ran.out)
    assert (ran.code, summary["overall"]["incomplete"]) == (0, 0)
    assert sum(kind["cases"] for kind in summary["by_kind"].values()) == summary["overall"]["cases"] == 30
