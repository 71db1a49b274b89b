"""The findings so far in one slice, as stages and agents add, remove and annotate them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from reviewfleet.agents.trail import Trail
from reviewfleet.agents.withheld import is_shown
from reviewfleet.checks.languages.translating import translates
from reviewfleet.findings.exclusions import Exclusions
from reviewfleet.findings.finding import Finding, Fix, ranked
from reviewfleet.findings.fragments import changed_fragment
from reviewfleet.findings.grades import Untrusted
from reviewfleet.findings.proposal import LEFT_OUT, split_paths, within_limits
from reviewfleet.findings.verify import cite_field, verify
from reviewfleet.records.paths import value_at

CHECKS_AUTHOR = "checks"


@dataclass(eq=False)
class Candidate:
    finding: Finding
    author: str
    is_wanted: bool = (
        False  # Its rule was asked for by name or by the catalogue, so no excluded kind hides it.
    )
    is_unsent: bool = (
        False  # It is from a user's rule, or holds what no model may be sent. It stands as it is.
    )
    is_shared: bool = (
        False  # It is wrong wherever it stands, so its like in other places needs no second ruling.
    )
    is_fact: bool = False  # If it is sure, no agent judges it.
    id: int = 0
    seconded_by: set[str] = field(default_factory=set)  # Those who found it too.
    seen_by: set[str] = field(default_factory=set)

    @property
    def is_judged(self) -> bool:
        """By the team's filters and annotators, with its record."""
        return self.finding.sure and not (self.is_unsent or self.is_fact)

    def brief(self) -> dict[str, Any]:
        """The finding with only the part of a long value that changes."""
        current, suggested = changed_fragment(self.finding)
        finding = self.finding
        brief = {"detected_issue": finding.issue, "path": finding.path, "current": current}
        brief |= {} if finding.fix == "unknown" else {"suggested": suggested}
        brief |= {} if finding.fix == "exact" else {"fix": finding.fix}
        return brief | ({"rule": finding.rule} if self.is_wanted else {})


class Candidates:
    def __init__(
        self,
        record: dict[str, Any],
        exclusions: Exclusions,
        authors: list[str],
        trail: Trail,
        shown: Callable[[], dict[str, Any]],
    ) -> None:
        """`shown` gives the record as the agents see it, and all that their findings can quote."""
        self._record = record
        self._shown = shown
        self._exclusions = exclusions
        self._rank = {author: index for index, author in enumerate([CHECKS_AUTHOR, *authors])}
        self._trail = trail
        self._entries: dict[tuple[str, str], Candidate] = {}
        self._unread: list[Candidate] = []  # The team does not judge these.
        self._arrivals: list[Candidate] = []
        self._last_id = 0
        self._reasons: dict[Candidate, str | None] = {}

    def verified(self, author: str, items: list[Any]) -> list[Finding]:
        """The items that can be trusted. The others go into the trail."""
        findings = []
        for raw in (
            part for item in limited(author, items, self._shown(), self._trail) for part in split_paths(item)
        ):
            try:
                finding = verify(raw, self._shown())
                if finding.missing and not is_shown(finding.steps, self._record, self._shown()):
                    raise Untrusted("the field is there, but is not sent to models")
                if translates(finding, self._shown()):
                    raise Untrusted("its fix translates the text")
                findings.append(replace(finding, rule=author))
            except Untrusted as reason:
                self._trail.drop(author, raw, str(reason))
        return findings

    def add(
        self,
        author: str,
        findings: list[Finding],
        seen_by: frozenset[str] = frozenset(),
        *,
        is_shared: bool = False,
    ) -> None:
        self.add_checked(
            [Candidate(each, author, is_shared=is_shared, seen_by=set(seen_by)) for each in findings]
        )

    def add_checked(self, found: list[Candidate]) -> None:
        for entry in found:
            if entry.is_judged:
                self._arrivals.append(entry)
            elif entry.finding.sure and (reason := self._excluded(entry)):
                self._trail.drop(entry.author, entry.brief(), reason)
            else:
                self._unread.append(entry)

    def entries(self) -> list[Candidate]:
        # Numbered in manifest order, not as they arrived: a replayed answer by id must mean the same findings.
        for entry in sorted(self._arrivals, key=lambda entry: self._rank[entry.author]):
            first = self._entries.setdefault(_identity(entry.finding), entry)
            if first is entry:
                entry.id = self._last_id = self._last_id + 1
            else:
                first.seconded_by.add(entry.author)
                if entry.author != CHECKS_AUTHOR:
                    annotate(first.finding, entry.finding.category, entry.finding.severity)
                first.finding.evidence = tuple(dict.fromkeys(first.finding.evidence + entry.finding.evidence))
                self._trail.drop(entry.author, entry.brief(), f"duplicate of a finding from {first.author}")
        self._arrivals.clear()
        return list(self._entries.values())

    def unsent(self) -> list[Finding]:
        """The rules' findings that no agent judges."""
        return [entry.finding for entry in self._unread if entry.author == CHECKS_AUTHOR]

    def doubtful(self) -> list[Finding]:
        """The rules' possible findings that would be reported, and that a model may be sent."""
        own = (entry for entry in self._unread if entry.author == CHECKS_AUTHOR and not entry.is_unsent)
        return [entry.finding for entry in own if not (entry.finding.sure or self._excluded(entry))]

    def replace(self, unsent: Finding, by: list[Finding]) -> None:
        at = next(at for at, entry in enumerate(self._unread) if entry.finding is unsent)
        self._unread[at : at + 1] = [replace(self._unread[at], finding=each) for each in by]

    def find(self, finding: Finding) -> Candidate | None:
        return self._entries.get(_identity(finding))

    def remove(self, entry: Candidate, by: str, reason: str) -> None:
        self._entries = {key: each for key, each in self._entries.items() if each is not entry}
        self._trail.drop(by, entry.brief(), reason)

    def doubt(self, entry: Candidate, by: str, fix: Fix, conflicts_with: object) -> None:
        entry.finding.doubt_fix(fix)
        cite_field(entry.finding, self._shown(), conflicts_with)
        self._trail.note(
            by, f"kept {entry.finding.path}, but its fix is {'a guess' if fix == 'guess' else fix}"
        )

    def remove_excluded(self, by: str | None = None) -> None:
        for entry in self.entries():
            if reason := self._excluded(entry):
                self.remove(entry, by or entry.author, reason)

    def demote_excluded(self) -> None:
        for entry in self.entries():
            if reason := self._excluded(entry):
                entry.finding.severity, self._reasons[entry] = 1, None
                self._trail.note(
                    entry.author, f"{entry.finding.path} turned up after the filter; severity 1: {reason}"
                )

    def _excluded(self, entry: Candidate) -> str | None:
        if entry not in self._reasons:  # Comparing two long values is slow.
            self._reasons[entry] = self._exclusions.reason(entry.finding, fields_only=entry.is_wanted)
        return self._reasons[entry]

    def result(self) -> list[Finding]:
        found = self.entries()
        said = set(self._entries)
        for entry in sorted(self._unread, key=lambda entry: self._rank[entry.author]):
            # A breach of a standard is reported as one, even if another finding has the same fix.
            is_new = _identity(entry.finding) not in said or entry.finding.rule == "profile_violation"
            if is_new and not self._excluded(entry):
                found.append(entry)
                said.update([] if entry.author == CHECKS_AUTHOR else [_identity(entry.finding)])
        return ranked(map(self._for_record, found))

    def _for_record(self, entry: Candidate) -> Finding:
        """An agent's new value for a list or an object lacks what it was not shown, and would erase that."""
        finding = entry.finding
        if entry.author == CHECKS_AUTHOR or is_shown(finding.steps, self._record, self._shown()):
            return finding
        return replace(finding, current=value_at(self._record, finding.steps), suggestion=None)


def limited(author: str, items: list[Any], record: dict[str, Any], trail: Trail) -> list[Any]:
    """Leaving any of a reply's items out makes the result partial."""
    kept = within_limits(items, record)
    if len(kept) < len(items):
        trail.gap(author, f"{author} {LEFT_OUT}")
    return kept


def annotate(finding: Finding, category: str | None, severity: int | None) -> None:
    finding.category = category or finding.category
    finding.severity = severity or finding.severity


def _identity(finding: Finding) -> tuple[str, str]:
    return finding.path, finding.issue if finding.fix == "unknown" else json.dumps(
        finding.suggested, sort_keys=True
    )
