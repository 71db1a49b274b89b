"""Prices, --max-cost and --sample, from the command line."""

import json
import re

import pytest

from scripted import Failure
from team import SINGLY, bare, number_of, play, record

JSONL = ("--format", "jsonl")
PRICE = {"input": 2, "output": 10}


def scripted(name="scripted", **settings):
    return {"provider": "openai", "model": name, **settings}


def cost(usage):
    return (2 * usage["prompt_tokens"] + 10 * usage["completion_tokens"]) / 1e6


def figures(text, title):
    line = re.search(rf"{title}: (.*)", text)[1].replace("95%", "").replace(",", "")
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", line)]


@pytest.fixture
def priced(fleet):
    """A fleet whose worker knows a price that its submitters don't."""
    settings = fleet.write("worker.yml", {"models": {"default": scripted(price=PRICE)}})
    fleet.worker(env={"REVIEWFLEET_CONFIG": settings})
    return fleet


def test_a_budget_in_money_pauses_the_batch_until_it_is_raised(priced, model):
    path = priced.write("in.jsonl", [record(number) for number in range(12)])
    full, half = (
        priced.run("review", *SINGLY, path, "--dry-run", *JSONL, *more).lines[0]["if_findings"]
        for more in ((), ("--batch-api",))
    )
    assert full["cost"] == pytest.approx(cost(full)) == 2 * half["cost"]
    assert full["tokens"] == full["prompt_tokens"] + full["completion_tokens"]

    paused = priced.run("review", *SINGLY, path, "--max-cost", "0.01", *JSONL)
    assert paused.code == 3 and "budget of $0.01; raise --max-cost" in paused.err
    assert 0.006 <= sum(line["usage"]["cost"] for line in paused.lines) <= 0.01
    batch_id = paused.lines[0]["batch_id"]
    assert "budget of $0.01;" in priced.run("retry", batch_id, "--max-tokens", "1000000").err
    assert "budget of $0.02;" in priced.run("retry", batch_id, "--max-cost", "$0.02").err

    finished = priced.run("review", *SINGLY, path, "--max-cost", "5", *JSONL)
    spent = sum(cost(line["usage"]) for line in finished.lines)
    assert finished.code == 0 and len(model.requests) == 60
    assert "(0 cached)" in finished.err and f"${spent:.4f}" in finished.err


def test_each_call_is_priced_by_the_model_that_answered(fleet, review, model):
    own = scripted("down", price={"input": 500, "output": 500}, fallback=["spare"])
    fleet.configure(models={"own": own, "spare": scripted("spare", price=PRICE)})
    model.script = lambda request: Failure(401) if request.model == "down" else []
    team = bare("first", "second")
    team["agents_manifest"][0]["model"] = "own"
    job = review(record(), team)
    (fallen,) = (event for event in job.trail if event.get("model") == "openai:spare")
    assert job.usage["cost"] == pytest.approx(cost(fallen))
    assert (job.usage["calls"], job.usage["unpriced_calls"]) == (2, 1)


def test_max_cost_is_refused_at_once_for_an_unknown_price_or_a_bad_amount(local, model):
    local.configure(
        models={"default": scripted(price=PRICE, fallback=["spare"]), "spare": scripted("gpt-4o")}
    )
    path = local.write("in.jsonl", [record()])
    refused = local.run("review", path, "--max-cost", "1")
    assert refused.code == 2 and "price of openai:gpt-4o is unknown" in refused.err
    assert "price unknown" in local.run("review", path, "--model", "spare", "--dry-run").out
    for amount in ("0", "nan", "1,50"):
        refused = local.run("review", path, "--max-cost", amount)
        assert refused.code == 2 and "not an amount" in refused.err
    assert not model.requests


def test_a_sample_forecasts_the_whole_and_is_not_paid_for_again(priced, model):
    model.script = lambda request: f"<think>{'hm ' * 300}</think>{json.dumps(play(request))}"
    records = [record(number, unit="millimetres" if number % 2 else "kilograms") for number in range(30)]
    path = priced.write("in.jsonl", "".join(f"{json.dumps(each)}\n" for each in records) + "{oops\n")
    first = priced.run("review", *SINGLY, path, "--sample", "5", "--format", "json")
    assert first.code == 0 and len(json.loads(first.out)) == 5 and "1 unreadable record" in first.err
    assert len({number_of(request) for request in model.requests} - {None}) == 5
    assert "only estimated" in priced.run("review", *SINGLY, path, "--sample", "5").err

    second = priced.run("review", *SINGLY, path, "--sample", "12", *JSONL)
    assert sum(bool(line["reused_from"]) for line in second.lines) == 5
    likely, low, high = figures(second.err, "Records with findings")
    assert likely == round(30 / 12 * sum(bool(line["findings"]) for line in second.lines))
    assert low <= 15 <= high

    rest = priced.run("review", *SINGLY, path, *JSONL).lines
    assert len(model.requests) == 15 * 5 + 15 * 2
    paid = sum(line["usage"]["cost"] for line in rest)
    assert figures(second.err, "The 18 not yet reviewed")[-1] == pytest.approx(paid, rel=0.25)
    whole = paid + sum(line["usage"]["cost"] for line in (*json.loads(first.out), *second.lines))
    assert figures(second.err, "All of them")[-1] == pytest.approx(whole, rel=0.25)


def test_a_sample_is_checked_against_the_whole_catalogue(priced, redis_server):
    path = priced.write("in.jsonl", [record(number) for number in range(30)])
    ran = priced.run("review", path, "--sample", "2", "--manifest", "checks.yml", *JSONL)
    assert json.loads(redis_server.client.get(f"rf:index:{ran.lines[0]['batch_id']}"))["records"] == 30
    assert "Forecast for all 30 records" in ran.err and "tokens" not in ran.err
