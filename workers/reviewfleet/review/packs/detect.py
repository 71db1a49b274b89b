"""A detector reads a pack's records, and each of its findings goes to the record that it names."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reviewfleet.calls import Completion
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import Evidence
from reviewfleet.findings.fragments import shorten
from reviewfleet.findings.grades import Untrusted
from reviewfleet.findings.proposal import read_proposal, split_paths
from reviewfleet.findings.verify import verify
from reviewfleet.records.paths import format_path, resolve, value_at
from reviewfleet.review.agents import prompts
from reviewfleet.review.agents.roles import read_findings
from reviewfleet.review.packs.prompts import detect_form, show_pack, shown_to
from reviewfleet.review.packs.role import PackRole
from reviewfleet.review.packs.state import Member
from reviewfleet.review.replies.reading import Unreadable

Item = dict[str, Any]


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
        self._shown = shown_to(self.agent, {member.name: member.record for member in self._asked})
        return [*self.form, show_pack(self._shown)]

    def schema(self) -> dict[str, Any]:
        return prompts.detect_schema(self.agent.gives)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        if reply.cut_off and len(self._asked) > 1:
            raise ReviewError(f"{self.agent.name}'s reply about {len(self._asked)} records was cut off")
        found: dict[Member, list[Item]] = {member: [] for member in self._asked}
        strays = []
        for raw in read_findings(self.pack, self.agent, reply, last_try=last_try):
            for item in split_paths(raw):
                try:
                    for member, placed in list(self._place(item)):
                        found[member].append(placed)
                except Untrusted as reason:
                    strays.append((item, str(reason)))
        if strays and not any(found.values()) and not last_try:
            raise Unreadable(strays[0][1])
        for item, why in strays:
            self.pack.trail.drop(self.agent.name, item, why)
        for member, items in found.items():
            self.learn(member, self.question(), items, reply.model)
            self._add(member, items)

    def _place(self, raw: Item) -> Iterator[tuple[Member, Item]]:
        """The finding as each record that it is about would have it. Raises Untrusted."""
        proposal = read_proposal(raw)
        quoted = {"current": proposal.current, "suggested": proposal.suggested}
        item = {key: value for key, value in raw.items() if not key.endswith("_metadata")}
        item |= {
            key: self._shown.expand(text) if isinstance(text, str) else text for key, text in quoted.items()
        }
        if (name := proposal.path.strip()) in self._shown.texts:
            yield from self._spread(item, name)
            return
        member, path = self.pack.locate(proposal.path)
        member = member or self.pack.members.get(str(raw.get("record")))
        if member is None and len(self._asked) == 1 and path == proposal.path:
            member = self._asked[0]
        if member is None or member not in self._asked:
            raise Untrusted(f"the path {proposal.path!r:.100} starts with no record's name, such as r1")
        yield member, item | {"path": path} | self._conflict(member, item.get("conflicts_with"))

    def _spread(self, item: Item, name: str) -> Iterator[tuple[Member, Item]]:
        """A slip is in every record that has the text. A conflict is in the one whose other field shows it."""
        text, (conflicted, _) = self._shown.texts[name], self.pack.locate(item.get("conflicts_with"))
        mended = verify(item | {"path": "text"}, {"text": text}).suggested
        places = [each for each in self._shown.places[name] if not conflicted or each[0] == conflicted.name]
        if not places:
            raise Untrusted(f"it sets {name} against a record that doesn't have it")
        for owner, *steps in places:
            member = self.pack.members[str(owner)]
            # The whole passage places the error even if its words stand elsewhere in the value too.
            is_whole = value_at(member.record, tuple(steps)).count(text) == 1
            quote = {"current": text, "suggested": mended} if is_whole else {}
            yield (
                member,
                item
                | quote
                | {"path": format_path(tuple(steps))}
                | self._conflict(member, item.get("conflicts_with")),
            )

    def _conflict(self, member: Member, path: object) -> Item:
        other, inner = self.pack.locate(path)
        if other is None or other is member:
            return {"conflicts_with": path and inner, "sibling": None}
        steps = resolve(other.record, inner)
        said = (
            f"Another record's {format_path(steps)} says: {shorten(str(value_at(other.record, steps)))}"
            if steps
            else None
        )
        return {"conflicts_with": None, "sibling": said and [said, other.label]}

    def _add(self, member: Member, items: list[Item]) -> None:
        for item in items:
            cited = (Evidence(item["sibling"][0], records=(item["sibling"][1],)),) if item["sibling"] else ()
            verified = member.candidates.verified(self.agent.name, [item])
            member.candidates.add(
                self.agent.name, [replace(each, evidence=each.evidence + cited) for each in verified]
            )
