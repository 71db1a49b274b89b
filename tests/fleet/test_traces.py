"""Traces as a collector gets them from real commands and workers."""

import json
import sys

import pytest

from collector import Collector
from reviewfleet import MetadataReviewerClient
from reviewfleet.fleet.tracing import provider
from rig import until
from scripted import Failure, Reply
from serving import Server
from team import ORDER, RESULT, play, playing, record, speaker

CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
ATTEMPT = "invoke_workflow review"
KEY = "sk-test-0123456789"
TRACE, CALLER = "ab" * 16, "cd" * 8
TOOL_TEAM = {
    "agents_manifest": [
        {"name": "primary", "system_message": "primary", "role": "detect", "tools": ["spellcheck"]}
    ]
}


@pytest.fixture
def collector():
    collector = Collector()
    yield collector
    collector.close()


def sending_to(collector, **more):
    return {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "20", **more}


def using_tools(request):
    """One call that runs, one that fails and one that is denied. Each quotes the record."""
    if speaker(request) != "primary" or request.tool_results:
        return play(request)
    calls = [("spellcheck", {"text": "Rainfall"}), ("spellcheck", {"text": ["Rainfall"]}), ("Rainfall", {})]
    return Reply("Rainfall, then.", calls)


def tree(spans):
    names = {span.id: span.name for span in spans}
    return sorted((names.get(span.parent, ""), span.name) for span in spans)


def test_a_command_and_its_worker_send_one_trace_with_no_record_text_before_they_end(local, model, collector):
    model.script = using_tools
    arguments = (local.write("Rainfall.json", record()), "--manifest", local.write("team.yml", TOOL_TEAM))
    env = sending_to(collector, OTEL_BSP_SCHEDULE_DELAY="600000")
    assert local.run("review", *arguments, "--model", "openai:scripted", env=env).code == 0

    spans, agent = collector.spans(), "invoke_agent primary"
    assert {(span.trace, span.service) for span in spans} == {(spans[0].trace, "reviewfleet")}
    steps = ["chat scripted", "execute_tool spellcheck", "gate spellcheck"] * 2 + ["gate"]
    assert tree(spans) == sorted(
        [("", "submit"), ("submit", ATTEMPT), (ATTEMPT, agent), *((agent, step) for step in steps)]
    )
    assert [span["reviewfleet.gate.allowed"] for span in collector.spans("gate")] == [True, True, False]
    assert [span["error.type"] for span in collector.spans("execute_tool")] == [None, "tool_error"]
    first, second = collector.spans("chat")
    assert (first["gen_ai.provider.name"], first["server.address"]) == ("openai", "127.0.0.1")
    assert [each["gen_ai.response.finish_reasons"] for each in (first, second)] == [["tool_call"], ["stop"]]
    assert collector.spans(ATTEMPT)[0]["reviewfleet.findings"] == 1
    assert not any(map(collector.saw, ["Rainfall", "kilograms", "REC-1", KEY]))


def test_a_job_that_parks_and_moves_stays_in_its_trace_and_counts_each_call_once(fleet, model, collector):
    fleet.configure(breakers={"fail_max": 1, "reset_timeout": 0.2, "max_reset_timeout": 0.2})
    model.script = playing(critic=Failure(503, "Rainfall"))
    first = fleet.worker(env=sending_to(collector))
    job = MetadataReviewerClient.connect().submit(record())
    assert collector.wait_for(ATTEMPT)[0]["reviewfleet.outcome"] == "parked"
    first.terminate()
    first.wait()
    model.script = play
    second = fleet.worker(env=sending_to(collector))
    assert job.wait_sync(60) == RESULT
    until(lambda: collector.spans(ATTEMPT)[-1]["reviewfleet.outcome"] == "done")

    (root,), attempts = collector.spans("queued"), collector.spans(ATTEMPT)
    assert {(span.trace, span.parent) for span in attempts} == {(root.trace, root.id)}
    assert {span["reviewfleet.worker"] for span in attempts} == {first.name, second.name}
    answered = [span for span in collector.spans("chat") if span.error is None]
    assert sorted(span["gen_ai.agent.name"] for span in answered) == sorted(ORDER)
    assert sum(span["gen_ai.usage.input_tokens"] for span in answered) == job.usage["prompt_tokens"]
    assert "reviewfleet.replayed" in collector.spans("invoke_agent primary")[-1].events
    assert not collector.saw("Rainfall")


def test_a_batch_has_a_trace_for_each_pack_and_each_large_record(fleet, model, collector):
    fleet.configure(part_size=2000)
    fleet.worker(env=sending_to(collector))
    large = record(99, variables=[{"label": f"Rain at gauge {n}"} for n in range(100)])
    path = fleet.write("all.jsonl", [*map(record, range(12)), large])
    assert fleet.run("review", path, "--manifest", "catalogue.yml", env=sending_to(collector)).code == 0
    until(lambda: sum(span["reviewfleet.job.id"].endswith("-13") for span in collector.spans(ATTEMPT)) == 2)

    (submit,), roots = collector.spans("submit"), collector.spans("queued")
    assert [(root.parent, root.links) for root in roots] == [("", [submit.id])] * 2
    traces = {root["reviewfleet.job.id"].partition("-")[2]: root.trace for root in roots}
    assert len({submit.trace, traces["p1"], traces["13"]}) == 3
    records = collector.wait_for("record", 12)
    assert {(span.trace, span["reviewfleet.findings"]) for span in records} == {(traces["p1"], 1)}
    runs = [span["reviewfleet.job.id"] for span in collector.spans(ATTEMPT) if span.trace == traces["13"]]
    assert len(runs) >= 4 and any(job_id.endswith("-13.2") for job_id in runs)
    assert len(collector.spans("chat")) == len(model.requests)


def test_a_record_that_fails_in_a_pack_is_in_the_packs_trace(fleet, model, collector):
    model.script = lambda request: Failure(400) if "REC-2" in str(request.body) else play(request)
    fleet.worker(env=sending_to(collector))
    assert fleet.run("review", fleet.write("all.jsonl", list(map(record, range(4))))).code == 3
    records = collector.wait_for("record", 4)
    outcomes = {span["reviewfleet.job.id"][-1]: span["reviewfleet.outcome"] for span in records}
    assert outcomes == {"1": "done", "2": "done", "3": "failed", "4": "done"}
    assert len({span.trace for span in records}) == 1
    runs = collector.wait_for(ATTEMPT, 5)
    assert sorted(span["reviewfleet.outcome"] for span in runs) == [
        "done",
        "done",
        "failed",
        "split",
        "split",
    ]


def test_a_request_joins_its_callers_trace_and_text_is_sent_when_asked_but_never_a_key(
    fleet, model, collector
):
    env = sending_to(collector, **{CAPTURE: "SPAN_ONLY", "OTEL_SERVICE_NAME": "catalogue"})
    fleet.env |= env
    fleet.worker()
    server = Server(fleet)

    def post(number, traceparent):
        _, answer = server.post({"metadata": record(number)}, traceparent=traceparent)
        return server.outcome(f"/jobs/{answer['job_id']}")["status"]

    assert post(1, f"00-{'ef' * 16}-{CALLER}-00") == "done"  # Its caller has not sampled it.
    model.script = playing(critic=Failure(400, f"no Rainfall for {KEY}"))
    assert post(2, f"00-{TRACE}-{CALLER}-01") == "error"
    (attempt,), (submit,) = collector.wait_for(ATTEMPT), collector.wait_for("submit")
    assert {(span.trace, span.service) for span in collector.spans()} == {(TRACE, "catalogue")}
    assert (submit.parent, attempt.parent) == (CALLER, submit.id)
    assert "no Rainfall" in attempt.error and not collector.saw(KEY)
    call = next(span for span in collector.spans("chat") if span["gen_ai.agent.name"] == "primary")
    system, user = json.loads(call["gen_ai.input.messages"])
    assert system["role"] == "system" and "REC-2" in user["parts"][0]["content"]
    assert "millimetres" in json.loads(call["gen_ai.output.messages"])[0]["parts"][0]["content"]

    model.script = play
    assert post(3, "nonsense") == "done"
    assert collector.wait_for(ATTEMPT, 2)[1].trace != TRACE


PROGRAM = """
import json, sys
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider, export, sampling
from reviewfleet import MetadataReviewerClient

client = MetadataReviewerClient.from_openai("scripted", "sk-test-0123456789", ".")
provider = TracerProvider(sampling.ALWAYS_ON)
provider.add_span_processor(export.BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
for preset in ("RoundRobinGroupChat", "Swarm"):
    with trace.get_tracer("program").start_as_current_span("nightly"):
        client.submit(json.loads(sys.argv[1]), "team.yml", preset, fresh=True).wait_sync(60)
from autogen_core import trace_tool_span
with trace_tool_span("its_own"):
    assert trace.get_tracer_provider() is provider
"""


def test_a_program_keeps_its_provider_and_autogen_is_silent_only_in_reviews(fleet, model, collector):
    model.script = using_tools
    fleet.write("team.yml", TOOL_TEAM)
    command = (sys.executable, "-c", PROGRAM)
    ran = fleet.run(json.dumps(record()), command=command, env=sending_to(collector))
    assert ran.code == 0, ran
    assert [span.trace for span in collector.spans(ATTEMPT)] == [s.trace for s in collector.spans("nightly")]
    assert len(collector.spans("chat")) == len(model.requests) == 4
    others = [span.name for span in collector.spans() if span.scope not in ("reviewfleet", "program")]
    assert others == ["execute_tool its_own"] and not collector.saw("Rainfall")


def test_a_collector_that_never_answers_holds_up_no_review(fleet, collector):
    collector.answering.clear()
    fleet.worker(env=sending_to(collector, OTEL_EXPORTER_OTLP_TIMEOUT="600", OTEL_BSP_MAX_QUEUE_SIZE="512"))
    client = MetadataReviewerClient.connect()
    assert client.submit(record(1)).wait_sync(60) == RESULT
    until(lambda: collector.bodies)
    assert client.submit(record(2)).wait_sync(60) == RESULT
    assert len(collector.bodies) == 1


@pytest.mark.parametrize(
    "variables, warning",
    [
        ({}, 'pip install "reviewfleet[otel]"'),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "http/json"}, "must be http/protobuf or grpc"),
        ({"OTEL_TRACES_EXPORTER": "oltp"}, "no exporter named 'oltp'"),
        ({"OTEL_TRACES_EXPORTER": "none"}, None),
        ({"OTEL_SDK_DISABLED": "TRUE"}, None),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": ""}, None),
    ],
)
def test_tracing_that_is_off_or_cannot_start_says_so_at_most_once(
    clean_environment, monkeypatch, caplog, collector, variables, warning
):
    for name, value in sending_to(collector, **variables).items():
        monkeypatch.setenv(name, value)
    if not variables:
        monkeypatch.delitem(sys.modules, "reviewfleet.fleet.tracing.export", raising=False)
        monkeypatch.setitem(sys.modules, "opentelemetry.sdk.resources", None)
    provider._export_of.cache_clear()
    assert [provider.find_tracer(), provider.find_tracer()] == [None, None]
    assert [warning in message for message in caplog.messages] == ([True] if warning else [])
