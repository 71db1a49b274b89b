"""A schema of the usual keywords, compiled to functions. They are several times as fast as `jsonschema`."""

import json
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from reviewfleet.checks.json_schema.files import FORMATS, Schema
from reviewfleet.findings.proposal import same
from reviewfleet.records.paths import Steps


class Breach(NamedTuple):
    steps: Steps  # To the field that is wrong, missing or not allowed.
    keyword: str
    schema: Schema  # The one that has the keyword.
    value: Any = None


Check = Callable[[Any], list[Breach] | None]
Checks = dict[type, list[Check]]  # By the type of value that they are for. Most values need none.

TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}
_EVERY = (dict, list, str, int, float, bool, type(None))
_SIZED = {"Length": str, "Items": list, "Properties": dict}
_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_PASSED_OVER = re.compile(r"\$defs|\$comment|title|description|default|examples|then|else|x-.*")


class Unsupported(Exception):
    """The schema has a keyword, a reference or a draft that only the library knows."""


def compiled(root: Schema) -> Callable[[Any], list[Breach]]:
    return _running(_Compiler(root).checks(root))


def _running(checks: Checks) -> Callable[[Any], list[Breach]]:
    def run(value: Any) -> list[Breach]:
        found: list[Breach] = []
        for check in checks[type(value)]:
            if more := check(value):
                found += more
        return found

    return run


class _Compiler:
    def __init__(self, root: Schema) -> None:
        self._definitions = {f"#/$defs/{name}": each for name, each in root.get("$defs", {}).items()}
        self._done: dict[int, Checks] = {}

    def checks(self, schema: Any) -> Checks:
        if schema is True:
            return {kind: [] for kind in _EVERY}
        if not isinstance(schema, dict):
            raise Unsupported
        if id(schema) not in self._done:
            self._done[id(schema)] = checks = self.checks(True)  # A part may refer back to it.
            for keyword, given in schema.items():
                for kinds, check in self._keyword(keyword, given, schema):
                    for kind in kinds:
                        checks[kind].append(check)
        return self._done[id(schema)]

    def _keyword(self, keyword: str, given: Any, schema: Schema) -> Iterator[tuple[Any, Check]]:
        def unless(holds: Callable[[Any], object]) -> Check:
            return lambda value: None if holds(value) else [Breach((), keyword, schema, value)]

        if keyword == "type":
            names = given if isinstance(given, list) else [given]
            others = set(_EVERY).difference(*(TYPES[name] for name in names))
            yield others, unless(lambda value: type(value) is float and "integer" in names and value % 1 == 0)
        elif keyword in ("enum", "const"):
            allowed = given if keyword == "enum" else [given]
            yield [str], unless({each for each in allowed if isinstance(each, str)}.__contains__)
            yield set(_EVERY) - {str}, unless(lambda value: any(same(value, each) for each in allowed))
        elif keyword == "pattern":
            yield [str], unless(re.compile(given).search)
        elif keyword == "format":
            yield [str], unless(lambda value: FORMATS.conforms(value, given))
        elif keyword in _BOUNDS:
            yield (int, float), unless(lambda value: _BOUNDS[keyword](value, given))
        elif keyword[:3] in ("min", "max") and keyword[3:] in _SIZED:
            is_within = operator.ge if keyword[:3] == "min" else operator.le
            yield [_SIZED[keyword[3:]]], unless(lambda value: is_within(len(value), given))
        elif keyword == "uniqueItems":
            yield (
                [list] * given,
                unless(lambda value: len(value) < 2 or len(set(map(_mark, value))) == len(value)),
            )
        elif keyword in ("required", "dependentRequired"):
            yield [dict], _required(keyword, given, schema)
        elif keyword == "properties" or keyword == "additionalProperties":
            if keyword == "properties" or "properties" not in schema:
                yield [dict], self._fields(schema)
        elif keyword == "items":
            yield [list], self._items(given)
        elif keyword == "$ref" or keyword == "allOf":
            for each in given if keyword == "allOf" else [self._definitions.get(given)]:
                yield _EVERY, _running(self.checks(each))
        elif keyword == "not":
            forbidden = _running(self.checks(given))
            yield _EVERY, unless(forbidden)
        elif keyword == "if":
            test, then, otherwise = (
                _running(self.checks(schema.get(each, True))) for each in ("if", "then", "else")
            )
            yield _EVERY, lambda value: otherwise(value) if test(value) else then(value)
        elif not _PASSED_OVER.fullmatch(keyword):
            raise Unsupported

    def _fields(self, schema: Schema) -> Check:
        known = {key: self.checks(each) for key, each in schema.get("properties", {}).items()}
        if (rest := schema.get("additionalProperties", True)) is False:
            refusal: Check = lambda value: [Breach((), "additionalProperties", schema, value)]  # noqa: E731
            others = {kind: [refusal] for kind in _EVERY}
        else:
            others = self.checks(rest)

        def check_fields(fields: dict[str, Any]) -> list[Breach]:
            found = []
            for key, value in fields.items():
                for check in known.get(key, others)[type(value)]:
                    if more := check(value):
                        found += _below(key, more)
            return found

        return check_fields

    def _items(self, schema: Any) -> Check:
        checks = self.checks(schema)

        def check_items(items: list[Any]) -> list[Breach]:
            found = []
            for at, value in enumerate(items):
                for check in checks[type(value)]:
                    if more := check(value):
                        found += _below(at, more)
            return found

        return check_items


def _below(step: str | int, found: list[Breach]) -> list[Breach]:
    return [Breach((step, *steps), keyword, schema, value) for steps, keyword, schema, value in found]


def _required(keyword: str, given: Any, schema: Schema) -> Check:
    if keyword == "dependentRequired":
        return lambda fields: missing(keyword, schema, fields)
    keys = frozenset(given)
    return lambda fields: None if fields.keys() >= keys else missing(keyword, schema, fields)


def missing(keyword: str, schema: Schema, fields: dict[str, Any]) -> list[Breach]:
    """The fields that `required`, or a keyword about fields that need each other, asks for in vain."""
    keys = given = schema[keyword]
    if keyword != "required":
        keys = [key for one in given if one in fields and isinstance(given[one], list) for key in given[one]]
    return [Breach((key,), keyword, schema) for key in keys if key not in fields]


def _mark(value: Any) -> Any:
    """Equal for values that JSON Schema calls equal."""
    if isinstance(value, dict):
        return frozenset((key, _mark(each)) for key, each in value.items())
    if isinstance(value, list):
        return tuple(map(_mark, value))
    return (bool, json.dumps(value)) if isinstance(value, bool) else value
