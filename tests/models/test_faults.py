"""Whose fault a failed call is, and what its message says."""

import asyncio
import shutil
import ssl
import subprocess
from types import SimpleNamespace

import pytest
from aiohttp import web

from reviewfleet.errors import Fault, ModelError
from reviewfleet.models import faults
from reviewfleet.models.faults import from_response, retry_after, scrub
from scripted import HANG, Failure, Reply


async def failure_of(model, prompt):
    with pytest.raises(ModelError) as caught:
        await model.complete(prompt)
    return caught.value


async def test_each_failure_has_its_fault_and_costs_one_request(provider, server, connect, prompt):
    model = connect(provider)
    cases = [
        (Failure(500, "oops"), Fault.OUTAGE),
        (Failure(503), Fault.OUTAGE),
        (Failure(529, "Overloaded"), Fault.OUTAGE),
        (Failure(408), Fault.OUTAGE),
        (web.Response(status=502, text="<html>\nBad gateway</html>"), Fault.OUTAGE),
        (web.Response(text="<html>Sign in</html>"), Fault.OUTAGE),
        (web.Response(), Fault.OUTAGE),
        (web.json_response({"choices": []}), Fault.OUTAGE),
        (web.json_response({"error": {"message": "upstream"}}), Fault.OUTAGE),
        (Failure(429, "Slow down"), Fault.RATE_LIMIT),
        (Failure(429, "insufficient_quota"), Fault.SETUP),
        (Failure(400, "Your credit balance is too low"), Fault.SETUP),
        (Failure(401), Fault.SETUP),
        (Failure(403), Fault.SETUP),
        (Failure(404, "no such model"), Fault.SETUP),
        (Failure(307, headers={"Location": f"{server.url}/v1/messages"}), Fault.SETUP),
        (Failure(400, "prompt is too long"), Fault.RECORD),
        (Failure(400, "something else"), Fault.RECORD),
        (Failure(413), Fault.RECORD),
        (Reply(finish="content_filter"), Fault.RECORD),
    ]
    for count, (answer, fault) in enumerate(cases, start=1):
        server.script = lambda request, answer=answer: answer
        error = await failure_of(model, prompt)
        assert (error.fault, len(server.requests)) == (fault, count), error
        assert str(error).startswith(f"{provider}:small at {server.url}")
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("status", "error", "fault"),
    [
        (429, {"message": "You exceeded your current quota", "code": "insufficient_quota"}, Fault.SETUP),
        (429, {"message": "You exceeded your current quota", "code": 429}, Fault.RATE_LIMIT),
        (429, {"message": "Request too large for gpt-4o on tokens per min"}, Fault.RECORD),
        (400, {"message": "", "code": "model_not_found"}, Fault.SETUP),
        (400, "gemma does not support tools", Fault.SETUP),
        (500, "the input length exceeds the context length", Fault.RECORD),
        (400, {"message": "Bad input: " + "text " * 100 + "invalid_api_key"}, Fault.RECORD),
    ],
)
def test_the_servers_words_outrank_its_status(status, error, fault):
    assert from_response(status, {"error": error}, {}).cause.fault is fault


async def test_an_exhausted_account_is_known_by_its_code(server, connect, prompt):
    server.script = lambda request: Failure(429, "Check your plan.", code="insufficient_quota")
    assert (await failure_of(connect(), prompt)).fault is Fault.SETUP


MODERATION = 'openai/gpt-5 requires moderation on OpenAI. Your input was flagged for "violence".'


@pytest.mark.parametrize(
    ("status", "error", "fault"),
    [
        (403, {"code": 403, "message": MODERATION}, Fault.RECORD),
        (
            403,
            {"code": 403, "message": "No.", "metadata": {"reasons": [], "flagged_input": "…"}},
            Fault.RECORD,
        ),
        (403, {"code": 403, "message": "Key limit exceeded"}, Fault.SETUP),
        (200, {"code": 403, "message": MODERATION}, Fault.RECORD),
        (200, {"code": 429, "message": "Provider returned error"}, Fault.RATE_LIMIT),
        (200, {"code": "429", "message": "Provider returned error"}, Fault.RATE_LIMIT),
        (200, {"code": "rate_limit_exceeded", "message": "Slow down"}, Fault.RATE_LIMIT),
        (200, {"code": 402, "message": "Insufficient credits"}, Fault.SETUP),
        (200, {"code": 400, "message": "Bad input"}, Fault.RECORD),
        (200, {"code": 502, "message": "Provider returned error"}, Fault.OUTAGE),
        (200, {"code": 4001, "message": "Something of its own"}, Fault.OUTAGE),
        (498, {"code": "capacity_exceeded", "message": "Flex tier capacity exceeded"}, Fault.OUTAGE),
        (400, {"code": "model_decommissioned", "message": "It is no longer supported."}, Fault.SETUP),
        (400, {"code": "json_validate_failed", "message": "Failed to generate JSON."}, Fault.RECORD),
    ],
)
async def test_openrouters_and_groqs_errors_have_their_faults(server, connect, prompt, status, error, fault):
    server.script = lambda request: web.json_response({"error": error}, status=status)
    failure = await failure_of(connect(), prompt)
    assert (failure.fault, len(server.requests)) == (fault, 1)
    assert error["message"] in str(failure)


@pytest.mark.parametrize(
    ("choice", "fault"),
    [
        ({"message": {"content": "[]"}, "finish_reason": "error", "error": {"code": 429}}, Fault.RATE_LIMIT),
        ({"message": {"content": "[]"}, "finish_reason": "error"}, Fault.OUTAGE),
        ({"finish_reason": "content_filter"}, Fault.RECORD),
        ({"finish_reason": "stop"}, Fault.OUTAGE),
    ],
)
async def test_an_unfinished_reply_is_no_answer(server, connect, prompt, choice, fault):
    server.script = lambda request: web.json_response({"choices": [choice]})
    assert (await failure_of(connect(), prompt)).fault is fault


async def test_a_refusal_is_never_an_empty_answer(server, connect, prompt):
    message = {"content": None, "refusal": "I can't help with that."}
    server.script = lambda request: web.json_response({"choices": [{"message": message}]})
    error = await failure_of(connect(), prompt)
    assert error.fault is Fault.RECORD
    assert "can't help" in str(error)


async def test_a_call_that_hangs_times_out(provider, server, connect, prompt):
    server.script = lambda request: HANG
    error = await failure_of(connect(provider, timeout=0.2), prompt)
    assert error.fault is Fault.OUTAGE
    assert "waited 0.2 s" in str(error)


async def test_dropped_and_refused_connections_are_outages_that_pass(provider, server, connect, prompt):
    server.script = lambda request: HANG
    model = connect(provider)
    dropped = asyncio.create_task(failure_of(model, prompt))
    await asyncio.to_thread(server.wait_until, lambda: server.in_flight)
    server.stop()
    for error in (await dropped, await failure_of(model, prompt)):
        assert error.fault is Fault.OUTAGE
        assert "can't be reached" in str(error)
    server.script = lambda request: "back"
    server.start()
    assert (await model.complete(prompt)).text == "back"


async def test_a_port_that_speaks_no_http_is_an_outage(provider, connect, prompt):
    async def greet(reader, writer):
        await reader.read(1)
        writer.write(b"-ERR unknown command\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1") as other:
        url = f"http://127.0.0.1:{other.sockets[0].getsockname()[1]}"
        assert (await failure_of(connect(provider, base_url=url), prompt)).fault is Fault.OUTAGE


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
async def test_a_certificate_is_refused_until_it_is_trusted(provider, connect, prompt, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")

    async def busy(request):
        return web.Response(status=429)

    async with await asyncio.get_running_loop().create_server(
        web.Server(busy), "127.0.0.1", ssl=context
    ) as tls:
        url = f"https://127.0.0.1:{tls.sockets[0].getsockname()[1]}"
        error = await failure_of(connect(provider, base_url=url), prompt)
        assert error.fault is Fault.SETUP
        assert "SSL_CERT_FILE" in str(error)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        trusting = connect(provider, base_url=url)
        assert (await failure_of(trusting, prompt)).fault is Fault.RATE_LIMIT
        await trusting.close()


async def test_retry_after_is_passed_on(provider, server, connect, prompt):
    server.script = lambda request: Failure(429, headers={"Retry-After": "7"})
    assert (await failure_of(connect(provider), prompt)).retry_after == 7


def test_retry_after_is_read_in_each_form(monkeypatch):
    monkeypatch.setattr(faults, "time", SimpleNamespace(time=lambda: 0))
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after({"retry-after": "Thu, 01 Jan 1970 00:01:00 GMT"}) == 60
    assert retry_after({"retry-after": "-3"}) == 0
    assert [retry_after({"retry-after": value}) for value in ("soon", "nan", "inf", "")] == [None] * 4


@pytest.mark.parametrize("padding", [0, 290])
async def test_an_echoed_key_is_scrubbed(provider, server, connect, prompt, key, monkeypatch, padding):
    monkeypatch.setenv("TEAM_KEY", key)
    server.script = lambda request: Failure(401, f"{'.' * padding}\x1b{request.key} is wrong")
    error = await failure_of(connect(provider, None, api_key_env="TEAM_KEY"), prompt)
    assert "TEAM_KEY" in str(error)
    assert key[:6] not in str(error)
    assert str(error).isprintable()
    assert error.__context__ is None


def test_scrubbing_spares_words_and_catches_unknown_keys():
    assert scrub("expired key x", ["x"]) == "expired key ***"
    assert scrub("Incorrect key: sk-proj-****abcd", []) == "Incorrect key: ***"
    assert scrub("at ?key=a%2Fb%2Bc1234", ["a/b+c1234"]) == "at ?key=***"
