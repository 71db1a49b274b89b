"""How many of one reply's findings are verified.

Verifying a finding takes time in proportion to its field. A limit for each field therefore keeps a reply's
time in proportion to the record, however long a model goes on repeating itself.
"""

from collections import Counter
from typing import Any

from reviewfleet.findings.grades import Untrusted
from reviewfleet.findings.proposal import read_proposal, split_paths
from reviewfleet.findings.whole_value import count_passages
from reviewfleet.records.paths import Steps, resolve

MAX_FINDINGS = 1_000
MAX_IN_FIELD = 100

LEFT_OUT = (
    f"reported more than {MAX_FINDINGS:,} findings, or more than {MAX_IN_FIELD} in one field, "
    "and the rest were left out"
)


def within_limits(items: list[Any], record: dict[str, Any]) -> list[Any]:
    """The raw findings that are to be verified, in order. An answer by id is no finding, and always stays."""
    kept, total = [], 0
    in_field = Counter[Steps | str]()
    for item in items:
        if isinstance(item, dict) and "id" in item and not item.keys() & {"suggested", "suggested_metadata"}:
            kept.append(item)
        elif total < MAX_FINDINGS:
            parts = split_paths(item)
            total += len(parts)
            wanted = _passages_by_field(parts, record)
            if all(in_field[field] + count <= MAX_IN_FIELD for field, count in wanted.items()):
                in_field.update(wanted)
                kept.append(item)
    return kept


def _passages_by_field(parts: list[Any], record: dict[str, Any]) -> Counter[Steps | str]:
    counts = Counter[Steps | str]()
    for part in parts:
        try:
            proposal = read_proposal(part if isinstance(part, dict) else {})
        except Untrusted:
            continue
        texts = (text for text in (proposal.current, proposal.suggested) if isinstance(text, str))
        counts[resolve(record, proposal.path) or proposal.path] += max(map(count_passages, texts), default=1)
    return counts
