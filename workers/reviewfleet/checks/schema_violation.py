"""Finds a value that the curator's own JSON Schema forbids, or a field that it requires.

Example: "Anual" where the schema allows only "Annual" and "Monthly".
"""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from reviewfleet.checks.common.protected import link_spans
from reviewfleet.checks.common.variants import TOKEN, folded, same_word
from reviewfleet.checks.rule import Context
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import INVALID, MISSING
from reviewfleet.records.paths import Steps, leaves, value_at

if TYPE_CHECKING:
    from jsonschema import ValidationError

MAX_ERRORS = 1_000
_LONGEST_ISSUE = 300
_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?(e[+-]?[0-9]{1,2})?")


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    schema = context.schema or {}
    errors = _errors(record, schema)
    if context.may_be_untyped and not any(isinstance(value, int | float) for _, value in leaves(record)):
        typed = copy.deepcopy(record)
        for steps, value in _meant(errors):
            value_at(typed, steps[:-1])[steps[-1]] = value
        errors = _errors(typed, schema) if typed != record else errors
    found = {(each.steps, each.issue): each for error in errors for each in _findings(error, record)}
    yield from found.values()


def _meant(errors: Iterable[ValidationError]) -> Iterator[tuple[Steps, Any]]:
    """The texts that spell a number or a truth value, where the schema wants one."""
    for error in errors:
        yield from _meant(error.context)
        if error.validator in ("type", "enum", "const") and isinstance(text := error.instance, str):
            wanted = (
                error.validator_value if isinstance(error.validator_value, list) else [error.validator_value]
            )
            takes_it = any(
                each in ("integer", "number", "boolean") or isinstance(each, int | float) for each in wanted
            )
            if takes_it and _SCALAR.fullmatch(text := text.strip().lower()):
                yield tuple(error.absolute_path), json.loads(text)


def _errors(record: dict[str, Any], schema: dict[str, Any]) -> list[ValidationError]:
    # These are slow to load, and few batches have a schema.
    from referencing.exceptions import Unresolvable

    from reviewfleet.checks.schemas import validator

    try:
        errors = list(islice(validator(schema).iter_errors(record), MAX_ERRORS + 1))
    except Unresolvable as error:
        raise ReviewError(
            f"the schema refers to {error.ref}, which is not inside it; copy that part in"
        ) from None
    if len(errors) > MAX_ERRORS:
        raise ReviewError(
            f"the record breaks the schema in over {MAX_ERRORS:,} places; is it the right schema?"
        )
    return errors


def _findings(error: ValidationError, record: dict[str, Any]) -> Iterator[Finding]:
    value = value_at(record, steps := tuple(error.absolute_path))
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
        near = [each for each in allowed if isinstance(value, str) and _is_variant(value, each)]
        problem = error.message.replace(repr(error.instance), "the value", 1)[:_LONGEST_ISSUE]
        yield _finding(
            f"Against the schema: {problem}.", steps, value, guess=near[0] if len(near) == 1 else None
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


def _finding(
    issue: str, steps: Steps, value: Any, *, guess: str | None = None, missing: bool = False
) -> Finding:
    category = MISSING if missing else INVALID
    return Finding(
        steps,
        issue,
        current=value,
        suggestion=guess or None,
        guess=True,
        category=category,
        severity=3,
        missing=missing,
    )
