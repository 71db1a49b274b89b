"""A reply past a limit is the record's fault, whoever sends it and however it arrives."""

import gzip
from functools import partial

import pytest
from aiohttp import web

from reviewfleet.errors import Fault, ModelError
from reviewfleet.models.calls import MAX_REPLY, MAX_TOOL_CALLS
from reviewfleet.models.endpoints.transport import MAX_BODY
from scripted import Reply


async def endless():
    while True:
        yield b"[1] " * 2**16


async def test_a_reply_past_a_limit_is_refused_and_the_next_is_read(provider, server, connect, prompt):
    model, unlimited = connect(provider), partial(Reply, ignores_limit=True)
    packed = web.Response(body=gzip.compress(b" " * 2 * MAX_BODY, 1), headers={"Content-Encoding": "gzip"})
    for answer, fault, words in [
        (unlimited("x" * (MAX_REPLY + 1)), Fault.RECORD, "500,001 characters, and the limit is 500,000"),
        (unlimited(tool_calls=[("look", {"a": "x" * MAX_REPLY})]), Fault.RECORD, "the limit is 500,000"),
        (Reply(tool_calls=[("look", {})] * (MAX_TOOL_CALLS + 1)), Fault.RECORD, "101 tool calls"),
        (web.Response(body=endless()), Fault.RECORD, "larger than the limit of 8 MB"),
        (packed, Fault.RECORD, "larger than the limit of 8 MB"),
        (web.Response(status=503, body=endless()), Fault.OUTAGE, "HTTP 503"),
    ]:
        server.script = lambda request, answer=answer: answer
        with pytest.raises(ModelError, match=words) as caught:
            await model.complete(prompt)
        assert caught.value.fault == fault
    server.script = lambda request: unlimited("é" * MAX_REPLY)
    assert len((await model.complete(prompt)).text) == MAX_REPLY
    assert len(server.requests) == 7
