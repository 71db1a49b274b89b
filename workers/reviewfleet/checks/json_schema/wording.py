"""What a schema wants, in plain words. A sentence holds none of the record's values, so that equal causes group."""

import json
from typing import Any

from reviewfleet.checks.common.variants import folded
from reviewfleet.checks.json_schema.compiled import Breach
from reviewfleet.findings.finding import Evidence
from reviewfleet.findings.fragments import shorten
from reviewfleet.records.paths import Steps, format_path, value_or_none

ABSENT = ("required", "dependentRequired", "dependencies")
ALTERNATIVES = "x-reviewfleet-alternatives"  # The first breach of each, where a value fits none.
LISTED = 8  # Allowed values in a sentence. More go in the evidence.

_TYPES = {
    "object": "an object",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}
_FORMATS = {
    "date": "a date such as 2024-03-31",
    "date-time": "a date and time such as 2024-03-31T09:00:00Z",
    "time": "a time such as 09:00:00Z",
    "duration": "a duration such as P1Y",
    **dict.fromkeys(("email", "idn-email"), "an email address"),
    **dict.fromkeys(("uri", "iri"), "a whole address, such as https://example.org/page, with no spaces"),
    **dict.fromkeys(("uri-reference", "iri-reference"), "an address or a path, with no spaces"),
}
_BOUNDS = {
    "minimum": "be at least",
    "maximum": "be at most",
    "exclusiveMinimum": "be more than",
    "exclusiveMaximum": "be less than",
    "multipleOf": "be a multiple of",
}
_UNITS = {"Length": "character", "Items": "item", "Properties": "field"}
_OTHERS = {
    "uniqueItems": "hold each item only once",
    "contains": "hold an item of a kind that it lacks",
    "oneOf": "have exactly one of the allowed forms",
    "anyOf": "have one of the allowed forms",
    "not": "differ from a form that it forbids",
    "unevaluatedProperties": "have only the fields that it names",
    "None": "be left out",  # The schema `false`.
}


def sentence(standard: str, keys: tuple[str, ...], breach: Breach, is_advice: bool) -> str:
    """A schema may give its own words: `x-wants` for a value, `x-notes` for missing fields, or all in `x-says`."""
    keys, schema = tuple(key for key in keys if key != "#text"), breach.schema
    name = f"'{'.'.join(keys)}'" if keys else "the record"
    if "x-says" in schema:
        return f"{standard} {schema['x-says']}."
    if breach.keyword in ABSENT:
        given, key = schema[breach.keyword], breach.steps[-1]
        others = (
            [one for one in given if isinstance(given[one], list) and key in given[one]]
            if isinstance(given, dict)
            else []
        )
        beside = f" wherever there is {either(list(map(quoted, others)))}" if others else ""
        note = f" {schema['x-notes'][key]}" if key in schema.get("x-notes", ()) else ""
        return f"{standard} {'recommends' if is_advice else 'requires'} {name}{beside}.{note}"
    if breach.keyword == "additionalProperties":
        place = f" in '{'.'.join(keys[:-1])}'" if keys[:-1] else ""
        return f"{standard} has no field of this name{place}."
    if breach.steps and isinstance(breach.steps[-1], int):
        name = f"each item of {name}"
    return wanting(standard, name, _demand(breach), is_advice)


def wanting(standard: str, name: str, demand: str, is_advice: bool) -> str:
    return (
        f"{standard} recommends that {name} {demand}."
        if is_advice
        else f"{standard} wants {name} to {demand}."
    )


def evidence(breach: Breach, record: dict[str, Any], steps: Steps) -> tuple[Evidence, ...]:
    value, keyword = breach.value, breach.keyword
    if keyword in ABSENT:
        holder, key = value_or_none(record, steps[:-1]), str(steps[-1])
        start = key[:1].lower()
        for each in holder if isinstance(holder, dict) else ():
            if each[:1].lower() == start and each != key and _plain(each) == _plain(key):
                return (
                    Evidence(
                        f"It has '{each}', which is spelt differently.", format_path((*steps[:-1], each))
                    ),
                )
        return ()
    if keyword == "additionalProperties":
        known = [
            each for each in breach.schema.get("properties", ()) if folded(each) == folded(str(steps[-1]))
        ]
        return (Evidence(f"It has a field '{known[0]}'."),) if known else ()
    if isinstance(value, dict | list):
        said = f"It is {'an object' if isinstance(value, dict) else f'a list of {len(value):,}'}."
    elif keyword in ("minLength", "maxLength") and value:
        said = f"It has {len(value):,}."
    else:
        said = f"It is {quoted(value)}."
    if len(allowed := breach.schema.get("enum", ())) > LISTED:
        return Evidence(said), Evidence(shorten(f"The values are {', '.join(map(str, allowed))}.", 600))
    return (Evidence(said),)


def meant(current: Any, suggestion: Any, issue: str) -> tuple[Evidence, ...]:
    """A report leaves out a fix that the sentence quotes, but here that is only one of the allowed values."""
    is_quoted = isinstance(suggestion, str) and current is not None and quoted(suggestion) in issue
    return (
        (Evidence(f"It is {quoted(current)}, and the nearest is {quoted(suggestion)}."),) if is_quoted else ()
    )


def quoted(value: Any) -> str:
    return f"'{shorten(value, 80)}'" if isinstance(value, str) else shorten(json.dumps(value), 80)


def either(words: list[str]) -> str:
    return " or ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _plain(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "").removesuffix("s")


def _demand(breach: Breach) -> str:
    keyword, schema = breach.keyword, breach.schema
    given: Any = schema.get(keyword)
    if "x-wants" in schema:
        return f"be {schema['x-wants']}"
    if "enum" in schema or "const" in schema:  # That says it all, whatever else is wrong.
        allowed = schema["enum"] if "enum" in schema else [schema["const"]]
        return (
            f"be {either(list(map(quoted, allowed)))}"
            if len(allowed) <= LISTED
            else "be a value from its list"
        )
    if keyword == "type":
        names = given if isinstance(given, list) else [given]
        return (
            f"be {either([_TYPES.get(str(each), str(each)) for each in names if each != 'null'] or ['null'])}"
        )
    if keyword == "format":
        return f"be {_FORMATS.get(given, f'a valid {given}')}"
    if keyword == "pattern":
        return f"match the pattern {shorten(given, 80)}"
    if keyword in _BOUNDS:
        is_strict = schema.get(f"exclusive{keyword.title()}") is True  # As draft 4 writes it.
        return f"{_BOUNDS[f'exclusive{keyword.title()}' if is_strict else keyword]} {given}"
    if keyword[3:] in _UNITS:
        limit = "least" if keyword.startswith("min") else "most"
        return f"have at {limit} {given:,} {_UNITS[keyword[3:]]}{'s' * (given != 1)}"
    if keyword == "not" and not given:
        return "be left out"
    alternatives = schema.get(ALTERNATIVES, ())
    if alternatives and all(each.steps == breach.steps for each in alternatives):
        demands = list(dict.fromkeys(map(_demand, alternatives)))
        return ", or ".join([each for each in demands if each != "be null"] or demands)
    if alternatives and all(each.keyword == "required" for each in alternatives):
        return f"have {either([quoted(each.steps[-1]) for each in alternatives])}"
    return _OTHERS.get(keyword, f"meet its '{keyword}'")
