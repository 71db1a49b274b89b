"""The page: its markup, styles and scripts, and what it is told about a batch."""

import json
import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import date
from functools import cache
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any, cast

from reviewfleet.catalogue.concepts import ConceptIndex, index_concepts
from reviewfleet.curation.accepted import as_rewrite, is_slip, retyped
from reviewfleet.curation.board.rows import Row, as_text, examples, is_gap, kind_of, row_of, type_of
from reviewfleet.curation.ledger import Ledger
from reviewfleet.findings.causes import Cause
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.rule_names import plain_name
from reviewfleet.findings.subjects import subjects
from reviewfleet.records.digests import digest
from reviewfleet.records.labels import record_name
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Record
from reviewfleet.store.views import JobView

_SCRIPTS = (
    "dom",
    "model",
    "plans",
    "ledger",
    "sync",
    "decisions",
    "file",
    "text",
    "picture",
    "list",
    "evidence",
    "detail",
    "values",
    "editor",
    "team",
    "apply",
    "main",
)
# What could end the element that holds the data, and what UTF-8 can't hold.
_UNSAFE = re.compile(r"<(?=/script|!--)|[\ud800-\udfff]", re.IGNORECASE | re.ASCII)
Json = dict[str, Any]
Records = Callable[[str], Json | None]  # By job id.
_SHORT = 16  # A shorter text costs less than its number would.
_SAMPLE = 2000  # Records that show what a gap's field usually holds.
_JOB_KEYS = ("partial", "notes", "error", "waiting_for", "rejected")


def render_page(data: Json, ledger: Ledger) -> str:
    """The offline file."""
    return served_page(data | state_of(ledger), None)


def served_page(data: Json, served_to: str | None) -> str:
    """`data` has the state of the decisions too, and `served_to` is the user's name."""
    style = _read("board.css")
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    ) + ("; connect-src 'self'" if served_to else "")
    text = json.dumps(
        data | {"servedTo": served_to},
        ensure_ascii=False,
        separators=(",", ":"),
    )
    text = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return Template(_read("board.html")).substitute(policy=policy, style=style, script=script, data=text)


def state_of(ledger: Ledger) -> Json:
    entries, plans = _lines(ledger)
    state = {"entries": list(map(json.loads, entries)), "plans": list(map(json.loads, plans))}
    return state | {"today": str(date.today()), "mark": _mark(entries, plans)}


def mark_of(ledger: Ledger) -> str:
    return _mark(*_lines(ledger))


def _lines(ledger: Ledger) -> tuple[list[str], list[str]]:
    return [each.to_line() for each in ledger], [each.to_line() for each in ledger.plans]


def _mark(entries: list[str], plans: list[str]) -> str:
    """What is put off comes back with the day, so that is news too."""
    return digest(sorted(entries), plans, str(date.today()))


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


class _Numbers(dict[Hashable, int]):
    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


class _Tables:
    """What findings share, and know by number."""

    def __init__(self) -> None:
        self.texts, self.rows, self.gaps = _Numbers(), _Numbers(), _Numbers()
        self.places = defaultdict[Row, list[tuple[JobView, Finding]]](list)


def board_data(
    heading: Json, jobs: Sequence[JobView], records: Records, concepts: ConceptIndex | None = None
) -> Json:
    """Each text is in `texts` once, and is known elsewhere by its number."""
    tables, records = _Tables(), cache(records)
    texts = tables.texts
    evidence = (each for job in jobs for finding in job.findings or () for each in finding.evidence)
    cited, rows = {label for each in evidence for label in each.records}, []
    shown = {job.job_id: records(job.job_id) for job in jobs if job.findings or job.label in cited}
    if not (concepts and concepts.sorts):
        concepts = index_concepts([Record(each, "") for each in shown.values() if each], {})
    for job in jobs:
        label, source, record = job.label, job.source or {}, shown.get(job.job_id)
        publisher = concepts.organisations.publisher_of(concepts.describe(record)) if record else ""
        rows.append(
            [
                *(
                    texts[each]
                    for each in (label, record_name(label), job.status.value, source.get("file"), publisher)
                ),
                source.get("line"),
                [job.key, source.get("traits")] if job.findings else [],
                {name: value for name in _JOB_KEYS if (value := getattr(job, name))},
                _tree(record, texts) if record else None,
                [_finding(job, finding, tables) for finding in job.findings or ()],
            ]
        )
    sampled = jobs[:: len(jobs) // _SAMPLE + 1] if tables.gaps else ()
    sample = [record for job in sampled if (record := records(job.job_id))]
    return {
        "batch": heading,
        "jobs": rows,
        "causes": [[row.id, Cause(row.id, places).weight] for row, places in tables.places.items()],
        "examples": [examples(sample, cast(Steps, steps)) for steps in tables.gaps],
        "texts": list(texts),
    }


def _tree(value: Any, texts: _Numbers) -> Any:
    if value and isinstance(value, dict):
        return {key: _tree(each, texts) for key, each in value.items()}
    if value and isinstance(value, list):
        return [_tree(each, texts) for each in value]
    return text if len(text := as_text(value)) < _SHORT else texts[text]


def _finding(job: JobView, finding: Finding, tables: _Tables) -> list[Any]:
    """model.js reads these in the same order."""
    whole, texts = retyped(job, finding), tables.texts
    words = (
        *(finding.path, as_text(finding.current), whole.wrong, whole.rule, finding.issue),
        *(finding.category, finding.rule or None, finding.state, finding.confidence, finding.fix),
        *(finding.cause, plain_name(finding.rule), kind_of(finding), type_of(finding.current)),
        "text" if finding.is_by_edits else type_of(finding.suggested),
    )
    evidence = [[texts[text] for text in (each.text, each.path, *each.records)] for each in finding.evidence]
    field = tuple(0 if isinstance(step, int) else step for step in finding.steps)
    return [
        [texts[each] for each in words],
        tables.gaps[field] if is_gap(finding) else None,
        finding.severity or 0,
        evidence,
        list(_edits(job, finding, tables)),
        *([[_length(finding.current[:at]) for at in finding.span]] if finding.span else []),
    ]


def _edits(job: JobView, finding: Finding, tables: _Tables) -> Iterator[list[Any]]:
    current, every, texts = finding.current, subjects(job.key, finding), tables.texts
    parts = [([subject], edit) for subject, edit in every]
    if rewrite := as_rewrite(finding):
        parts = [([subject for subject, _ in every], rewrite)]
    at = units = 0
    for about, edit in parts:
        right = edit.right if edit else None if about[0].right is None else as_text(finding.suggested)
        own = about[0]._replace(wrong=rewrite.wrong, right=rewrite.right) if rewrite else about[0]
        cause = row_of(finding, own, None if rewrite else edit)
        tables.places[cause].append((job, finding))
        words = [[texts[each.wrong], texts[each.right]] for each in about]
        row = [tables.rows[cause], int(not rewrite and is_slip(finding, edit)), words, texts[right]]
        if edit:
            at, units = edit.start, units + _length(current[at : edit.start])
            row += [units, units + _length(current[edit.start : edit.end])]
        yield row


def _length(text: str) -> int:
    """As JavaScript counts it, in UTF-16 units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
