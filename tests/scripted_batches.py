"""The scripted model, with the batch interfaces of OpenAI, Azure and Anthropic."""

import asyncio
import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from scripted import HANG, Failure, Request, ScriptedModel, _response

EXPIRE = "(this line expires)"
_ROUTE = re.compile(r"/(?:openai|v1|openai/v1)(/messages)?/(files|batches)(?:/(\w+))?(?:/(\w+))?")
_ERROR_TYPES = {400: "invalid_request_error", 404: "not_found_error", 500: "api_error"}


@dataclass
class Batch:
    id: str
    protocol: str
    requests: dict[str, Request]
    input_file: str = ""
    state: str = "in_progress"
    errors: list = field(default_factory=list)
    lines: list = field(default_factory=list)
    deleted: bool = False


class ScriptedBatches(ScriptedModel):
    """A batch is run by `script` when it is first looked at, unless `held`. Direct calls are in `requests`.

    `before(kind)` may answer a request in the server's place. `accepted(batch)` may do so once a batch is stored.
    """

    def __init__(self, script):
        super().__init__(script)
        self.batches, self.files, self.seen = [], {}, []
        self.held = False
        self.before = self.accepted = lambda _: None

    @property
    def lines(self):
        return [request for batch in self.batches for request in batch.requests.values()]

    @property
    def is_tidy(self):
        return not self.files and all(b.deleted for b in self.batches if b.protocol == "anthropic")

    async def _handle(self, http):
        if not (route := _ROUTE.fullmatch(http.path)):
            return await super()._handle(http)
        messages, noun, name, verb = route.groups()
        protocol = "anthropic" if messages else "azure" if http.path.startswith("/openai") else "openai"
        kind = " ".join(filter(None, [http.method, noun, name and "ID", verb]))
        request = Request(protocol, http.path_qs, http.headers, {}, time.monotonic())
        self.seen.append((kind, request))
        try:
            answer = self.before(kind)
            if answer is None and noun == "files":
                answer = await self._files(http, kind, name)
            elif answer is None:
                answer = await self._batches(http, kind, name, protocol)
        except Exception as error:
            self._errors.append(error)
            raise
        if answer is HANG:
            await asyncio.Event().wait()
        return web.json_response(answer) if isinstance(answer, dict) else _response(request, answer)

    async def _files(self, http, kind, name):
        if kind == "POST files":
            form = await http.post()
            assert form["purpose"] == "batch"
            name = f"file{len(self.seen)}"
            with form["file"].file as upload:
                self.files[name] = (form["file"].filename, upload.read())
            return {"id": name, "status": "processed"}
        if kind == "GET files":
            return _page([{"id": key, "filename": file[0]} for key, file in self.files.items()])
        if name not in self.files:
            return Failure(404, "No such file")
        if kind == "DELETE files ID":
            del self.files[name]
            return {"id": name, "deleted": True}
        return web.Response(body=self.files[name][1])

    async def _batches(self, http, kind, name, protocol):
        if kind == "POST batches":
            batch = self._create(json.loads(await http.content.read()), protocol)
            return self.accepted(batch) or self._view(batch)
        if kind == "GET batches":
            return _page([self._view(self._run_batch(b)) for b in reversed(self.batches) if not b.deleted])
        batch = next((each for each in self.batches if each.id == name and not each.deleted), None)
        if batch is None:
            return Failure(404, "No such batch")
        if kind == "GET batches ID results":
            return web.Response(body=_jsonl(batch.lines))
        if kind == "POST batches ID cancel":
            batch.state = "cancelled"
        batch.deleted = kind == "DELETE batches ID"
        return self._view(self._run_batch(batch))

    def _create(self, body, protocol):
        if protocol == "anthropic":
            lines = [(line["custom_id"], line["params"]) for line in body["requests"]]
        else:
            rows = [json.loads(row) for row in self.files[body["input_file_id"]][1].splitlines()]
            assert {(row["method"], row["url"]) for row in rows} == {("POST", body["endpoint"])}
            lines = [(row["custom_id"], row["body"]) for row in rows]
        requests = {key: Request(protocol, "", {}, line, time.monotonic()) for key, line in lines}
        assert len(requests) == len(lines) and all(re.fullmatch(r"[\w-]{1,64}", key) for key in requests)
        self.batches.append(Batch(f"batch{len(self.batches)}", protocol, requests, body.get("input_file_id")))
        return self.batches[-1]

    def _run_batch(self, batch):
        if batch.state == "in_progress" and not self.held:
            write = _anthropic_line if batch.protocol == "anthropic" else _openai_line
            answers = [(key, request, self.script(request)) for key, request in batch.requests.items()]
            batch.lines = [{"custom_id": key} | write(*rest) for key, *rest in reversed(answers)]
            batch.state = "expired" if any(answer is EXPIRE for *_, answer in answers) else "completed"
            for kind, is_good in (("output", True), ("error", False)) if batch.input_file else ():
                if lines := [line for line in batch.lines if _is_good(line) == is_good]:
                    self.files[f"{kind}{batch.id}"] = (f"{kind}.jsonl", _jsonl(lines))
        return batch

    def _view(self, batch):
        if batch.protocol != "anthropic":
            kinds = {"output" if _is_good(line) else "error" for line in batch.lines}
            view = {"id": batch.id, "status": batch.state, "input_file_id": batch.input_file}
            return (
                view
                | {f"{kind}_file_id": kind + batch.id for kind in kinds}
                | {"errors": {"data": batch.errors}}
            )
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        is_running = batch.state == "in_progress"
        return {
            "id": batch.id,
            "created_at": datetime.now(UTC).isoformat(),
            "processing_status": "in_progress" if is_running else "ended",
            "request_counts": counts | {"processing" if is_running else "succeeded": len(batch.requests)},
            # This server under another name: a client that follows it shows in `seen` by its Host header.
            "results_url": f"http://localhost:{self._port}/v1/messages/batches/{batch.id}/results",
        }


def _page(items):
    return {"data": items, "has_more": False}


def _jsonl(lines):
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _is_good(line):
    return (line["response"] or {}).get("status_code") == 200


def _openai_line(request, answer):
    if answer is EXPIRE:
        return {"response": None, "error": {"code": "batch_expired", "message": "It was not run in time."}}
    response = _response(request, answer)
    return {"response": {"status_code": response.status, "body": json.loads(response.body)}, "error": None}


def _anthropic_line(request, answer):
    if answer is EXPIRE:
        return {"result": {"type": "expired"}}
    if isinstance(answer, Failure):
        error = {"type": _ERROR_TYPES[answer.status], "message": answer.message}
        return {"result": {"type": "errored", "error": {"type": "error", "error": error}}}
    return {"result": {"type": "succeeded", "message": json.loads(_response(request, answer).body)}}
