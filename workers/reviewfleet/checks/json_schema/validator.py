"""The places in a record that break a schema, and their findings."""

import copy
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from jsonschema import ValidationError
from referencing.exceptions import Unresolvable

from reviewfleet.checks.json_schema import wording
from reviewfleet.checks.json_schema.compiled import Breach, Unsupported, compiled, missing
from reviewfleet.checks.json_schema.files import Schema, validator
from reviewfleet.checks.json_schema.fixes import fix, undivided
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import INVALID, MISSING
from reviewfleet.records.paths import Steps, leaves, nearest, objects, value_at

MAX_BREACHES = 1_000
_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?(e[+-]?[0-9]{1,2})?")
_REMEMBERED = 10_000  # Sentences.


class Validator:
    def __init__(self, schema: Schema, name: str, *, is_advice: bool = False) -> None:
        """`name` opens each sentence."""
        self._name, self._is_advice = name, is_advice
        self._keys = {key for _, node in objects(schema) for key in _declared(node)}
        self._sentences: dict[object, tuple[str, Schema]] = {}
        try:
            self.breaches: Callable[[Any], list[Breach]] = compiled(schema)
        except Unsupported:
            self.breaches = by_library(schema)

    def untyped(self, record: dict[str, Any], found: list[Breach]) -> list[Breach]:
        """What is left of `found` once each text that spells a wanted number or truth value counts as one."""
        if not (meant := [each for breach in found if (each := _meant(breach))]):
            return found
        typed = copy.deepcopy(record)
        for steps, value in meant:
            value_at(typed, steps[:-1])[steps[-1]] = value
        return self.breaches(typed)

    def findings(self, found: Iterable[Breach], record: dict[str, Any], at: Steps = ()) -> list[Finding]:
        """`at` leads to the part of the record that was validated."""
        distinct: dict[tuple[Steps, str], Finding] = {}
        for breach in found:
            steps, issue = at + breach.steps, self._sentence(breach)
            current, is_there = nearest(record, steps)
            if not is_there and steps[-1] == "#text":  # An element with only text is that text.
                current, is_there = nearest(record, steps := steps[:-1])
            suggestion, is_exact = fix(breach, current) if steps else (None, False)
            if not steps:  # A finding needs a field, so it goes with the first.
                current = record[(steps := (next(iter(record)),))[0]]
            distinct[steps, issue] = Finding(
                steps,
                issue,
                current=current if is_there else None,
                suggestion=undivided(current, suggestion),
                guess=not is_exact,
                category=MISSING if breach.keyword in wording.ABSENT else INVALID,
                severity=1 if self._is_advice else 3,
                missing=not is_there,
                evidence=wording.evidence(breach, record, steps)
                if suggestion is None
                else wording.meant(current, suggestion, issue),
            )
        return list(distinct.values())

    def _sentence(self, breach: Breach) -> str:
        # Keys that the schema doesn't name are the record's own, and would split one cause into many.
        keys = tuple([each if each in self._keys else "*" for each in breach.steps if type(each) is str])
        mark = keys, breach.keyword, id(breach.schema), bool(breach.steps and type(breach.steps[-1]) is int)
        if mark not in self._sentences:
            if len(self._sentences) > _REMEMBERED:
                self._sentences.clear()
            # The schema is kept, so that no other gets its id.
            self._sentences[mark] = wording.sentence(self._name, keys, breach, self._is_advice), breach.schema
        return self._sentences[mark][0]


def has_only_text(record: dict[str, Any]) -> bool:
    return not any(isinstance(value, int | float) for _, value in leaves(record))


def by_library(schema: Schema) -> Callable[[Any], list[Breach]]:
    library = validator(schema)

    def breaches(record: Any) -> list[Breach]:
        try:
            errors = list(islice(library.iter_errors(record), MAX_BREACHES + 1))
        except Unresolvable as error:
            raise ReviewError(
                f"the schema refers to {error.ref}, which is not inside it; copy that part in"
            ) from None
        return [each for error in errors for each in _converted(error)]

    return breaches


def _converted(error: ValidationError) -> Iterator[Breach]:
    steps, keyword, value = tuple(error.absolute_path), str(error.validator), error.instance
    schema: Schema = error.schema if isinstance(error.schema, dict) else {}
    if keyword in wording.ABSENT and isinstance(value, dict) and isinstance(schema[keyword], list | dict):
        yield from (each._replace(steps=steps + each.steps) for each in missing(keyword, schema, value))
    elif keyword == "additionalProperties" and isinstance(value, dict):
        for key in (key for key in value if key not in schema.get("properties", ())):
            if not any(re.search(pattern, key) for pattern in schema.get("patternProperties", ())):
                yield Breach((*steps, key), keyword, schema, value[key])
    elif error.context:
        yield from _nearest_alternative(error, Breach(steps, keyword, schema, value))
    else:
        yield Breach(steps, keyword, schema, value)


def _nearest_alternative(error: ValidationError, whole: Breach) -> list[Breach]:
    """If only one alternative is for this type of value, the value is held to that one."""
    alternatives: dict[object, list[Breach]] = {}
    for each in error.context:
        alternatives.setdefault(
            each.relative_schema_path[0] if each.relative_schema_path else None, []
        ).extend(_converted(each))
    fitting = [
        found
        for found in alternatives.values()
        if not any(each.keyword == "type" and each.steps == whole.steps for each in found)
    ]
    if len(fitting) == 1 and not any(_meant(each) for found in alternatives.values() for each in found):
        return fitting[0]
    firsts = [found[0] for found in alternatives.values() if found]
    return [whole._replace(schema=whole.schema | {wording.ALTERNATIVES: firsts})]


def _meant(breach: Breach) -> tuple[Steps, Any] | None:
    """The number or truth value that a text spells, where the schema wants one."""
    for each in breach.schema.get(wording.ALTERNATIVES, ()):
        if found := _meant(each):
            return found
    if breach.keyword not in ("type", "enum", "const") or not isinstance(breach.value, str):
        return None
    wanted, text = breach.schema[breach.keyword], breach.value.strip().lower()
    takes_it = any(
        each in ("integer", "number", "boolean") or isinstance(each, int | float)
        for each in (wanted if isinstance(wanted, list) else [wanted])
    )
    return (breach.steps, json.loads(text)) if takes_it and _SCALAR.fullmatch(text) else None


def _declared(node: Schema) -> Iterator[str]:
    for keyword in ("properties", *wording.ABSENT):
        if isinstance(given := node.get(keyword), dict | list):
            yield from (each for each in given if isinstance(each, str))
            lists = given.values() if isinstance(given, dict) else ()
            yield from (
                key for each in lists if isinstance(each, list) for key in each if isinstance(key, str)
            )
