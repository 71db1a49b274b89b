"""The page: its markup, styles and scripts, and what it is told about a batch."""

import json
import re
from base64 import b64encode
from collections.abc import Callable, Hashable, Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from reviewfleet.curation.accepted import as_rewrite, fix_key, is_slip, retyped
from reviewfleet.curation.ledger import Ledger
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.subjects import subjects
from reviewfleet.records.digests import digest
from reviewfleet.records.labels import record_name
from reviewfleet.store.views import JobView

_SCRIPTS = (
    "dom",
    "model",
    "ledger",
    "decisions",
    "file",
    "text",
    "picture",
    "list",
    "detail",
    "editor",
    "apply",
    "main",
)
# What could end the element that holds the data, and what UTF-8 can't hold.
_UNSAFE = re.compile(r"<(?=/script|!--)|[\ud800-\udfff]", re.IGNORECASE | re.ASCII)
Json = dict[str, Any]
Records = Callable[[str], Json | None]  # By job id.
_SHORT = 16  # A shorter text costs less than its number would.
_JOB_KEYS = ("partial", "notes", "error", "waiting_for", "rejected")


def render_page(data: Json, ledger: Ledger, served_to: str | None = None) -> str:
    """Without `served_to`, the user's name, it is the offline file."""
    style = _read("board.css")
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    ) + ("; connect-src 'self'" if served_to else "")
    text = json.dumps(
        data | state_of(ledger) | {"servedTo": served_to},
        ensure_ascii=False,
        separators=(",", ":"),
    )
    text = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return Template(_read("board.html")).substitute(policy=policy, style=style, script=script, data=text)


def state_of(ledger: Ledger) -> Json:
    return {"entries": [json.loads(entry.to_line()) for entry in ledger], "mark": mark_of(ledger)}


def mark_of(ledger: Ledger) -> str:
    return digest(sorted(entry.to_line() for entry in ledger))


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


class _Numbers(dict[Hashable, int]):
    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


def board_data(heading: Json, jobs: Sequence[JobView], records: Records) -> Json:
    """Each text is in `texts` once, and is known elsewhere by its number."""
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
        *([[_length(finding.current[:at]) for at in finding.span]] if finding.span else []),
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
