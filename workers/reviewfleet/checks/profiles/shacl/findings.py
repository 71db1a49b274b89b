"""From SHACL's results to findings at the keys of the user's own file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from reviewfleet.checks.json_schema.fixes import dates, undivided
from reviewfleet.checks.profiles.profile import Profile, Verdict, about_whole
from reviewfleet.checks.profiles.shacl import wording
from reviewfleet.checks.profiles.shacl.shapes import SH, Path, Shape, Shapes
from reviewfleet.checks.profiles.shacl.terms import canonical, has_datatype, short, split
from reviewfleet.checks.profiles.shacl.validation import Result, Validation
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import INVALID, MISSING
from reviewfleet.records.formats.json_ld import statements_of
from reviewfleet.records.paths import Steps, leaves, nearest
from reviewfleet.records.statements import TYPE, Surroundings, Term, Text


class ByShapes:
    def __init__(self, profile: Profile) -> None:
        self._standard, self._shapes = profile.standard, Shapes(profile.shapes).targeting()

    def judge(
        self, record: dict[str, Any], around: Surroundings | None, may_be_untyped: bool
    ) -> Verdict | str:
        around = around or statements_of(record)
        if around.unread_context:
            return f"Its keys depend on the context {around.unread_context}, and nothing is fetched. Copy that in."
        run = Validation(around)
        targets = [(shape, focus) for shape in self._shapes for focus in run.targets(shape)]
        if not targets and not around.is_companion:
            return "It has no @context." if "@type" in record and not around.triples[1:] else ""
        report, found = _Report(self._standard, record, run), {}
        for shape, focus in targets:
            owner = _owner(shape, focus, run)
            for result in run.results(shape, focus):
                is_advice = result.shape.one("severity", f"{SH}Violation") != f"{SH}Violation"
                for each in report.findings(result, owner, is_advice):
                    found[each.steps, each.issue] = each
        findings = [*found.values()]
        if not run.is_whole:
            issue = f"Part of {self._standard} was not checked here, since it needs too much of the file's other records."
            findings.append(replace(about_whole(record, issue), severity=1))
        return Verdict(
            [each for each in findings if each.severity != 1],
            [each for each in findings if each.severity == 1],
        )


def _owner(shape: Shape, focus: Term, run: Validation) -> str:
    for kind in shape.given.get("targetClass", ()):
        if run.is_a(focus, kind):
            name = split(kind)[1] or kind
            return f"{'an' if name[0] in 'AEIOU' else 'a'} {name}"
    links = shape.given.get("targetObjectsOf")
    return f"each {short(links[0])}" if links else "a node"


class _Report:
    def __init__(self, standard: str, record: dict[str, Any], run: Validation) -> None:
        self._standard, self._record, self._run = standard, record, run

    def findings(
        self, result: Result, owner: str, is_advice: bool, via: Result | None = None
    ) -> Iterator[Finding]:
        if result.within and "message" not in result.shape.given and "wants" not in result.shape.given:
            for inner in result.within:
                path = result.shape.path if inner.shape.path else None
                yield from self.findings(
                    inner, f"each {wording.path_name(path)}" if path else owner, is_advice, via or result
                )
            return
        is_here = result.focus in self._run.nodes
        steps = self._place(result if is_here or not via else via)
        if steps is None:  # The record that holds the statement reports it.
            return
        steps = steps or next(leaves(self._record))[0]
        current, is_there = nearest(self._record, steps)
        value, suggestion, evidence = result.value, None, []
        if value is not None and not (is_here and value == result.focus):
            meant = _meant(result.shape, value)
            evidence.append(f"It is {wording.described(value)}.")
            if meant and is_there and _can_replace(value, meant, current):
                suggestion, evidence = (
                    undivided(current, meant.text if isinstance(meant, Text) else meant),
                    [],
                )
            elif meant:
                evidence.append(f"Probably it should be {wording.described(meant)}.")
        yield Finding(
            steps,
            wording.sentence(self._standard, result, owner, is_advice, via),
            current=current if is_there else None,
            suggestion=suggestion,
            guess=True,
            category=MISSING if wording.is_absent(result) else INVALID,
            severity=1 if is_advice else 3,
            missing=not is_there,
            evidence=tuple(map(Evidence, evidence)),
        )

    def _place(self, result: Result) -> Steps | None:
        run, focus, path = self._run, result.focus, _first_step(result.shape.path)
        if result.constraint == "closed" and result.value is not None:
            node, predicate = result.parameter
            return run.places.get((node, predicate, result.value))
        if focus not in run.nodes:  # It is only named here.
            return self._named.get(focus)
        if (path := path or _asked_for(result)) is None:
            return run.nodes[str(focus)]
        values = run.said[focus].get(path, {})
        if result.value in values and result.value is not None:
            return run.places.get((focus, path, result.value))
        places = [at for each in values if (at := run.places.get((focus, path, each)))]
        if not values:
            return self._key_of(focus, path)
        return (places[0][:-1] if isinstance(places[0][-1], int) else places[0]) if places else None

    def _key_of(self, node: Term, predicate: str) -> Steps:
        """Where the property would stand, spelt as the record spells others."""
        steps = self._run.nodes[str(node)]
        if predicate == TYPE:
            return (*steps, "@type")
        namespace, local = split(predicate)
        key = self._prefixes[namespace] + local if namespace in self._prefixes else None
        if key is None:
            is_bare = not any(self._prefixes.values())
            is_whole = any(prefix == known for known, prefix in self._prefixes.items())
            key = local if is_bare else predicate if is_whole else short(predicate)
        # The key may be taken by a property of another namespace, such as dc:title for dct:title.
        holder = nearest(self._record, steps)[0]
        is_taken = isinstance(holder, dict) and holder.get(key) not in (None, [])
        return (*steps, short(predicate) if is_taken else key)

    @cached_property
    def _prefixes(self) -> dict[str, str]:
        """What the record writes before the local names of each namespace."""
        prefixes: dict[str, str] = {}
        for (_, predicate, _), steps in self._run.places.items():
            namespace, local = split(predicate)
            key = next((each for each in reversed(steps) if isinstance(each, str)), "")
            if predicate != TYPE and local and key.endswith(local) and prefixes.get(namespace) != "":
                prefixes[namespace] = key.removesuffix(local)
        return prefixes

    @cached_property
    def _named(self) -> dict[Term, Steps]:
        return {value: steps for (_, _, value), steps in reversed(self._run.places.items())}


def _first_step(path: Path | None) -> str | None:
    while isinstance(path, tuple):
        path = None if path[0] == "inversePath" or not path[1] else path[1][0]
    return path


def _asked_for(result: Result) -> str | None:
    """The property that the first of a node's alternatives is about."""
    options: list[Shape] = result.parameter if result.constraint == "or" else []
    return _first_step(options[0].path) if options else None


def _meant(shape: Shape, value: Term) -> Term | None:
    text = (value.text if isinstance(value, Text) else value).strip()
    if vocabulary := shape.one("vocabulary"):
        code = (
            text.rpartition("media-types/")[2] if "media-types" in vocabulary else re.split("[/#]", text)[-1]
        )
        if "codes" not in shape.given:
            return vocabulary + code if re.fullmatch(r"[a-z]+/[\w.+-]+", code) else None
        code = code.upper().replace("-", "_").replace(" ", "_")
        return (
            vocabulary + code
            if code in short(shape.one("codes")).split() and vocabulary + code != value
            else None
        )
    if not isinstance(value, Text):
        near = [
            each for each in shape.one("in", ()) if isinstance(each, str) and _loosely(each) == _loosely(text)
        ]
        return near[0] if len(near) == 1 else None
    if "IRI" in short(shape.one("nodeKind", "")) and re.fullmatch(r"(?:https?://|mailto:)\S+", text):
        return text
    options = [shape, *shape.one("or", ())]
    datatypes = sorted(
        (each.one("datatype") for each in options if "datatype" in each.given), key=value.datatype.__ne__
    )
    candidates = (Text(each, datatype) for each in (text, *dates(text)) for datatype in datatypes)
    return next((each for each in candidates if each != value and has_datatype(each, each.datatype)), None)


def _loosely(iri: str) -> str:
    return canonical(iri).partition(":")[2].lower().rstrip("/")


def _can_replace(value: Term, meant: Term, current: Any) -> bool:
    """A fix changes a value's text, which can't make it another kind of value."""
    if isinstance(value, Text) and isinstance(meant, Text):
        return bool(value.datatype == meant.datatype and current == value.text)
    return isinstance(value, str) and isinstance(meant, str) and current == value
