"""How a job's result is stored: each long text once, and its suggestions as edits.

In such a result, a finding's `current_metadata` is `[path, place in the field "texts"]`, and its
`suggested_metadata` is null if its edits make that. A result with no long text is stored as it is shown.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

from reviewfleet.findings.edits import LONG
from reviewfleet.findings.finding import Finding, OwnJson, Result
from reviewfleet.store.connection import to_json

RESULT_FIELDS = ("result", "possible", "findings", "texts")
SHORT = 400  # Characters.


def result_fields(result: Result) -> dict[str, str]:
    """The fields of the job's hash. `findings` counts the sure ones."""
    if isinstance(result, OwnJson):
        return {"result": to_json(result.value), "possible": "[]", "findings": "0"}
    texts: dict[str, int] = {}
    sure = [_compact(each, texts) for each in result if each.sure]
    possible = [_compact(each, texts) for each in result if not each.sure]
    fields = {"result": sure, "possible": possible, "findings": len(sure)}
    fields |= {"texts": list(texts)} if texts else {}
    return {name: to_json(value) for name, value in fields.items() if value or name != "possible"}


def read_result(fields: Mapping[str, str]) -> Result | None:
    """The sure findings come first. None if the job has no result."""
    result = json.loads(fields.get("result", "null"))
    if result is None:
        return None
    if fields.get("findings") == "0" and result != []:  # However much it looks like findings.
        return OwnJson(result)
    texts = json.loads(fields.get("texts", "[]"))
    return [_expanded(each, texts) for each in (*result, *json.loads(fields.get("possible", "[]")))]


def _compact(finding: Finding, texts: dict[str, int]) -> dict[str, Any]:
    if not isinstance(finding.current, str) or len(finding.current) <= LONG:
        return finding.to_json()
    place = texts.setdefault(finding.current, len(texts))
    return finding.to_json(whole=False) | {"current_metadata": [finding.path, place]}


def _expanded(stored: dict[str, Any], texts: list[str]) -> Finding:
    if isinstance(stored["current_metadata"], list):
        path, place = stored["current_metadata"]
        stored["current_metadata"] = {path: texts[place]}
    return Finding.from_json(stored)


def ascii_json(value: object) -> str:
    """Escapes keep whatever a model wrote, lone surrogates included, storable."""
    return json.dumps(value, separators=(",", ":"))


def squeeze(value: object) -> str:
    """JSON for a list or an object that is seldom read, such as a trail. A long one is compressed into a string."""
    text = ascii_json(value)
    return text if len(text) <= SHORT else f'"{b64encode(zlib.compress(text.encode())).decode()}"'


def expand(stored: str) -> Any:
    value = json.loads(stored)
    return json.loads(zlib.decompress(b64decode(value))) if isinstance(value, str) else value
