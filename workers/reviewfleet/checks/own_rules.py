"""Users' own rules: what one is given, what it yields, and how it is run."""

import copy
import inspect
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from reviewfleet.catalogue.cells import field_name
from reviewfleet.catalogue.fields import FieldStats
from reviewfleet.catalogue.index import Index
from reviewfleet.checks import CHECKS, OWN, PROFILE, RULES
from reviewfleet.checks.rule import Context, Rule
from reviewfleet.errors import ConfigError, ReviewError
from reviewfleet.findings.completing import completed
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import Untrusted
from reviewfleet.plugins import REGISTERED
from reviewfleet.records.paths import parse_path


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
    if name in (OWN, PROFILE, *CHECKS) or (name in RULES and RULES[name].module != module):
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
        return [completed(each, record) for each in found]
    except Untrusted as error:
        raise ReviewError(f"the rule {function.__name__} failed on a finding: {error}") from None
    except (Exception, SystemExit) as error:
        own = (each for each in traceback.extract_tb(error.__traceback__) if each.name == function.__name__)
        place = "".join(f" ({Path(each.filename).name}, line {each.lineno})" for each in list(own)[-1:])
        raise ReviewError(
            f"the rule {function.__name__} failed{place}: {type(error).__name__}: {error}"
        ) from None
