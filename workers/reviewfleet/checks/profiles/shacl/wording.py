"""What a shape wants, in plain words. A sentence holds none of the record's values, so that equal causes group."""

from typing import Any

from reviewfleet.checks.json_schema.wording import LISTED, either, quoted, wanting
from reviewfleet.checks.profiles.shacl.shapes import Path, Shape
from reviewfleet.checks.profiles.shacl.terms import short
from reviewfleet.checks.profiles.shacl.validation import Result
from reviewfleet.findings.fragments import shorten
from reviewfleet.records.statements import XSD, Term, Text

_KINDS = {
    "sh:Literal": "be text, and not an address or a node",
    "sh:IRI": "be an address (an IRI)",
    "sh:BlankNode": "be a node with no address",
    "sh:BlankNodeOrIRI": "be an address (an IRI) or a node, and not text",
    "sh:BlankNodeOrLiteral": "be text or a node with no address",
    "sh:IRIOrLiteral": "be text or an address (an IRI)",
}
_PHRASES = {
    "class": "be described as a {}",
    "datatype": "be a valid value typed as {}",
    "minCount": "have at least {} values",
    "maxCount": "have at most {} values",
    "minLength": "have at least {} characters",
    "maxLength": "have at most {} characters",
    "minInclusive": "be at least {}",
    "maxInclusive": "be at most {}",
    "minExclusive": "be more than {}",
    "maxExclusive": "be less than {}",
    "hasValue": "include {}",
    "equals": "have the same values as {}",
    "disjoint": "share no value with {}",
    "lessThan": "come before {}",
    "lessThanOrEquals": "not come after {}",
    "uniqueLang": "have one value in each language",
}


def sentence(standard: str, result: Result, owner: str, is_advice: bool, via: Result | None = None) -> str:
    """`owner` says what kind of node the focus is. `via` is the result whose nested shape this one breaks."""
    shape = result.shape
    if result.constraint == "closed":
        return f"{standard} has no such property for {owner}."
    name = owner if shape.path is None else f"{path_name(shape.path)} of {owner}"
    if via and shape.path is None and via.shape.path is not None:
        name = f"{path_name(via.shape.path)} of {owner}"
    if messages := shape.given.get("message"):
        message = next(
            (each for each in messages if getattr(each, "language", "")[:2] in ("en", "")), messages[0]
        )
        return f"{standard}, on {name}: {' '.join(short(message).split()).rstrip('.')}."
    if is_absent(result) and shape.path and "wants" not in shape.given:
        return f"{standard} {'recommends' if is_advice else 'requires'} {path_name(shape.path)} for {owner}."
    is_own = "wants" in shape.given and result.constraint != "maxCount"
    demand = short(shape.one("wants")) if is_own else _demand(shape, result.constraint, result.parameter)
    return wanting(standard, name, demand, is_advice)


def is_absent(result: Result) -> bool:
    return bool(result.constraint == "minCount" and result.parameter == 1)


def described(value: Term) -> str:
    if not isinstance(value, Text):
        return "a node with no address" if value.startswith("_:") else f"the address {shorten(value, 120)}"
    if value.language or value.datatype in ("", f"{XSD}string"):
        return f"the plain text {quoted(value.text)}"
    return f"{quoted(value.text)}, typed as {short(value.datatype)}"


def path_name(path: Path) -> str:
    if isinstance(path, str):
        return short(path)
    kind, names = path[0], list(map(path_name, path[1]))
    if kind == "inversePath":
        return f"a link by {names[0]} from another node"
    return either(names) if kind == "alternativePath" else "/".join(names)


def _demand(shape: Shape, name: str, given: Any, room: int = 3) -> str:
    if name == "nodeKind":
        return _KINDS.get(short(given), f"be a {short(given)}")
    if name == "maxCount" and given < 2:
        return "have only one value" if given else "be left out"
    if name == "pattern":
        return f"match the pattern {shorten(given.pattern, 80)}"
    if name in ("in", "languageIn"):
        values = (
            either([quoted(short(each)) for each in given]) if len(given) <= LISTED else "one from its list"
        )
        return f"be {values}" if name == "in" else f"be tagged with the language {values}"
    if name in ("or", "xone", "and"):
        demands = (", and " if name == "and" else ", or ").join(_whole(each, room) for each in given)
        return demands + ", but only one of these" * (name == "xone")
    if name in ("node", "not"):
        return "not " * (name == "not") + _whole(given, room)
    if name.startswith("qualified"):
        limit = "least" if "Min" in name else "most"
        return f"have at {limit} {given} of its values {_whole(shape.one('qualifiedValueShape'), room)}"
    return _PHRASES[name].format(f"{given:,}" if isinstance(given, int) else short(given))


def _whole(shape: Shape, room: int) -> str:
    """All that a nested shape asks for, if that is soon said."""
    if shape.path is not None:
        return f"have {'' if shape.given.keys() == {'path', 'minCount'} else 'a fitting '}{path_name(shape.path)}"
    known = (*_PHRASES, "nodeKind", "pattern", "in", "languageIn", "or", "node")
    demands = [
        _demand(shape, name, shape.one(name), room - 1) for name in shape.given if name in known and room
    ]
    demands += (_whole(each, room - 1) for each in shape.given.get("property", ()) if room)
    return " and ".join(demands) if 0 < len(demands) <= 3 else "fit another of its shapes"
