"""Findings as the Metadata Editor's issues. One carries a suggestion only if the Editor can't misapply it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from reviewfleet.findings.edits import applied, are_apart
from reviewfleet.findings.finding import Finding
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import Steps, parse_path

Json = dict[str, Any]
_MAX_PATH = 255
# The Editor's dialog and its server both split at dots.
# The server reads `[0]` in a key as an index, and JavaScript finds the rest in every object.
_MISREAD_KEY = re.compile(r"\A\Z|\.|\[\d+\]|\A(__proto__|constructor)\Z")
_TRIMMED = re.compile(r"[\s\ufeff]")
MAX_TITLE = 254
_MAX_TITLE_PATH = 90
_MAX_VALUE = 70
# Older MySQL columns refuse characters beyond the basic plane.
_UNSTORABLE = re.compile("[\x00-\x1f\ud800-\udfff\U00010000-\U0010ffff]")


def as_issues(findings: list[Finding]) -> list[Json]:
    """Most severe first, and no two with one title."""
    fields: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        fields[finding.path].append(finding)
    entangled = _entangled(fields)
    issues = [
        issue for path, own in fields.items() for issue in _field_issues(path, own, by_hand=path in entangled)
    ]
    return sorted(issues, key=lambda issue: -(issue["issue_severity"] or 0))


def partial_review(notes: list[str]) -> Json:
    """The Editor reads nothing but the issues, and would take the review for a full one."""
    return {
        "detected_issue": "Part of the review was skipped, so there may be more issues. Run it again.",
        "issue_category": None,
        "issue_severity": 1,
        "current_metadata": {"": " ".join(notes)},
        "suggested_metadata": {},
    }


def _entangled(fields: dict[str, list[Finding]]) -> set[str]:
    """Fields that hold another's, or lie in a list that a fix rearranges: a stale index names another item."""
    places = {path: parse_path(path) for path in fields}
    parents = {steps[:end] for steps in places.values() for end in range(len(steps))}
    rearranged = set()
    for path, steps in places.items():
        for fix in (finding for finding in fields[path] if finding.changes):
            if steps in parents:
                rearranged.add(steps)
            if steps and isinstance(steps[-1], int) and not fix.edits and fix.suggested is None:
                rearranged.add(steps[:-1])
    return {
        path
        for path, steps in places.items()
        if any(steps[:end] in rearranged for end in range(len(steps) + 1))
    }


def _field_issues(path: str, findings: list[Finding], *, by_hand: bool) -> Iterator[Json]:
    """A field's fixes make one issue. The Editor writes whole values, so a second would undo the first."""
    current = findings[0].current
    fixes: list[Finding] = []
    unfixed: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        (fixes if finding.changes else unfixed[finding.rule]).append(finding)
    for rule, same in unfixed.items():
        words = "fill this in" if current is None or current == "" else f"check {shown(current)}"
        yield _in_words(title(path, words, [rule, current]), path, same, {})
    if not fixes:
        return

    changes, values = _combined(current, fixes)
    doubt = "confirm, then " if any(fix.fix == "guess" for fix in fixes) else ""
    name = title(path, doubt + "; ".join(change_in_words(*change) for change in changes), changes)
    target = editor_path(parse_path(path))
    if target and not by_hand and len(values) == 1 and arrives_whole(values[0]):
        yield _issue(name, fixes, {target: current, "(why)": _reasons(fixes)}, {target: values[0]})
    elif len(values) > 1:
        yield _in_words(name, path, fixes, {"fix by hand, with one of": values})
    else:
        fix = {"fix by hand": "Remove it."} if values[0] is None else {"fix by hand, to": values[0]}
        yield _in_words(name, path, fixes, fix)


def _combined(current: Any, fixes: list[Finding]) -> tuple[list[tuple[Any, Any]], list[Any]]:
    """What changes to what, and the resulting value: several values if the fixes disagree."""
    each = [fix.edits for fix in fixes]
    if all(each):
        changes = sorted({edit for own in each for edit in own})
        agree = len(fixes) == 1 or are_apart(changes)
        values = [applied(current, own) for own in ([changes] if agree else each)]
        return list(dict.fromkeys((edit.wrong, edit.right) for edit in changes)), list(dict.fromkeys(values))
    distinct = {repr(value): value for value in (fix.suggested for fix in fixes)}
    values = [distinct[key] for key in sorted(distinct)]
    return [(current, value) for value in values], values


def _in_words(name: str, path: str, findings: list[Finding], fix: Json) -> Json:
    """With an empty first key the issue has no field to write to, and the dialog shows the whole object."""
    current = findings[0].current
    return _issue(name, findings, {"": _reasons(findings), "field": path, "value": current, **fix}, {})


def _reasons(findings: list[Finding]) -> str:
    return " ".join(dict.fromkeys(finding.issue for finding in findings))


def _issue(name: str, findings: list[Finding], current: Json, suggested: Json) -> Json:
    worst = max(findings, key=lambda finding: finding.severity or 0)
    return {
        "detected_issue": name,
        "issue_category": worst.category,
        "issue_severity": worst.severity,
        "current_metadata": current,
        "suggested_metadata": suggested,
    }


def editor_path(steps: Steps) -> str | None:
    """As `a.0`: the dialog takes `a[0]` for a key, and the server overwrites the whole list."""
    if any(isinstance(step, str) and _MISREAD_KEY.search(step) for step in steps):
        return None
    path = ".".join(map(str, steps))
    # PHP turns an object whose one key is "0" into a list.
    return path if path not in ("", "0") and len(path) <= _MAX_PATH and not _is_padded(path) else None


def arrives_whole(value: Any) -> bool:
    """The dialog trims a value's text, refuses it if nothing is left, and parses it as JSON if it can."""
    if isinstance(value, str):
        return bool(value) and not _is_padded(value) and not _is_json(value)
    return value is not None and _survives_decoding(value)


def _is_padded(text: str) -> bool:
    return bool(_TRIMMED.search(text[0] + text[-1]))


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except ValueError:
        return False
    except RecursionError:
        pass
    return True


def _survives_decoding(value: Any) -> bool:
    """PHP can't tell an empty or numbered object from a list, and JavaScript rounds large integers."""
    if isinstance(value, dict):
        return bool(value) and "0" not in value and all(map(_survives_decoding, value.values()))
    if isinstance(value, list):
        return all(map(_survives_decoding, value))
    return not isinstance(value, int) or abs(value) < 2**53


def title(path: str, words: str, identity: Any) -> str:
    """The Editor knows an issue by its title alone, so this leaves out the reason, which a model words anew.

    It ends in a digest, since MySQL ignores case and accents, and since long titles are cut.
    """
    mark = f" [{digest(path, identity, length=10)}]"
    place = path if len(path) <= _MAX_TITLE_PATH else f"…{path[-_MAX_TITLE_PATH:]}"
    text = _UNSTORABLE.sub("\ufffd", f"{place}: {words}".strip())
    return _cut(text, MAX_TITLE - len(mark)) + mark


def change_in_words(wrong: Any, right: Any) -> str:
    if right is None or right == "":
        return f"remove {shown(wrong)}"
    if wrong is None or wrong == "":
        return f"add {shown(right)}"
    return f"change {shown(wrong)} to {shown(right)}"


def shown(value: Any) -> str:
    if isinstance(value, str):
        return f"“{_cut(value, _MAX_VALUE)}”".replace("\n", "↵").replace("\r", "").replace("\t", "→")
    return _cut(json.dumps(value, ensure_ascii=False, sort_keys=True), _MAX_VALUE)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
