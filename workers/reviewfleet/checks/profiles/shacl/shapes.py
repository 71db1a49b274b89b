"""A graph of shapes, read into what each shape targets and asks for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from reviewfleet.checks.profiles.shacl.terms import canonical, short
from reviewfleet.records.statements import PREFIXES, RDF, TYPE, Term, Text, term

SH = PREFIXES["sh"]
OWN = "urn:reviewfleet:"  # The few terms that bundled shapes add. The reference lists them.
TARGETS = ("targetClass", "targetNode", "targetSubjectsOf", "targetObjectsOf")
COUNTS = ("minCount", "maxCount", "minLength", "maxLength", "qualifiedMinCount", "qualifiedMaxCount")
BOUNDS = ("minInclusive", "maxInclusive", "minExclusive", "maxExclusive")
PAIRS = ("equals", "disjoint", "lessThan", "lessThanOrEquals")

_SHAPE, _SHAPES = ("node", "property", "not", "qualifiedValueShape"), ("and", "or", "xone")
_LISTS = ("in", "languageIn", "ignoredProperties")
_PATHS = ("inversePath", "alternativePath", "zeroOrMorePath", "oneOrMorePath", "zeroOrOnePath")
_KNOWN = {
    *(*TARGETS, *COUNTS, *BOUNDS, *PAIRS, *_SHAPE, *_SHAPES, *_LISTS, *_PATHS),
    *("class", "datatype", "nodeKind", "pattern", "flags", "uniqueLang", "closed", "hasValue", "path"),
    *("severity", "message", "deactivated", "name", "description", "order", "group", "defaultValue"),
    *("declare", "prefix", "prefixes", "namespace", "select", "ask", "construct"),  # Parts of what is named.
}
_CLASSES = {f"{PREFIXES['rdfs']}Class", f"{PREFIXES['owl']}Class"}
_FLAGS = {"i": re.I, "m": re.M, "s": re.S, "x": re.X}

Path = str | tuple[str, tuple["Path", ...]]  # A property, or a kind of path with its parts.


@dataclass(eq=False)
class Shape:
    path: Path | None = None
    given: dict[str, list[Any]] = field(
        default_factory=dict
    )  # By the local name of SHACL's term, or of ours.

    def one(self, name: str, default: Any = None) -> Any:
        return self.given.get(name, [default])[0]

    def is_on(self, name: str) -> bool:
        return short(self.one(name, "")) in ("true", "1")


class Shapes:
    def __init__(self, triples: Iterable[tuple[str, str, str | Sequence[str]]]) -> None:
        self._said: dict[Term, dict[str, list[Term]]] = defaultdict(lambda: defaultdict(list))
        for subject, predicate, value in triples:
            value = canonical(value) if isinstance(value, str) else term(value)
            self._said[canonical(subject)][predicate].append(value)
        self._read: dict[Term, Shape] = {}

    def targeting(self) -> list[Shape]:
        found = []
        for node, said in list(self._said.items()):
            kinds = set(said.get(TYPE, ()))
            is_class = bool(kinds & _CLASSES and kinds & {f"{SH}NodeShape", f"{SH}PropertyShape"})
            if is_class or any(SH + each in said for each in TARGETS):
                found.append(shape := self._shape(node))
                shape.given.setdefault("targetClass", []).extend([node] * is_class)
        return found

    def problem(self) -> str | None:
        try:
            return None if self.targeting() else "it has no SHACL shape with a target, such as sh:targetClass"
        except (ValueError, re.error) as error:
            return f"not valid SHACL: {error}"
        except RecursionError:
            return "not valid SHACL: a path is a part of itself, or its shapes are nested too deeply"

    def ignored(self) -> list[str]:
        used = dict.fromkeys(predicate for said in self._said.values() for predicate in said)
        return [
            short(each)
            for each in used
            if (each.startswith(SH) and each.removeprefix(SH) not in _KNOWN) or short(each) == "owl:imports"
        ]

    def _shape(self, node: Term) -> Shape:
        if node not in self._read:
            self._read[node] = shape = Shape()
            for predicate, values in self._said[node].items():
                if predicate.startswith((SH, OWN)):
                    name = predicate.removeprefix(SH).removeprefix(OWN)
                    shape.given[name] = [self._parameter(name, each, node) for each in values]
            shape.path = shape.one("path")
        return self._read[node]

    def _parameter(self, name: str, value: Term, node: Term) -> Any:
        if name in _SHAPE:
            return self._shape(value)
        if name in _SHAPES:
            return list(map(self._shape, self._list(value)))
        if name in _LISTS:
            return self._list(value)
        if name in COUNTS:
            if not short(value).isdecimal():
                raise ValueError(f"sh:{name} must be a whole number, and not '{short(value)}'")
            return int(short(value))
        if name == "pattern":
            flags = "".join(map(short, self._said[node].get(f"{SH}flags", ())))
            return re.compile(short(value), sum(_FLAGS.get(each, 0) for each in set(flags)))
        return self._path(value) if name == "path" else value

    def _path(self, node: Term) -> Path:
        if isinstance(node, Text):
            raise ValueError(f"sh:path must be a property, and not the text '{node.text}'")
        if not node.startswith("_:"):
            return node
        for kind in _PATHS:
            for part in self._said[node].get(SH + kind, ()):
                return kind, tuple(map(self._path, self._list(part) if kind == "alternativePath" else [part]))
        return "sequence", tuple(map(self._path, self._list(node)))

    def _list(self, node: Term) -> list[Term]:
        items: dict[Term, Term] = {}
        while node != f"{RDF}nil":
            said = self._said[node]
            if node in items or f"{RDF}first" not in said or f"{RDF}rest" not in said:
                raise ValueError("a list, written ( … ), is expected for sh:in, sh:or, a path or the like")
            items[node], node = said[f"{RDF}first"][0], said[f"{RDF}rest"][0]
        return list(items.values())
