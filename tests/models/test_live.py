"""Opt-in: a real model, named by REVIEWFLEET_LIVE_MODEL. It checks the plumbing, not the answers."""

import json
import os
import subprocess
import sys

import pytest
from autogen_core.models import SystemMessage, UserMessage

from reviewfleet.config import Config
from reviewfleet.models.calls import Prompt
from reviewfleet.models.providers import build_model

MODEL = os.environ.get("REVIEWFLEET_LIVE_MODEL", "")
SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string", "enum": ["yes", "no"]}},
    "required": ["answer"],
    "additionalProperties": False,
}

pytestmark = [
    pytest.mark.skipif(not MODEL, reason="set REVIEWFLEET_LIVE_MODEL (provider:name) to call a real model"),
    pytest.mark.timeout(1000),
]


@pytest.mark.parametrize("schema", [None, SCHEMA], ids=["text", "schema"])
async def test_a_real_model_completes_a_prompt(schema):
    model = build_model(Config().with_default_model(MODEL).models["default"])
    messages = [
        SystemMessage(content='Reply with JSON only: {"answer": "yes"} or {"answer": "no"}.'),
        UserMessage(content="Is Paris in France?", source="user"),
    ]
    try:
        completion = await model.complete(Prompt(messages, schema=schema))
    finally:
        await model.close()
    print(completion)
    assert completion.text.strip()
    assert min(completion.prompt_tokens, completion.completion_tokens) > 0


def test_a_real_model_reviews_a_record(tmp_path):
    record = {"title": "Population growth (anual %)", "unit": "percent"}
    (tmp_path / "record.json").write_text(json.dumps(record))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("REVIEWFLEET_")}
    run = subprocess.run(
        [sys.executable, "-m", "reviewfleet", "review", "record.json", "--model", MODEL, "--format", "jsonl"],
        cwd=tmp_path,
        env={**environment, "REVIEWFLEET_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    print(run.stdout, run.stderr)
    assert run.returncode in (0, 3)
    [job] = map(json.loads, run.stdout.splitlines())
    assert min(job["usage"][count] for count in ("calls", "prompt_tokens", "completion_tokens")) > 0
    if job["status"] == "failed":  # A small model may write nothing usable, and then the job must say so.
        assert job["error"]
        return
    assert job["status"] == "done"
    for finding in job["findings"]:
        [(path, current)] = finding["current_metadata"].items()
        assert current == record.get(path)
        assert finding["suggested_metadata"][path] != current
        assert finding["detected_issue"]
        assert finding["issue_severity"] in (None, 1, 2, 3, 4, 5)
