"""Diagnostics as SARIF 2.1.0, with all that GitHub's code scanning asks for."""

from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from reviewfleet.checks import RULES
from reviewfleet.report.diagnostics import FAULTS, Diagnostic
from reviewfleet.report.github import repository_path

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# In a message, brackets make a link and braces a placeholder.
_AS_TEXT = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def sarif_log(diagnostics: Sequence[Diagnostic]) -> dict[str, Any]:
    rules, seen, results = sorted({each.rule for each in diagnostics}), Counter[str](), []
    for each in diagnostics:
        seen[each.identity] += 1
        at = each.location
        text = each.message if at.sheet is None else f"{at.sheet}!{at.cell}: {each.message}"
        results.append(
            {
                "ruleId": each.rule,
                "ruleIndex": rules.index(each.rule),
                "level": each.level,
                "message": {"text": text.translate(_AS_TEXT)},
                "locations": [_location(each)],
                # Not `primaryLocationLineHash`: GitHub's upload computes that, and warns of any other value.
                "partialFingerprints": {"reviewfleet/v1": f"{each.identity}:{seen[each.identity]}"},
            }
        )
    driver = {"name": "reviewfleet", "version": version("reviewfleet"), "rules": list(map(describe, rules))}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def describe(rule: str) -> dict[str, Any]:
    about = RULES[rule].about if rule in RULES else FAULTS.get(rule, rule)
    paragraphs = [" ".join(each.split()) for each in about.split("\n\n")]
    return {
        "id": rule,
        "shortDescription": {"text": rule.replace("_", " ").capitalize()},
        "fullDescription": {"text": paragraphs[0]},
        "help": {"text": "\n\n".join(paragraphs)},
    }


def _location(diagnostic: Diagnostic) -> dict[str, Any]:
    at = diagnostic.location
    path = repository_path(Path(at.file).absolute())
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
    region = {
        "startLine": at.line,
        "startColumn": at.column,
        "endLine": at.end_line,
        "endColumn": at.end_column,
    }
    location: dict[str, Any] = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
    if at.sheet is not None:
        location["logicalLocations"] = [{"name": at.cell, "fullyQualifiedName": f"{at.sheet}!{at.cell}"}]
    return location
