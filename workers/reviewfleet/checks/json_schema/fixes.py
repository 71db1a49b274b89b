"""The value that was meant, where a schema refuses one. A fix is exact only if it says the same thing."""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.protected import link_spans
from reviewfleet.checks.common.variants import TOKEN, folded, same_word
from reviewfleet.checks.json_schema.compiled import TYPES, Breach
from reviewfleet.checks.json_schema.files import FORMATS, Schema
from reviewfleet.findings.edits import Edit, edits

_YEAR_FIRST = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]00:?00)?)?"
)
_SPACED_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d\S*")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_LONGEST = 2_000


def fix(breach: Breach, current: Any) -> tuple[Any, bool]:
    """The new value or None, and whether it is exact."""
    schema, value = breach.schema, breach.value
    if breach.keyword == "required":
        wanted = schema.get("properties", {}).get(breach.steps[-1])
        return (wanted.get("const") if isinstance(wanted, dict) else None), False
    if value is None or value != current or breach.keyword == "additionalProperties":
        return None, False
    if breach.keyword == "uniqueItems" and all(isinstance(each, str) for each in value):
        return list(dict.fromkeys(value)), False  # One of the two may have been meant to differ.
    for candidate, is_exact in _candidates(value, schema):
        if (candidate != value or type(candidate) is not type(value)) and _fits(candidate, schema):
            return candidate, is_exact
    return None, False


def undivided(current: Any, new: Any) -> Any:
    """A suggestion that is decided on as one. Half of the changes to a date would make no date."""
    is_divided = isinstance(current, str) and isinstance(new, str) and len(list(edits(current, new))) > 1
    return (Edit(0, len(current), current, new),) if is_divided else new


def dates(text: str) -> Iterator[str]:
    """The text as an ISO 8601 date, and as a time in UTC. A day that could be the month gives neither."""
    time = seconds = None
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day, time, seconds, _ = found.groups()
    elif found := _YEAR_LAST.fullmatch(text):
        month, day = sorted(found.groups()[:2], key=int)
        year = found[3]
        if int(day) <= 12 and int(day) != int(month):
            return
    else:
        return
    if FORMATS.conforms(date := f"{year}-{month:0>2}-{day:0>2}", "date"):
        yield from [] if time else [date]
        yield f"{date}T{time or '00:00'}{seconds or ':00'}Z"


def _candidates(value: Any, schema: Schema) -> Iterator[tuple[Any, bool]]:
    kinds = _kinds(schema)
    if list in kinds and not isinstance(value, list):
        items = schema.get("items")
        if isinstance(items, dict) and "type" in items and value not in ("", {}):
            is_listing = isinstance(value, str) and schema.get("x-separator", "\0") in value
            parts = [each.strip() for each in value.split(schema["x-separator"])] if is_listing else [value]
            if all(_fits(each, items) for each in parts):
                yield parts, False
    elif isinstance(value, list):
        if len(value) == 1 and kinds and list not in kinds and value[0] is not None:
            yield value[0], False
    elif isinstance(value, str):
        yield from _texts(value, schema, kinds) if len(value) < _LONGEST else ()
    elif type(value) is int and str in kinds and int not in kinds:
        yield str(value), "pattern" in schema  # Elsewhere the number may have lost its leading zeros.


def _texts(value: str, schema: Schema, kinds: set[type]) -> Iterator[tuple[Any, bool]]:
    text = value.strip()
    if kinds and str not in kinds:
        if number := _NUMBER.fullmatch(text):
            yield float(text) if number[1] else int(text), True
        elif text.lower() in ("true", "false"):
            yield text.lower() == "true", True
        elif "x-key" in schema and text:
            yield {schema["x-key"]: value}, False
        return
    allowed = [each for each in schema.get("enum", [schema.get("const")]) if isinstance(each, str)]
    if len(near := [each for each in allowed if _is_variant(value, each)]) == 1:
        yield (
            near[0],
            near[0] == text or (near[0].lower() == text.lower() and text.isalpha() and len(text) > 3),
        )  # mW is not MW.
    if meant := schema.get("x-instead", {}).get(text.lower()):
        yield meant, False
    if "x-strip" in schema and "%" not in text:
        yield re.sub(schema["x-strip"], "", text), True
    if "x-prefix" in schema and ":" not in text:
        yield schema["x-prefix"] + text, True
    if "format" in schema or "pattern" in schema:
        yield text, "format" in schema
        if _SPACED_TIME.fullmatch(text):
            yield text.replace(" ", "T"), True
        yield from ((each, False) for each in dates(text))
    if schema.get("format") in ("uri", "iri", "uri-reference", "iri-reference"):
        if text.startswith("www."):
            yield f"https://{text}", False
        if re.match(r"https?://[^/\s]+/", text) and text.count("://") == 1:
            yield text.replace(" ", "%20"), False


def _kinds(schema: Schema) -> set[type]:
    names = schema.get("type", [])
    return {
        kind for name in (names if isinstance(names, list) else [names]) for kind in TYPES.get(str(name), ())
    }


def _fits(value: Any, schema: Schema) -> bool:
    if "type" in schema and type(value) not in _kinds(schema):
        return False
    if value not in schema.get("enum", [schema.get("const", value)]):
        return False
    if isinstance(value, dict):
        return all(key in value for key in schema.get("required", ()))
    if isinstance(value, list):
        return bool(schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value)))
    if not isinstance(value, str):
        return bool(schema.get("minimum", value) <= value <= schema.get("maximum", value))
    return bool(
        schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value))
        and ("pattern" not in schema or re.search(schema["pattern"], value))
        and ("format" not in schema or FORMATS.conforms(value, schema["format"]))
    )


def _is_variant(value: str, allowed: str) -> bool:
    """Whether it is the same value, written another way. One that only looks alike, as WFS and WMS do, is not."""
    if len(value) > 2 * len(allowed) + 10 or link_spans(value):
        return False
    if folded(value) == folded(allowed):
        return True
    ours, theirs = TOKEN.findall(value.lower()), TOKEN.findall(allowed.lower())
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    return len(ours) == len(theirs) and len(differing) == 1 and same_word(*differing[0]) is not None
