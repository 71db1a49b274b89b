"""Users' own rules: what one is given, what it yields, and how it is run."""

import copy
import inspect
import json
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from reviewfleet.catalogue.cells import field_name
from reviewfleet.catalogue.fields import FieldStats
from reviewfleet.catalogue.index import Index
from reviewfleet.checks import CHECKS, OWN, RULES
from reviewfleet.checks.rule import Context, Rule
from reviewfleet.errors import ConfigError, ReviewError
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import Untrusted, read_category, read_severity
from reviewfleet.records.paths import Steps, format_path, parse_path, value_at
from reviewfleet.registered import REGISTERED


class Catalogue:
    """What a rule may know of the other records."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def __len__(self) -> int:
        return self._index.records

    def filled(self, path: str) -> int:
        """How many records fill this field, if several do."""
        return self._stats(path).records

    def values(self, path: str) -> Counter[str]:
        """The short values that several records have in this field, as text."""
        return Counter(self._stats(path).usual)

    def _stats(self, path: str) -> FieldStats:
        name, fields = field_name(parse_path(path)), self._index.fields
        if name not in fields.by_name and name in fields.objects:
            raise ValueError(f"{path} holds other fields; ask about one of those")
        return fields.by_name.get(name, FieldStats())


Function = TypeVar("Function", bound=Callable[[dict[str, Any], Catalogue], Iterable[Finding]])


def rule(function: Function) -> Function:
    """Registers a rule under its function's name. Its docstring says what it finds."""
    name, module = function.__name__, function.__module__
    # A notebook's cell defines its function again each time that it runs.
    if name in (OWN, *CHECKS) or (name in RULES and RULES[name].module != module):
        raise ConfigError(f"there is a rule named {name} already; give the one in {module} another name")
    if not inspect.isgeneratorfunction(inspect.unwrap(function)):
        raise ConfigError(f"the rule {name} has no `yield`; write `yield Finding(...)`")
    REGISTERED.append(f"the rule {name}")
    about = inspect.getdoc(function) or name
    RULES[name] = Rule(name, OWN, partial(_run, function), about, module, may_change_links=True)
    return function


def _run(function: Function, record: dict[str, Any], context: Context) -> list[Finding]:
    try:
        # It gets a copy, so that it can't change what the other rules and the agents read.
        found = function(copy.deepcopy(record), Catalogue(context.index))
        return [_checked(each, record) for each in found]
    except Untrusted as error:
        raise ReviewError(f"the rule {function.__name__} failed on a finding: {error}") from None
    except (Exception, SystemExit) as error:
        own = (each for each in traceback.extract_tb(error.__traceback__) if each.name == function.__name__)
        place = "".join(f" ({Path(each.filename).name}, line {each.lineno})" for each in list(own)[-1:])
        raise ReviewError(
            f"the rule {function.__name__} failed{place}: {type(error).__name__}: {error}"
        ) from None


def _checked(given: Finding, record: dict[str, Any]) -> Finding:
    """The field's present value is looked up, so that it can't be misquoted."""
    if not isinstance(given, Finding):
        raise TypeError(f"it yielded a {type(given).__name__}, and not a reviewfleet.Finding")
    if not all(isinstance(each, Evidence) for each in given.evidence):
        raise TypeError("its evidence is not a list of Evidence; say what shows the error in its sentence")
    # A column's name may have a dot in it.
    path = (given.where,) if isinstance(given.where, str) and given.where in record else given.where
    if not (steps := parse_path(path) if isinstance(path, str) else tuple(path)):
        raise ValueError("a finding needs the path of a field")
    there, value = _reach(record, steps)
    suggested = json.loads(json.dumps(given.suggestion, allow_nan=False))
    if suggested is not None:
        # A fix can add one field, so it brings the objects around it that the record lacks.
        while len(steps) > there + (value is not None):
            steps, suggested = steps[:-1], {steps[-1]: suggested}
    is_missing = len(steps) > there
    current = None if is_missing else value
    return Finding(
        steps,
        str(given.issue),
        current=current,
        suggestion=None if json.dumps(suggested) == json.dumps(current) else suggested,
        category=read_category(given.category),
        severity=read_severity(given.severity),
        sure=bool(given.sure),
        guess=bool(given.guess),
        evidence=tuple(given.evidence),
        missing=is_missing,
    )


def _reach(record: dict[str, Any], steps: Steps) -> tuple[int, Any]:
    """How many of the steps the record has, and its value there. The rest must be keys that could be added."""
    value: Any = record
    for there, step in enumerate(steps):
        try:
            value = value_at(value, (step,))
        except KeyError:
            if isinstance(value, dict | None) and all(isinstance(each, str) for each in steps[there:]):
                return there, value
            raise ValueError(f"the record has no place for {format_path(steps)}") from None
    return len(steps), value
