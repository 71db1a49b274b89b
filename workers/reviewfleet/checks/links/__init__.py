"""Rules about what a record's links answered. They fetch nothing, and find nothing unless the run has answers."""

import html
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from reviewfleet.checks.rule import Context
from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.links.addresses import move_between
from reviewfleet.links.answer import Answer, Reply, told
from reviewfleet.links.places import Link, address_in, links_in
from reviewfleet.links.promises import FORMATS, Format, Promise, fits, format_by_ending, promise_of
from reviewfleet.links.verdicts import State, Verdict, judge
from reviewfleet.records.paths import value_at


@dataclass(frozen=True)
class Asked:
    """One address in one field, where it may stand several times."""

    record: dict[str, Any]
    places: list[Link]
    answer: Answer

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.answer)

    @cached_property
    def promise(self) -> Promise:
        return promise_of(self.record, self.link)

    @property
    def text(self) -> str:
        return str(value_at(self.record, self.link.steps))

    @property
    def link(self) -> Link:
        return self.places[0]

    @property
    def file(self) -> Reply | None:
        """The reply, if it is the file that the record describes, or at least some file."""
        reply = self.answer.last
        works = (
            self.verdict.state in (State.ALIVE, State.MOVED)
            and reply.status == 200
            and not self.answer.service
        )
        return (
            reply if works and reply.content.kind not in ("html", "empty") and self.promise.is_plain else None
        )

    @property
    def is_as_promised(self) -> bool:
        return all(fits(each, self.answer.last.content.kind) for _, each in self.promise.formats)

    def lacks_its_file(self, reply: Reply) -> Format | None:
        """What was promised, if a web page or nothing came instead."""
        stated = [each for _, each in self.promise.formats]
        content, name = reply.content, unquote(urlsplit(reply.address).path.rpartition("/")[2])
        if reply.status != 200 or content.kind not in ("html", "empty") or FORMATS["html"] in stated:
            return None
        if "excel" in reply.media_type:  # Excel opens a table that is written as HTML.
            return None
        is_viewer = bool(name) and name in content.title  # As a code host shows a file.
        return next(iter(stated), None if is_viewer else format_by_ending(self.link.address))

    def evidence(self) -> tuple[Evidence, ...]:
        more = [f"Asked as a service, {told(self.answer.service)}."] if self.answer.service else []
        return tuple(map(Evidence, (str(self.answer), *more)))

    def finding(self, issue: str, **details: Any) -> Finding:
        span = None if details.get("suggestion") or self.link.is_whole else (self.link.start, self.link.end)
        given: dict[str, Any] = {"evidence": self.evidence(), "sure": not self.link.is_doubtful} | details
        return Finding(self.link.steps, issue, current=self.text, span=span, **given)

    def edits_to(self, new: str, fragment: str = "") -> tuple[Edit, ...]:
        """Only the start that differs is replaced, so that all the links of a host that moved are one edit."""
        old_start, new_start = move_between(self.answer.address, new)
        edits = []
        for link in self.places:
            written = self.text[link.start : link.end]
            if old_start != self.answer.address and written.startswith(old_start) and not fragment:
                wrong, right = old_start, new_start
            else:
                own = fragment or address_in(self.text, link).partition("#")[2]
                wrong, right = written, f"{new}#{own}" if own else new
            edits.append(
                Edit(
                    link.start,
                    link.start + len(wrong),
                    wrong,
                    right if link.is_whole else self._embedded(right, link),
                )
            )
        return tuple(edits)

    def _embedded(self, address: str, link: Link) -> str:
        """So that it can't end the Markdown link or the HTML attribute that it stands in."""
        address = address.translate({ord(sign): f"%{ord(sign):X}" for sign in "()'|"})
        is_markup = (
            self.text.endswith(('="', "='"), 0, link.start) or "&amp;" in self.text[link.start : link.end]
        )
        return html.escape(address) if is_markup else address


def asked_in(record: dict[str, Any], context: Context) -> list[Asked]:
    def work(record: dict[str, Any]) -> list[Asked]:
        places = defaultdict(list)
        for link in links_in(record):
            places[link.steps, link.address].append(link)
        answered = ((each, context.answers.get(address)) for (_, address), each in places.items())
        return [Asked(record, each, answer) for each, answer in answered if answer]

    return context.once(work, record, name="asked")
