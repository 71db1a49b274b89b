"""What the page is told about a batch. Each text is in `texts` once, and is known elsewhere by its number."""

import json
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from reviewfleet.curation.accepted import retyped
from reviewfleet.curation.grouping import as_rewrite, fix_key, is_slip
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.subjects import subjects
from reviewfleet.records.labels import record_name
from reviewfleet.store.views import JobView

Json = dict[str, Any]
Records = Callable[[str], Json | None]  # By job id.
_SHORT = 16  # A shorter text costs less than its number would.
_JOB_KEYS = ("partial", "notes", "error", "waiting_for", "rejected")


class _Numbers(dict[Hashable, int]):
    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


def board_data(heading: Json, jobs: Sequence[JobView], records: Records) -> Json:
    texts, fixes = _Numbers(), _Numbers()
    evidence = (each for job in jobs for finding in job.findings or () for each in finding.evidence)
    cited, rows = {label for each in evidence for label in each.records}, []
    for job in jobs:
        label, source = job.label, job.source or {}
        record = records(job.job_id) if job.findings or label in cited else None
        rows.append(
            [
                *(texts[each] for each in (label, record_name(label), job.status.value, source.get("file"))),
                source.get("line"),
                [job.key, source.get("traits")] if job.findings else [],
                {name: value for name in _JOB_KEYS if (value := getattr(job, name))},
                _tree(record, texts) if record else None,
                [_finding(job, finding, texts, fixes) for finding in job.findings or ()],
            ]
        )
    return {"batch": heading, "jobs": rows, "texts": list(texts)}


def _tree(value: Any, texts: _Numbers) -> Any:
    if value and isinstance(value, dict):
        return {key: _tree(each, texts) for key, each in value.items()}
    if value and isinstance(value, list):
        return [_tree(each, texts) for each in value]
    return text if len(text := _text(value)) < _SHORT else texts[text]


def _finding(job: JobView, finding: Finding, texts: _Numbers, fixes: _Numbers) -> list[Any]:
    """model.js reads these in the same order."""
    whole = retyped(job, finding)
    words = (
        *(finding.path, _text(finding.current), whole.wrong, whole.rule, finding.issue),
        *(finding.category, finding.rule or None, finding.state, finding.confidence, finding.fix),
    )
    evidence = [[texts[text] for text in (each.text, each.path, *each.records)] for each in finding.evidence]
    return [
        [texts[each] for each in words],
        int(isinstance(finding.current, str)),
        finding.severity or 0,
        evidence,
        list(_edits(job, finding, texts, fixes)),
    ]


def _edits(job: JobView, finding: Finding, texts: _Numbers, fixes: _Numbers) -> Iterator[list[Any]]:
    current, every = finding.current, subjects(job.key, finding)
    parts = [([subject], edit) for subject, edit in every]
    if rewrite := as_rewrite(finding):
        parts = [([subject for subject, _ in every], rewrite)]
    at = units = 0
    for about, edit in parts:
        right = edit.right if edit else None if about[0].right is None else _text(finding.suggested)
        fix = fixes[fix_key(finding, about[0], None if rewrite else edit), rewrite]
        words = [[texts[each.wrong], texts[each.right]] for each in about]
        row = [fix, int(not rewrite and is_slip(finding, edit)), words, texts[right]]
        if edit:
            at, units = edit.start, units + _length(current[at : edit.start])
            row += [units, units + _length(current[edit.start : edit.end])]
        yield row


def _length(text: str) -> int:
    """As JavaScript counts it, in UTF-16 units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _text(value: Any) -> str:
    """Other values travel as JSON text, since JavaScript would round a long integer and turn 1.0 into 1."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
