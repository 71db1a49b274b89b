"""Replies about a real catalogue, in which the scripted model finds an error in the records chosen for it."""

import json
import re
from collections import Counter

from team import AGENTS

from .replies import text_of

ISSUE = "The last word of this value doesn't fit the record's other fields, and seems to be a sibling's."
GRADES = {"issue_category": "Inconsistency / Conflict", "issue_severity": 4}
_FIRST_VALUE = re.compile(r"""\{\s*["'][^"']+["']: ?["']([^"']+)""")


def plant(records):
    """By each record's first value: the path, value and correction of its first short text that no other has."""
    values = [value for record in records for value in record.values() if isinstance(value, str)]
    unique = {value for value, count in Counter(values).items() if count == 1 and " " in value}
    planted = {}
    for record in records[::3]:
        path = next(key for key, value in record.items() if isinstance(value, str) and value in unique)
        planted[next(iter(record.values()))] = [path, record[path], f"{record[path]}, revised"]
    return planted


def fleet(messages, planted):
    agent, text = AGENTS[text_of(messages[0]).strip()], "\n".join(map(text_of, messages[1:]))
    ids = [json.loads(line)["id"] for line in text.splitlines() if line.startswith('{"id":')]
    found = []
    if agent == "critic":
        return None, json.dumps({"drop": [], "keep": ids, "doubt": []})
    if agent in ("categorizer", "severity_scorer"):
        key = "issue_category" if agent == "categorizer" else "issue_severity"
        found = [{"id": each, key: GRADES[key]} for each in ids]
    for name, record in (
        re.findall(r"(?m)^(r\d+ )?(\{.*)$", text) if agent in ("primary", "secondary") else ()
    ):
        if error := _error(record, planted):
            path, old, new = error
            quote = old.rsplit(" ", 1)[-1] if old.count(old.rsplit(" ", 1)[-1]) == 1 else old
            path = f"{name.strip()}.{path}".lstrip(".")
            found.append(
                {
                    "detected_issue": ISSUE,
                    "path": path,
                    "current": quote,
                    "suggested": quote + new[len(old) :],
                    "fix": "exact",
                    "conflicts_with": None,
                }
            )
    return None, json.dumps({"findings": found})


def peer(messages, planted):
    text, turn = text_of(messages[1]), len(messages) - 2
    grades = dict(list(GRADES.items())[: max(turn - 2, 0)])
    found = []
    if error := _error(text, planted):
        path, old, new = error
        found = [
            {
                "detected_issue": ISSUE,
                **grades,
                "current_metadata": {path: old},
                "suggested_metadata": {path: new},
            }
        ]
    return (hash(text), turn), json.dumps(found) + ("\nTERMINATE" if turn == 4 else "")


def _error(text, planted):
    return next(filter(None, map(planted.get, _FIRST_VALUE.findall(text))), None)
