"""Finds a value that the curator's own JSON Schema forbids, or a field that it requires.

Example: "Anual" where the schema allows only "Annual" and "Monthly".
"""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps

MAX_ERRORS = 1_000
_LONGEST_ISSUE = 300


def find(record: dict[str, Any], schema: dict[str, Any]) -> Iterator[Finding]:
    kind = validator_for(schema, default=Draft202012Validator)
    # With an empty registry, a $ref can't make a worker fetch anything.
    validator = kind(schema, format_checker=kind.FORMAT_CHECKER, registry=Registry())
    try:
        errors = list(islice(validator.iter_errors(record), MAX_ERRORS + 1))
    except Unresolvable as error:
        raise ReviewError(
            f"the schema refers to {error.ref}, which is not inside it; copy that part in"
        ) from None
    if len(errors) > MAX_ERRORS:
        raise ReviewError(
            f"the record breaks the schema in over {MAX_ERRORS:,} places; is it the right schema?"
        )
    found = {(each.steps, each.issue): each for error in errors for each in _findings(error)}
    yield from found.values()


def _findings(error: ValidationError) -> Iterator[Finding]:
    steps, value = tuple(error.absolute_path), error.instance
    assert isinstance(error.schema, dict | bool)
    schema = error.schema if isinstance(error.schema, dict) else {}
    if error.validator == "required" and isinstance(value, dict):
        for key in (key for key in schema["required"] if key not in value):
            yield _finding("The schema requires this field.", (*steps, key), None, missing=True)
    elif error.validator == "additionalProperties" and isinstance(value, dict):
        for key in value.keys() - schema.get("properties", ()):
            if not any(re.search(pattern, key) for pattern in schema.get("patternProperties", ())):
                yield _finding("The schema allows no such field.", (*steps, key), value[key])
    elif not steps and isinstance(value, dict):  # A finding needs a field, so it goes with the first.
        key = next(iter(value))
        yield _finding(f"The record as a whole fails the schema's '{error.validator}'.", (key,), value[key])
    else:
        allowed = (
            [each for each in schema.get("enum", ()) if isinstance(each, str)]
            if error.validator == "enum"
            else []
        )
        near = get_close_matches(value[:100], allowed, n=1) if isinstance(value, str) else []
        problem = error.message.replace(repr(value), "the value", 1)[:_LONGEST_ISSUE]
        yield _finding(f"Against the schema: {problem}.", steps, value, guess=near[0] if near else None)


def _finding(
    issue: str, steps: Steps, value: Any, *, guess: str | None = None, missing: bool = False
) -> Finding:
    category = "Missing / Redundant Information" if missing else "Incorrect / Invalid Content"
    return Finding(issue, steps, value, guess, category, 3, missing, fix="guess" if guess else "unknown")
