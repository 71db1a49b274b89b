"""A detector reads a pack's records, and each of its findings goes to the record that it names."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reviewfleet.agents import prompts
from reviewfleet.agents.candidates import limited
from reviewfleet.agents.packs.prompts import detect_form, show_pack, shown_to
from reviewfleet.agents.packs.role import PackRole
from reviewfleet.agents.packs.slips import Verdict, judge
from reviewfleet.agents.packs.state import Member
from reviewfleet.agents.replies.reading import Unreadable
from reviewfleet.agents.roles import read_findings
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import Evidence
from reviewfleet.findings.fragments import shorten
from reviewfleet.findings.grades import Untrusted
from reviewfleet.findings.limits import within_limits
from reviewfleet.findings.proposal import read_proposal, split_paths
from reviewfleet.findings.verify import verify
from reviewfleet.models.calls import Completion
from reviewfleet.records.labels import own_label
from reviewfleet.records.paths import format_path, leaves, resolve, value_at

Item = dict[str, Any]

_RECORD_NAME = re.compile(r"\b(r\d{1,3})\b(\.(?=\w))?")
_SHARED_MARK = re.compile(r"(?<!§)§++\d+")
_SHARED_NAME = re.compile(rf"(?:[Ss]hared text )?({_SHARED_MARK.pattern})")
_SPARE = 10_000  # Characters.
_MAY_BE_RIGHT = "Other records have the same text, and the model didn't say for which of them it is wrong."


class Unplaced(Untrusted):
    """The finding may be right, but nothing says of which record."""


class PackDetect(PackRole):
    def task(self) -> list[str] | None:
        self.form = detect_form(self.pack.manifest, self.agent)
        self._asked = []
        for member in self.pack.members.values():
            if (items := self.recall(member, self.question())) is None:
                self._asked.append(member)
            else:
                self._add(member, items)
        if not self._asked:
            return None
        self.ask_about(self._asked)
        self._shown = shown_to(self.agent, {member.name: member.shown for member in self._asked})
        return [*self.form, show_pack(self._shown)]

    def schema(self) -> dict[str, Any]:
        return prompts.detect_schema(self.agent.gives)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        if reply.cut_off and len(self._asked) > 1:
            raise ReviewError(f"{self.agent.name}'s reply about {len(self._asked)} records was cut off")
        found: dict[Member, list[Item]] = {member: [] for member in self._asked}
        strays = []
        items = read_findings(self.pack, self.agent, reply, last_try=last_try)
        fields = {member.name: member.shown for member in self._asked} | self._shown.texts
        if len(self._asked) > 1 and len(within_limits(items, fields)) < len(items):
            raise ReviewError(f"{self.agent.name} reported too many findings for {len(self._asked)} records")
        for raw in limited(self.agent.name, items, fields, self.pack.trail):
            for item in split_paths(raw):
                try:
                    for member, placed in list(self._place(item)):
                        found[member].append(placed)
                except Untrusted as reason:
                    strays.append((item, reason))
        if unplaced := next((str(why) for _, why in strays if isinstance(why, Unplaced)), None):
            if not last_try:
                raise Unreadable(unplaced)
            self.pack.trail.gap(
                self.agent.name, f"{self.agent.name} reported an error without saying in which record"
            )
        for item, why in strays:
            self.pack.trail.drop(self.agent.name, item, str(why))
        for member, items in found.items():
            self.learn(member, self.question(), items, reply.model)
            self._add(member, items)

    def _place(self, raw: Item) -> Iterator[tuple[Member, Item]]:
        """The finding as each record that it is about would have it. Raises Untrusted."""
        proposal = read_proposal(raw)
        quoted = {"current": proposal.current, "suggested": proposal.suggested}
        item = {key: value for key, value in raw.items() if not key.endswith("_metadata")}
        item |= {key: self._expand(text) if isinstance(text, str) else text for key, text in quoted.items()}
        if (name := proposal.path.strip()) in self._shown.texts:
            yield from self._spread(item, name)
            return
        member, path = self.pack.locate(proposal.path)
        member = member or self.pack.members.get(str(raw.get("record")))
        if member is None and len(self._asked) == 1 and path == proposal.path:
            member = self._asked[0]
        if member is None or member not in self._asked:
            raise Unplaced(f"the path {proposal.path!r:.100} starts with no record's name, such as r1")
        yield member, self._for(member, item | {"path": path})

    def _expand(self, quote: str) -> str:
        """A short name stands for a long text, so a reply that repeats one could fill the memory."""
        texts = self._shown.texts
        added = sum(len(texts.get(name, "")) for name in _SHARED_MARK.findall(quote))
        if added > 2 * sum(map(len, texts.values())) + _SPARE:
            raise Untrusted("it repeats the name of a shared text too often")
        return self._shown.expand(quote)

    def _spread(self, item: Item, name: str) -> Iterator[tuple[Member, Item]]:
        """A slip is in every record that has the text. A conflict is in the one whose other field shows it."""
        text, other = self._shown.texts[name], item.get("conflicts_with")
        only = self.pack.members.get(str(item.get("record"))) or self.pack.locate(other)[0]
        places = [each for each in self._shown.places[name] if not only or each[0] == only.name]
        if not places or (not only and other not in (None, "", "null")):
            raise Unplaced(f"a conflict with {name} needs the path of its record's field, such as r1.a")
        mended = verify(item | {"path": "text"}, {"text": text}).suggested
        holders = {str(owner): self.pack.members[str(owner)].shown for owner, *_ in places}
        verdicts = (
            judge(text, mended, holders) if len(holders) > 1 else dict.fromkeys(holders, Verdict("sure"))
        )
        for owner, *steps in places:
            if verdict := verdicts.get(str(owner)):
                member = self.pack.members[str(owner)]
                # The whole passage places the error even if its words stand elsewhere in the value too.
                is_whole = value_at(member.shown, tuple(steps)).count(text) == 1
                quote = {"current": text, "suggested": mended} if is_whole else {}
                placed = self._for(member, item | quote | {"path": format_path(tuple(steps))})
                yield member, _judged(placed, verdict)

    def _for(self, member: Member, item: Item) -> Item:
        """The finding in terms that mean something outside the pack."""
        issue = item.get("detected_issue")
        return (
            item
            | {"detected_issue": self._reworded(issue, member, item) if isinstance(issue, str) else issue}
            | {"is_shared": False, "confidence": "sure"}
            | self._conflict(member, item.get("conflicts_with"))
        )

    def _reworded(self, issue: str, member: Member, item: Item) -> str:
        """Without the pack's names. One that the records in question have as text may be a quotation, and stays."""
        names = [found[1] for found in _RECORD_NAME.finditer(f"{issue} {item.get('conflicts_with')}")]
        cited = [
            each for name in dict.fromkeys([member.name, *names]) if (each := self.pack.members.get(name))
        ]
        written = [item.get("suggested"), *(each.shown for each in cited)] if names else []
        texts = (str(each) for steps, value in leaves(written) for each in (*steps, value))
        literal = {found[1] for text in texts for found in _RECORD_NAME.finditer(text.lower())}

        def named(found: re.Match[str]) -> str:
            if found[1] in literal or (other := self.pack.members.get(found[1])) is None:
                return found[0]
            # The issue goes on to other agents, so a label from a withheld field or a file's name won't do.
            label = own_label(other.shown) or "another record"
            if found[2]:  # A path follows.
                return "" if other is member else f"{label}'s "
            return "this record" if other is member else label

        issue = _SHARED_NAME.sub(
            lambda name: "the shared text" if name[1] in self._shown.texts else name[0], issue
        )
        return _RECORD_NAME.sub(named, issue)

    def _conflict(self, member: Member, path: object) -> Item:
        other, inner = self.pack.locate(path)
        if other is None or other is member:
            return {"conflicts_with": path and inner, "sibling": None}
        steps = resolve(other.shown, inner)
        said = (
            f"Another record's {format_path(steps)} says: {shorten(str(value_at(other.shown, steps)))}"
            if steps
            else None
        )
        return {"conflicts_with": None, "sibling": said and [said, other.label]}

    def _add(self, member: Member, items: list[Item]) -> None:
        for item in items:
            if item["is_shared"] and "confidence" not in item:  # An earlier release took it for a slip.
                verdicts = judge(str(item["current"]), item["suggested"], {member.name: member.shown})
                item = _judged(item, verdicts[member.name])
            cited = (Evidence(item["sibling"][0], records=(item["sibling"][1],)),) if item["sibling"] else ()
            for each in member.candidates.verified(self.agent.name, [item]):
                finding = replace(each, evidence=each.evidence + cited)
                if item.get("confidence") == "possible":
                    finding.sure = False
                    finding.doubt_fix("guess")
                    finding.evidence += (Evidence(_MAY_BE_RIGHT),)
                member.candidates.add(self.agent.name, [finding])
                member.shared_slips += [finding] if item["is_shared"] else []


def _judged(item: Item, verdict: Verdict) -> Item:
    shown_by = {"conflicts_with": verdict.shown_by} if verdict.shown_by else {}
    return item | shown_by | {"is_shared": verdict.is_slip, "confidence": verdict.confidence}
