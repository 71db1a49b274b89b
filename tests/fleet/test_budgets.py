"""A budget holds against what the scripted provider really billed."""

import json
import re

import pytest
from aiohttp import web

from reviewfleet.store import Store
from rig import until
from scripted import HANG, Failure, Reply
from team import RESULT, SINGLY, number_of, play, record

JSONL = ("--format", "jsonl")
PRICED = {"default": {"provider": "openai", "model": "scripted", "price": {"input": 2, "output": 10}}}


def bill(requests):
    return sum(sum(request.billed) for request in requests)


def dollars(requests):
    return sum(2 * read + 10 * written for read, written in (each.billed for each in requests)) / 1e6


def thinking(tokens, **more):
    return lambda request: Reply(json.dumps(play(request)), thinking=tokens, **more)


def prose(number, words):
    return " ".join(f"Gauge {number} measures rainfall near station {at}." for at in range(words // 7))


def uneven(count):
    """Small records, and then large ones, of which some are reviewed in parts."""
    return [record(n, notes=prose(n, 0 if n < count // 2 else 1500 * (1 + n % 3))) for n in range(count)]


@pytest.fixture
def usage(redis_server):
    """What the latest batch has counted."""
    store = Store(redis_server.url)
    return lambda: next(store.jobs.batches()).usage


def test_refused_replies_are_counted_and_stop_at_the_budget(fleet, model, usage):
    model.script = lambda _: Reply("I can't help with that. " * 40, finish="content_filter")
    fleet.worker()
    path = fleet.write("in.jsonl", [record(number) for number in range(100)])
    ran = fleet.run("review", *SINGLY, path, "--max-tokens", "20000")
    assert ran.code == 3 and "budget of 20000 tokens; raise --max-tokens" in ran.err
    assert 16_000 < bill(model.requests) == usage().tokens <= 20_000


def test_a_server_that_counts_no_tokens_is_used_and_its_thinking_is_feared(fleet, model):
    reply = {"choices": [{"message": {"role": "assistant", "content": "[]"}, "finish_reason": "stop"}]}
    model.script = lambda _: web.json_response(reply)
    fleet.worker()
    command = (
        "review",
        fleet.write("in.jsonl", [record(number) for number in range(20)]),
        *SINGLY,
        "--fresh",
    )
    assert fleet.run(*command, "--max-tokens", "30000").code == 3
    assert 0 < sum(request.most_tokens for request in model.requests) < 30_000
    assert fleet.run(*command).code == 0


def test_a_gateway_that_adds_a_long_prompt_is_found_out_by_one_request(fleet, model):
    reply = {"choices": [{"message": {"role": "assistant", "content": "[]"}, "finish_reason": "stop"}]}
    usage = {"prompt_tokens": 20_000, "completion_tokens": 100}
    model.script = lambda _: web.json_response(reply | {"usage": usage})
    fleet.worker()
    path = fleet.write("in.jsonl", [record(number) for number in range(20)])
    assert fleet.run("review", *SINGLY, path, "--max-tokens", "50000").code == 3
    assert len(model.requests) == 2


def test_two_workers_keep_to_one_budget_with_packs_and_parts_of_uneven_size(fleet, model, usage):
    fleet.configure(models=PRICED)
    fleet.wait_for(fleet.worker(wait=False), fleet.worker(wait=False))
    model.script, path = thinking(500), fleet.write("in.jsonl", uneven(40))
    ran = fleet.run("review", path, "--max-tokens", "60000", *JSONL)
    assert ran.code == 3 and 45_000 < bill(model.requests) == usage().tokens <= 60_000
    assert any(line["status"] == "done" for line in ran.lines)

    limit = round(dollars(model.requests) + 0.1, 2)
    ran = fleet.run("retry", ran.lines[0]["batch_id"], "--max-tokens", "9000000", "--max-cost", str(limit))
    assert ran.code == 3 and limit - 0.05 < dollars(model.requests) <= limit


def test_a_reply_that_the_budget_cut_short_is_never_a_result(fleet, model, usage):
    model.script = lambda request: f"[]\n\n{'On second thought, ' * 2000}\n\n{json.dumps(play(request))}"
    fleet.worker()
    review = ("review", *SINGLY, fleet.write("in.jsonl", [record()]), *JSONL)
    ran = fleet.run(*review, "--max-tokens", "4000")
    assert (ran.code, ran.lines[0]["status"], ran.lines[0]["findings"]) == (3, "pending", None)
    assert 3000 < bill(model.requests) == usage().tokens <= 4000
    model.script = play
    assert fleet.run(*review).lines[0]["findings"] == RESULT


def test_a_budget_too_small_for_one_call_is_refused_and_says_what_is_enough(fleet, model, redis_server):
    fleet.configure(models=PRICED)
    fleet.worker()
    review = ("review", fleet.write("in.jsonl", [record(n, notes=prose(n, 300)) for n in range(4)]))
    for flag, tiny in (("--max-tokens", "1000"), ("--max-cost", "0.001")):
        model.requests.clear()
        refused = fleet.run(
            *review, flag, tiny, "--preset", "GraphFlow" if "cost" in flag else "RoundRobinGroupChat"
        )
        assert refused.code == 2 and not model.requests
    assert not list(Store(redis_server.url).jobs.batches())
    enough = re.search(r"needs up to ([\d,]+) tokens", fleet.run(*review, "--max-tokens", "1000").err)[1]
    fleet.run(*review, "--max-tokens", enough.replace(",", ""))
    assert model.requests and fleet.run(*review).code == 0
    assert fleet.run(*review, "--max-tokens", "1").code == 0  # Unchanged records need no call.


def test_a_record_that_is_too_dear_holds_up_no_other(fleet, model):
    fleet.worker()
    path = fleet.write("in.jsonl", [record(1, notes=prose(1, 2500)), record(2, unit="millimetres")])
    ran = fleet.run("review", *SINGLY, path, "--max-tokens", "4000", *JSONL)
    assert [line["status"] for line in ran.lines] == ["pending", "done"] and "a call needs" in ran.err


def test_test_calls_are_counted(fleet, model, usage):
    failures = [Failure(503)] * 3
    model.script = lambda request: failures.pop() if failures and number_of(request) else play(request)
    fleet.worker()
    assert fleet.run("review", *SINGLY, fleet.write("in.jsonl", [record()])).code == 0
    assert any(each.text == "{}" for each in model.requests) and usage().tokens == bill(model.requests)


def test_a_dead_workers_calls_count_in_full_and_the_batch_goes_on(fleet, model, usage):
    fleet.configure(lease=1)
    model.script, worker = lambda _: HANG, fleet.worker()
    path = fleet.write("in.jsonl", [record(number) for number in range(3)])
    running = fleet.start("review", *SINGLY, path, "--max-tokens", "40000")
    until(lambda: len(model.requests) == 1)  # The first request goes alone.
    worker.kill()
    model.script = play
    fleet.worker()
    ran = fleet.finish(running)
    assert ran.code == 0 and "and perhaps" in ran.err and usage().tokens == bill(model.requests)
    assert 8192 < usage().unconfirmed_tokens <= 10_000


def test_a_cancelled_call_counts_in_full(fleet, model, usage, redis_server):
    model.script, jobs = lambda _: HANG, Store(redis_server.url).jobs
    fleet.worker()
    fleet.run("review", *SINGLY, fleet.write("in.jsonl", [record()]), "--max-tokens", "40000", "--detach")
    until(lambda: model.requests)
    jobs.cancel(next(jobs.batches()).job_ids())
    assert until(lambda: usage().unconfirmed_tokens) > model.requests[0].most_tokens
    assert not redis_server.client.keys("rf:reserved:*")
