"""A scripted model on a loopback port. It speaks OpenAI, Azure OpenAI, Anthropic and Ollama."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import json
import resource
import socket
import sys
import threading
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, Literal, Self

from aiohttp import web

Json = dict[str, Any]
HANG: Final = object()


@dataclass(frozen=True)
class Reply:
    text: str = ""
    tool_calls: Sequence[tuple[str, Json | str]] = ()
    finish: Literal["stop", "length", "content_filter"] = "stop"
    reasoning: str | None = None
    thinking: int = 0  # Tokens that are billed as output and never shown.
    ignores_limit: bool = False
    signature: str | None = None  # Signs the reasoning behind its tool calls, as Gemini or Anthropic does.


@dataclass(frozen=True)
class Failure:
    status: int
    message: str = ""
    code: str | None = None
    headers: Mapping[str, str] | None = None


@dataclass(eq=False)
class Request:
    protocol: str
    path: str  # With the query, where Azure puts its API version.
    headers: Mapping[str, str]
    body: Json
    arrived: float
    status: int | None = None
    abandoned: bool = False
    billed: tuple[int, int] = (0, 0)  # Tokens read and written.

    @property
    def model(self) -> str:
        return str(self.body.get("model", ""))

    @property
    def most_tokens(self) -> int | None:
        limits = (self.body.get("max_completion_tokens"), self.body.get("max_tokens"))
        return limits[0] or limits[1] or self.body.get("options", {}).get("num_predict")

    @property
    def key(self) -> str | None:
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        return self.headers.get("api-key") or self.headers.get("x-api-key") or bearer or None

    @property
    def system(self) -> str:
        if self.protocol == "anthropic":
            return _text(self.body.get("system"))
        return "\n".join(_text(m["content"]) for m in self.body["messages"] if m["role"] == "system")

    @property
    def text(self) -> str:
        return "\n".join(_text(m.get("content")) for m in self.body["messages"] if m["role"] != "system")

    @property
    def tools(self) -> list[str]:
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools") or ()]

    @property
    def tool_results(self) -> list[str]:
        results = []
        for message in self.body["messages"]:
            content = message.get("content")
            if message["role"] == "tool":
                results.append(_text(content))
            elif isinstance(content, list):
                results += [
                    _text(block.get("content")) for block in content if block["type"] == "tool_result"
                ]
        return results

    @property
    def schema(self) -> Any:
        return (
            self.body.get("response_format", {}).get("json_schema", {}).get("schema")
            or self.body.get("output_config", {}).get("format", {}).get("schema")
            or self.body.get("format")
            or None
        )


class ScriptedModel:
    """Answers each request with what `script(request)` returns, or awaits.

    That is a str, a list or dict (sent as JSON text), a Reply, a Failure, HANG, or an aiohttp response
    to send as it is. The script runs on the server's loop, so it must not block. If it raises, the
    client gets a 500 and leaving the `with` block raises too.
    """

    def __init__(self, script: Callable[[Request], Any] | None = None) -> None:
        self.script: Callable[[Request], Any] = script or (lambda request: [])
        self.requests: list[Request] = []
        self.in_flight = 0
        self._port = 0
        self._runner: web.ServerRunner | None = None
        self._socket: socket.socket | None = None
        self._errors: list[Exception] = []
        self._changed = threading.Condition()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._port}"

    @property
    def openai_url(self) -> str:
        return f"{self.url}/v1"

    def __enter__(self) -> Self:
        _allow_open_files(8192)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="scripted-model", daemon=True)
        self._thread.start()
        self.start()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.stop()
        if self._socket:
            self._socket.close()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._errors and kind is None:
            raise self._errors[0]

    def start(self) -> None:
        """Open the port, the same one as before a `stop`."""
        self._run(self._start())

    def stop(self) -> None:
        """Close the port and every connection."""
        self._run(self._stop())

    def wait_until(self, condition: Callable[[], object], timeout: float = 30) -> None:
        """Block until `condition()` holds. It is checked whenever a request arrives or ends."""
        with self._changed:
            assert self._changed.wait_for(condition, timeout), "the scripted model waited in vain"

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    def _bind(self) -> socket.socket:
        bound = socket.socket()
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(("127.0.0.1", self._port))
        self._port = bound.getsockname()[1]
        return bound

    async def _start(self) -> None:
        if self._runner:
            return
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True, access_log=None))
        await self._runner.setup()
        listener, self._socket = self._socket or self._bind(), None
        await web.SockSite(self._runner, listener, backlog=4096).start()

    async def _stop(self) -> None:
        runner, self._runner = self._runner, None
        if runner is None or runner.server is None:
            return
        for site in runner.sites:
            await site.stop()
        for connection in runner.server.connections:
            if connection.transport:
                connection.transport.abort()
        await runner.cleanup()
        if sys.platform == "linux":  # Bound but not listening: refuses, and no other test can take it.
            self._socket = self._bind()

    async def _handle(self, http: web.BaseRequest) -> web.StreamResponse:
        protocol = _protocol(http.path)
        if http.method != "POST" or protocol is None:
            return web.Response(status=404, text="404 page not found")
        body = json.loads(await http.content.read())
        request = Request(protocol, http.path_qs, http.headers, body, time.monotonic())
        with self._changed:
            self.requests.append(request)
            self.in_flight += 1
            self._changed.notify_all()
        try:
            response = await self._answer(request)
            request.status = response.status
            return response
        except asyncio.CancelledError:
            request.abandoned = self._runner is not None
            raise
        finally:
            with self._changed:
                self.in_flight -= 1
                self._changed.notify_all()

    async def _answer(self, request: Request) -> web.StreamResponse:
        try:
            answer = self.script(request)
            if inspect.isawaitable(answer):
                answer = await answer
            if answer is HANG:
                await asyncio.Event().wait()
            return _response(request, answer)
        except Exception as error:
            self._errors.append(error)
            return _response(request, Failure(500, f"the script raised {error!r}"))


def _allow_open_files(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))


def _protocol(path: str) -> str | None:
    if path.endswith("/chat/completions"):
        return "azure" if path.startswith("/openai/") else "openai"
    return {"/v1/messages": "anthropic", "/api/chat": "ollama"}.get(path)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(_text(block.get("text") or block.get("content")) for block in content)
    return content or ""


def _response(request: Request, answer: Any) -> web.StreamResponse:
    if isinstance(answer, web.StreamResponse):
        return answer
    if isinstance(answer, Failure):
        return web.json_response(_error(request, answer), status=answer.status, headers=answer.headers)
    if not isinstance(answer, Reply):
        answer = Reply(answer if isinstance(answer, str) else json.dumps(answer))
    read = (len(request.system) + len(request.text)) // 4 + 1
    written = (
        answer.thinking + (len(answer.text) + sum(len(str(call)) for call in answer.tool_calls)) // 4 + 1
    )
    if (most := request.most_tokens) and written > most and not answer.ignores_limit:
        text = answer.text[: 4 * max(most - answer.thinking, 0)]
        answer, written = replace(answer, text=text, tool_calls=(), signature=None, finish="length"), most
    request.billed = (read, written)
    write = {"anthropic": _anthropic, "ollama": _ollama}.get(request.protocol, _openai)
    return web.json_response(write(request, answer, read, written))


def _error(request: Request, failure: Failure) -> Json:
    if request.protocol == "ollama":
        return {"error": failure.message}
    if request.protocol == "anthropic":
        return {"type": "error", "error": {"type": failure.code or "api_error", "message": failure.message}}
    return {"error": {"message": failure.message, "type": "error", "param": None, "code": failure.code}}


def _call_id(request: Request, index: int) -> str:
    return f"call_{len(request.body['messages'])}_{index}"


def _parsed(arguments: Json | str) -> Any:
    """Two protocols carry arguments as JSON, not as text. Text that is no JSON goes as a string."""
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments


def _openai(request: Request, reply: Reply, read: int, written: int) -> Json:
    message: Json = {"role": "assistant", "content": reply.text or None}
    if reply.reasoning is not None:
        message["reasoning_content"] = reply.reasoning
    if reply.tool_calls:
        message["tool_calls"] = [
            {
                "id": _call_id(request, index),
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for index, (name, given) in enumerate(reply.tool_calls)
        ]
    if reply.signature:
        message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": reply.signature}}
    finish = "tool_calls" if reply.tool_calls and reply.finish == "stop" else reply.finish
    return {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _anthropic(request: Request, reply: Reply, read: int, written: int) -> Json:
    content: list[Json] = []
    if reply.reasoning is not None:
        content.append({"type": "thinking", "thinking": reply.reasoning, "signature": "scripted"})
    if reply.signature:
        content.append({"type": "redacted_thinking", "data": reply.signature})
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    for index, (name, given) in enumerate(reply.tool_calls):
        content.append(
            {"type": "tool_use", "id": _call_id(request, index), "name": name, "input": _parsed(given)}
        )
    ended = "tool_use" if reply.tool_calls else "end_turn"
    return {
        "id": "msg_scripted",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": {"stop": ended, "length": "max_tokens", "content_filter": "refusal"}[reply.finish],
        "stop_sequence": None,
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _ollama(request: Request, reply: Reply, read: int, written: int) -> Json:
    message: Json = {"role": "assistant", "content": reply.text}
    if reply.reasoning is not None:
        message["thinking"] = reply.reasoning
    if reply.tool_calls:
        message["tool_calls"] = [
            {"function": {"name": name, "arguments": _parsed(given)}} for name, given in reply.tool_calls
        ]
    return {
        "model": request.model,
        "created_at": "2025-01-01T00:00:00Z",
        "message": message,
        "done": True,
        "done_reason": reply.finish,
        "prompt_eval_count": read,
        "eval_count": written,
    }
