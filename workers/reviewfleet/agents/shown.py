"""Slices as an agent is shown them, and the way from what it reports back to each slice."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from reviewfleet.agents import prompts
from reviewfleet.agents.candidates import limited
from reviewfleet.agents.replies.reading import Unreadable
from reviewfleet.agents.trail import Trail
from reviewfleet.agents.unit import Slice
from reviewfleet.catalogue.packs import SharedText, outlines
from reviewfleet.checks.english.slips import Verdict, judge
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import Evidence
from reviewfleet.findings.fragments import shorten
from reviewfleet.findings.grades import Untrusted
from reviewfleet.findings.proposal import read_proposal, split_paths, within_limits
from reviewfleet.findings.verify import verify
from reviewfleet.records.labels import own_label
from reviewfleet.records.paths import Steps, format_path, leaves, resolve, value_at

Item = dict[str, Any]
_NAMED_PATH = re.compile(r"(?:\$\.)?(r\d+)(?:[.:/] ?|(?=\[)|$)(.*)", re.S)
_RECORD_NAME = re.compile(r"\b(r\d{1,3})\b(\.(?=\w))?")
_SHARED_MARK = re.compile(r"(?<!§)§++\d+")
_SHARED_NAME = re.compile(rf"(?:[Ss]hared text )?({_SHARED_MARK.pattern})")
_SPARE = 10_000  # Characters.
_MAY_BE_RIGHT = "Other records have the same text, and the model didn't say for which of them it is wrong."


class Unplaced(Untrusted):
    """The finding may be right, but nothing says of which record."""


def show(slices: Mapping[str, Slice], *, outlined: bool = False) -> "Shown":
    """A team that reads packs is always shown named records, even one. Any other is shown its record as it is."""
    is_packed = next(iter(slices.values())).spec.is_packed
    return NamedShown(slices, outlined) if is_packed else Shown(slices)


class Shown:
    def __init__(self, slices: Mapping[str, Slice]) -> None:
        self.slices = slices
        self._first = next(iter(slices.values()))

    @cached_property
    def text(self) -> str:
        return prompts.show_record(prompts.compact(self._first.shown))

    def locate(self, path: object) -> tuple[Slice | None, str]:
        """The slice that a path is in, and the path inside it."""
        return self._first, str(path)

    def path(self, of: Slice, inner: str) -> str:
        return inner

    def sort_out(
        self, author: str, items: list[Any], trail: Trail, *, last_try: bool
    ) -> dict[Slice, list[Any]]:
        """Each slice's items. They are JSON, so that they can be kept as its answer."""
        return {self._first: items}

    def add(self, author: str, to: Slice, items: list[Any]) -> None:
        to.candidates.add(author, to.candidates.verified(author, items))


class NamedShown(Shown):
    """Text that the slices repeat stands once, whether it comes from siblings or from one long record."""

    def __init__(self, slices: Mapping[str, Slice], outlined: bool) -> None:
        super().__init__(slices)
        self._outlined = outlined
        self._names = {each: name for name, each in slices.items()}

    @cached_property
    def _shared(self) -> SharedText:
        records = {name: each.shown for name, each in self.slices.items()}
        return SharedText(outlines(records) if self._outlined else records)

    @cached_property
    def text(self) -> str:
        return prompts.show_pack(self._shared)

    def locate(self, path: object) -> tuple[Slice | None, str]:
        named = _NAMED_PATH.fullmatch(path.strip()) if isinstance(path, str) else None
        return (self.slices.get(named[1]), named[2]) if named else (None, str(path))

    def path(self, of: Slice, inner: str) -> str:
        return f"{self._names[of]}.{inner}"

    def sort_out(
        self, author: str, items: list[Any], trail: Trail, *, last_try: bool
    ) -> dict[Slice, list[Any]]:
        found: dict[Slice, list[Item]] = {each: [] for each in self.slices.values()}
        fields = {name: each.shown for name, each in self.slices.items()} | self._shared.texts
        if len(found) > 1 and len(within_limits(items, fields)) < len(items):
            raise ReviewError(f"{author} reported too many findings for {len(found)} records")
        strays = []
        for item in (part for raw in limited(author, items, fields, trail) for part in split_paths(raw)):
            try:
                for each, placed in list(self._place(item)):
                    found[each].append(placed)
            except Untrusted as reason:
                strays.append((item, reason))
        if unplaced := next((str(why) for _, why in strays if isinstance(why, Unplaced)), None):
            if not last_try:
                raise Unreadable(unplaced)
            trail.gap(author, f"{author} reported an error without saying in which record")
        for item, why in strays:
            trail.drop(author, item, str(why))
        return found

    def add(self, author: str, to: Slice, items: list[Any]) -> None:
        for item in items:
            cited = (Evidence(item["sibling"][0], records=(item["sibling"][1],)),) if item["sibling"] else ()
            for each in to.candidates.verified(author, [item]):
                finding = replace(each, evidence=each.evidence + cited)
                if item.get("confidence") == "possible":
                    finding = replace(finding, sure=False, guess=True)
                    finding.evidence += (Evidence(_MAY_BE_RIGHT),)
                to.candidates.add(author, [finding], is_shared=item["is_shared"])

    def _place(self, raw: Item) -> Iterator[tuple[Slice, Item]]:
        """The finding as each record that it is about would have it. Raises Untrusted."""
        proposal = read_proposal(raw)
        quoted = {"current": proposal.current, "suggested": proposal.suggested}
        item = {key: value for key, value in raw.items() if not key.endswith("_metadata")}
        item |= {key: self._expand(text) if isinstance(text, str) else text for key, text in quoted.items()}
        if (name := proposal.path.strip()) in self._shared.texts:
            yield from self._spread(item, name)
            return
        owner, path = self.locate(proposal.path)
        owner = owner or self.slices.get(str(raw.get("record")))
        if owner is None and len(self.slices) == 1 and path == proposal.path:
            owner = self._first
        if owner is None:
            raise Unplaced(f"the path {proposal.path!r:.100} starts with no record's name, such as r1")
        yield owner, self._for(owner, item | {"path": path})

    def _expand(self, quote: str) -> str:
        """A short name stands for a long text, so a reply that repeats one could fill the memory."""
        texts = self._shared.texts
        added = sum(len(texts.get(name, "")) for name in _SHARED_MARK.findall(quote))
        if added > 2 * sum(map(len, texts.values())) + _SPARE:
            raise Untrusted("it repeats the name of a shared text too often")
        return self._shared.expand(quote)

    def _spread(self, item: Item, name: str) -> Iterator[tuple[Slice, Item]]:
        """A slip is everywhere that the text stands. A conflict is where it stands nearest to the other field."""
        text, places = self._shared.texts[name], self._places(item, name)
        mended = verify(item | {"path": "text"}, {"text": text}).suggested
        records = {str(place[0]): self.slices[str(place[0])].shown for place in places}
        # In one record, the text may stand in many objects, such as a codebook's variables.
        holder = {place: place[:1] if len(records) > 1 else place[:-1] for place in places}
        holders = {format_path(steps): value_at(records, steps) for steps in holder.values()}
        verdicts = (
            judge(text, mended, holders) if len(holders) > 1 else dict.fromkeys(holders, Verdict("sure"))
        )
        for place, held_by in holder.items():
            if verdict := verdicts.get(format_path(held_by)):
                # The whole passage places the error even if its words stand elsewhere in the value too.
                quote = (
                    {"current": text, "suggested": mended}
                    if value_at(records, place).count(text) == 1
                    else {}
                )
                owner = self.slices[str(place[0])]
                placed = self._for(owner, item | quote | {"path": format_path(place[1:])})
                if verdict.shown_by:
                    placed["conflicts_with"] = format_path((*held_by[1:], *verdict.shown_by))
                yield owner, placed | {"is_shared": verdict.is_slip, "confidence": verdict.confidence}

    def _places(self, item: Item, name: str) -> list[Steps]:
        other = item.get("conflicts_with")
        cited, inner = self.locate(other)
        only = (
            self.slices.get(str(item.get("record")))
            or cited
            or (self._first if len(self.slices) == 1 else None)
        )
        places = [each for each in self._shared.places[name] if not only or each[0] == self._names[only]]
        if not places or (not only and other not in (None, "", "null")):
            raise Unplaced(f"a conflict with {name} needs the path of its record's field, such as r1.a")
        beside = (only and cited in (None, only) and other and resolve(only.shown, inner)) or ()
        nearness = {
            place: sum(place[1 : n + 2] == beside[: n + 1] for n in range(len(beside))) for place in places
        }
        nearest = max(nearness.values())
        return [place for place in places if nearness[place] == nearest]

    def _for(self, owner: Slice, item: Item) -> Item:
        """The finding in terms that mean something outside the unit."""
        issue = item.get("detected_issue")
        return (
            item
            | {"detected_issue": self._reworded(issue, owner, item) if isinstance(issue, str) else issue}
            | {"is_shared": False, "confidence": "sure"}
            | self._conflict(owner, item.get("conflicts_with"))
        )

    def _reworded(self, issue: str, owner: Slice, item: Item) -> str:
        """Without the unit's names. One that the records in question have as text may be a quotation, and stays."""
        names = [found[1] for found in _RECORD_NAME.finditer(f"{issue} {item.get('conflicts_with')}")]
        cited = dict.fromkeys([owner, *filter(None, map(self.slices.get, names))])
        written = [item.get("suggested"), *(each.shown for each in cited)] if names else []
        texts = (str(each) for steps, value in leaves(written) for each in (*steps, value))
        literal = {found[1] for text in texts for found in _RECORD_NAME.finditer(text.lower())}

        def named(found: re.Match[str]) -> str:
            if found[1] in literal or (other := self.slices.get(found[1])) is None:
                return found[0]
            # The issue goes on to other agents, so a label from a withheld field or a file's name won't do.
            label = own_label(other.shown) or "another record"
            if found[2]:  # A path follows.
                return "" if other is owner else f"{label}'s "
            return "this record" if other is owner else label

        issue = _SHARED_NAME.sub(
            lambda name: "the shared text" if name[1] in self._shared.texts else name[0], issue
        )
        return _RECORD_NAME.sub(named, issue)

    def _conflict(self, owner: Slice, path: object) -> Item:
        other, inner = self.locate(path)
        if other is None or other is owner:
            return {"conflicts_with": path and inner, "sibling": None}
        if not (steps := resolve(other.shown, inner)):
            return {"conflicts_with": None, "sibling": None}
        said = f"Another record's {format_path(steps)} says: {shorten(str(value_at(other.shown, steps)))}"
        return {"conflicts_with": None, "sibling": [said, other.label]}
