"""Decisions of format 1, as the lines, fixes and marks that stand for them today.

Such a file decides whole findings, holds their values, names records by label, and doesn't say who decided.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.finding import Finding, or_null
from reviewfleet.findings.proposal import same
from reviewfleet.findings.subjects import Subject, subjects
from reviewfleet.records.digests import digest, record_mark
from reviewfleet.records.labels import record_name
from reviewfleet.records.record import Record
from reviewfleet.store.migrations.files_marks import marks


def is_format_1(text: str) -> bool:
    """Later versions name theirs on a line of its own. If there is no telling, `listed_in` says what is wrong."""
    try:
        return bool(json.loads(text.lstrip().partition("\n")[0]).get("version", 1) == 1)
    except (ValueError, AttributeError, RecursionError):
        return True


def listed_in(text: str, name: str) -> list[Any]:
    """The fields of each `Decision` in the file of this name."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}, line {getattr(error, 'lineno', 1)}: not valid JSON") from None
    match content:
        case {"format": "reviewfleet-decisions", "version": 1, "decisions": list(decisions)}:
            return decisions
        case {"format": "reviewfleet-decisions", "decisions": list()}:
            version = content.get("version")
            raise InputError(f"{name} has format version {version}, not 1; upgrade reviewfleet, or mend it")
    raise InputError(
        f"{name} is not a decisions file; save one from the board (`report --output board.html`)"
    )


def edits_of(decision: Decision) -> list[Subject]:
    suggestion, rule = or_null(decision.suggested), decision.rule or ""
    finding = Finding(decision.path, "", current=decision.current, suggestion=suggestion, rule=rule)
    return [subject for subject, _ in subjects(decision.key, finding)]


def ledger_lines(decision: Decision, name: str) -> Iterator[dict[str, Any]]:
    """One for each edit. The name of the decision's file stands for whoever decided."""
    said = {"decision": decision.decision, "record": record_name(decision.record), "who": name}
    edits, is_text = edits_of(decision), isinstance(decision.current, str)
    if decision.decision == "accept" and "value" in decision.model_fields_set:
        if is_text and decision.current and not decision.has_no_fix:
            raise InputError(
                f"{name}: {decision.record} has a whole field retyped; give this file to `apply`"
            )
        said["value"] = (
            decision.value if is_text and isinstance(decision.value, str) else json.dumps(decision.value)
        )
    return (said | edit._asdict() for edit in edits)


def agreed(files: Mapping[str, Sequence[Decision]]) -> tuple[list[Decision], list[str]]:
    """The decisions of several files by name, and a sentence for each finding that two decide differently."""
    views: dict[str, dict[str, Decision]] = defaultdict(dict)
    for name, decision in ((one, each) for one, decisions in files.items() for each in decisions):
        file = decision.source and (decision.source.file, decision.source.line, decision.source.steps)
        fix = (decision.suggested, decision.rule if decision.has_no_fix else None)
        views[digest(file, decision.record, decision.path, decision.current, fix)][name] = decision
    decided, disputes = [], []
    for by_file in views.values():
        *_, last = by_file.values()
        if len({_view(each) for each in by_file.values()}) == 1:
            decided.append(last)
        else:
            sides = "; ".join(f"{name} {_view(each)}" for name, each in by_file.items())
            disputes.append(f"The files disagree about {last.record}, {last.path}, so it stays open: {sides}")
    return decided, disputes


def rejected_marks(
    decisions: Sequence[Decision], records: Sequence[Record]
) -> tuple[set[str], list[Decision]]:
    """The marks, and the rejections that fit several records."""
    # A record that is labelled by its title has a new label once a fix to that title is applied.
    renamed = {
        each.record: str(each.new_value)
        for each in decisions
        if each.decision == "accept" and each.current == each.record and not each.needs_value
    }
    by_label, by_content = defaultdict(list), defaultdict(list)
    for record in records if decisions else ():
        by_label[record_name(record.label)].append(record)
        by_content[record_mark(record.data)].append(record)
    found, vague = set[str](), []
    for each in (each for each in decisions if each.decision == "reject"):
        same = by_content.get(each.source.content or "", []) if each.source else []
        fits = (
            same or by_label.get(record_name(each.record)) or by_label.get(renamed.get(each.record, ""), [])
        )
        if len(same) > 1 and each.source:
            fits = [one for one in same if one.source and one.source.line == each.source.line] or same
        if len(fits) == 1:
            found |= marks(fits[0].key, each.path, each.current, each.suggested, each.rule)
        elif fits:
            vague.append(each)
    return found, vague


def _view(decision: Decision) -> str:
    if decision.decision == "reject" or same(decision.new_value, decision.suggested):
        return f"{decision.decision}s it"
    return f"accepts it as {decision.new_value!r}"
