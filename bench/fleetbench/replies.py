"""The same review, as a model would write it when following each product's prompts."""

import json
import re

from team import AGENTS

from . import workload

_IDNO = re.compile(r"REC-\d+")
_DEFINITION = re.compile(r"""["']definition["']: ?["']([^"']*)""")
_QUOTES = [
    ("unit", workload.WRONG_UNIT, workload.RIGHT_UNIT),
    ("definition", workload.WRONG_WORDS, workload.RIGHT_WORDS),
]
_GRADES = {"categorizer": "issue_category", "severity_scorer": "issue_severity"}
_UNIT, _TYPO = workload.findings({"idno": "", "definition": ""})


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _idno(text):
    found = _IDNO.search(text)
    return found[0] if found else None


def _findings(text):
    if workload.WRONG_WORDS not in text:
        return []
    return workload.findings({"idno": _idno(text), "definition": _DEFINITION.search(text)[1]})


def fleet(messages):
    """Returns which step of which review this is, and the reply."""
    agent = AGENTS[text_of(messages[0]).strip()]
    text = "\n".join(map(text_of, messages[1:]))
    shown = [(json.loads(line)["id"], line) for line in text.splitlines() if line.startswith('{"id":')]
    if agent == "critic":
        reply = {"drop": [], "keep": [number for number, _ in shown]}
    elif key := _GRADES.get(agent):
        graded = [(number, _UNIT if workload.WRONG_UNIT in line else _TYPO) for number, line in shown]
        reply = {"findings": [{"id": number, key: finding[key]} for number, finding in graded]}
    else:
        reply = {
            "findings": [
                {"detected_issue": found["detected_issue"], "path": path, "current": old, "suggested": new}
                for found, (path, old, new) in zip(_findings(text), _QUOTES, strict=False)
            ]
        }
    return (_idno(text), agent), json.dumps(reply)


def peer(messages):
    """Each of its agents sees all earlier turns, and is asked to retype every finding with whole values."""
    text, turn = text_of(messages[1]), len(messages) - 2
    not_yet = ("issue_category", "issue_severity")[max(turn - 2, 0) :]
    found = [{key: value for key, value in each.items() if key not in not_yet} for each in _findings(text)]
    return (_idno(text), turn), json.dumps(found) + ("\nTERMINATE" if turn == 4 else "")
