"""Marks one record on each indicator, and says what is at fault where points are lost."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from reviewfleet.catalogue.concepts import Sort
from reviewfleet.checks.completeness.gap import place_for
from reviewfleet.links.addresses import host_of, normal
from reviewfleet.links.answer import Answer
from reviewfleet.links.verdicts import State, judge
from reviewfleet.records.concepts import CONCEPTS, Described, Value
from reviewfleet.records.concepts.described import OF_A_DISTRIBUTION
from reviewfleet.records.concepts.routes import dead_end, plain
from reviewfleet.records.paths import Steps, nearest
from reviewfleet.records.vocabularies.file_formats import FileFormat, format_of
from reviewfleet.records.vocabularies.licences import is_listed
from reviewfleet.report.score.method import DIMENSIONS, SCORING, Indicator, Status

Answers = Mapping[str, Answer] | None  # None if the links were not tried.

_TWO_LINKS = ("dcat", "dcat-us", "schema-org")  # These dialects tell a download from a page about it.
_MEDIA_TYPE = re.compile(
    r"(?:^|/media-types/)(?:application|audio|font|image|model|text|video)/[\w.+-]+ ?(?:;|$)"
)
_ACCESS_RIGHTS = ("public", "restricted", "nonpublic", "restrictedpublic")
_TO_ADD = {
    "title": "Give it a title.",
    "description": "Describe what the data holds.",
    "keywords": "Add at least one keyword.",
    "themes": "Choose a theme or category.",
    "place": "Say which area the data covers.",
    "box": "Say which area the data covers.",
    "period": "Say which dates the data covers.",
    "licence": "Choose a licence, and give its address or its SPDX id.",
    "access_rights": "Say whether the data is public, restricted or non-public.",
    "contact": "Name a person or a mailbox for questions.",
    "publisher": "Name the organisation that publishes it.",
    "rights": "State who holds the rights in the data.",
    "issued": "Give the date when it was first published.",
    "modified": "Give the date when it last changed.",
    "distributions": "Add a file or a service that gives the data.",
    "access_url": "Give each distribution a link.",
    "download_url": "Add a link straight to a file of the data.",
    "format": "Name the file's format, such as CSV.",
    "media_type": "Give the file's media type, such as text/csv.",
    "size": "Give the file's size in bytes.",
}


class Fault(NamedTuple):
    cause: str
    advice: str
    steps: Steps
    rule: str = "score"  # Or the rule that reports the same fault.
    detail: str = ""


class Mark(NamedTuple):
    status: Status
    fault: Fault | None = None


Marks = dict[Indicator, Mark]
EARNED, NOT_KNOWN = Mark(Status.EARNED), Mark(Status.NOT_KNOWN)
_is_listed = lru_cache(maxsize=1024)(is_listed)


def mark(record: dict[str, Any], sort: Sort, answers: Answers, breach: Fault | None = None) -> Marks:
    """In each dimension the best distribution counts. `breach` is what DCAT-AP's own shapes found, if anything."""
    whole = _Whole(Described(record, sort.mapping), sort, answers, breach)
    views = [_View(whole, steps) for steps in whole.described.distributions] or [_View(whole, None)]
    marks: Marks = {}
    for indicators in DIMENSIONS.values():
        marks |= max(({each: view.mark(each) for each in indicators} for view in views), key=_merit)
    return marks


def points_of(marks: Marks, *statuses: Status) -> int:
    return sum(each.points for each, given in marks.items() if given.status in (statuses or SCORING))


def _merit(marks: Marks) -> tuple[int, int]:
    return points_of(marks), points_of(marks, Status.EARNED)


def _lost(cause: str, advice: str, value: Value) -> Mark:
    return Mark(Status.LOST, Fault(cause, advice, value.steps))


class _Whole:
    """What is the same for all of a record's distributions."""

    def __init__(self, described: Described, sort: Sort, answers: Answers, breach: Fault | None) -> None:
        self.described, self.sort, self.answers, self.breach = described, sort, answers, breach
        self._marks: dict[str, Mark] = {}

    def has(self, concept: str) -> Mark:
        if concept not in self._marks:
            self._marks[concept] = EARNED if self.described.has(concept) else self.lacks(concept)
        return self._marks[concept]

    def lacks(self, concept: str, holder: Steps | None = None) -> Mark:
        """`holder` is the distribution that should have it. The sentences are those of the rule `gap`."""
        described = self.described
        if not described.knows(concept):
            return NOT_KNOWN
        steps = self._in_distribution(concept, holder) if holder else None
        if steps is None:
            stated = () if holder else described.texts(concept)  # Such as "No licence".
            steps = stated[0].steps if stated else place_for(concept, described, self.sort)
        subject = "A distribution" if holder and concept in OF_A_DISTRIBUTION else "The record"
        return Mark(
            Status.LOST, Fault(f"{subject} has no {CONCEPTS[concept]}.", _TO_ADD[concept], steps, "gap")
        )

    def _in_distribution(self, concept: str, holder: Steps) -> Steps | None:
        usage, mapping = self.sort.usage.get(concept), self.described.mapping
        route = (usage and usage.route) or mapping[concept][0]
        for above in mapping["distributions"]:
            if route.startswith(f"{above}."):
                node = nearest(self.described.record, holder)[0]
                return (*holder, *dead_end(node, route[len(above) + 1 :], {}))
        return None

    @cached_property
    def compliance(self) -> Mark:
        """DCAT-AP demands a title, a description, and a link in each distribution."""
        if self.breach:
            return Mark(Status.LOST, self.breach)
        links = (_View(self, steps).link() for steps in self.described.distributions)
        marks = [
            self.has("title"),
            self.has("description"),
            *(each for each in links if isinstance(each, Mark)),
        ]
        return next((each for each in marks if each.fault), NOT_KNOWN if NOT_KNOWN in marks else EARNED)


class _View:
    """A record with one of its distributions, or with None if it has none."""

    def __init__(self, whole: _Whole, steps: Steps | None) -> None:
        self.whole, self.steps = whole, steps

    def mark(self, indicator: Indicator) -> Mark:
        if indicator.needs_links and self.whole.answers is None:
            return Mark(Status.NOT_MEASURED)
        return _TESTS[indicator.name](self)

    def values(self, concept: str) -> list[Value]:
        return self.whole.described.of_distribution(self.steps or (), concept)

    def has(self, concept: str) -> Mark:
        return EARNED if self.values(concept) else self.lacks(concept)

    def lacks(self, concept: str) -> Mark:
        described = self.whole.described
        is_for_want = self.steps is None and concept in OF_A_DISTRIBUTION and described.knows("distributions")
        return self.whole.lacks(
            "distributions" if is_for_want and described.knows(concept) else concept, self.steps
        )

    def link(self) -> Value | Mark:
        """Only DCAT demands an access link beside a download link."""
        concepts = ["access_url", *["download_url"] * (self.whole.sort.id != "dcat")]
        return self._first(concepts)

    def download(self) -> Value | Mark:
        """Where a distribution has one link, that is its download if it is to a file."""
        if self.whole.sort.id in _TWO_LINKS or self.values("download_url"):
            return self._first(["download_url"])
        if isinstance(link := self.link(), Mark):
            return link
        kind = self.kind or _by_ending(link.text)
        if kind and not kind.is_service and kind.name != "HTML":
            return link
        return _lost(
            "No link leads straight to a file.", "Link to a file of the data, and name its format.", link
        )

    def _first(self, concepts: list[str]) -> Value | Mark:
        known = next(filter(self.whole.described.knows, concepts), concepts[0])
        return next((value for each in concepts for value in self.values(each)), None) or self.lacks(known)

    def answers(self, link: Value | Mark) -> Mark:
        if isinstance(link, Mark):
            return link
        if not (address := normal(link.text)):
            return _lost("The link is not a web address.", "Give the whole address, from https:// on.", link)
        answer = (self.whole.answers or {}).get(address)
        if not answer or (verdict := judge(answer)).state == State.UNKNOWN:
            return Mark(Status.ASSUMED)
        if verdict.state in (State.ALIVE, State.MOVED):
            return EARNED
        cause = f"Some links to {host_of(address)} are {verdict.state}."
        detail = f"The link is {verdict.state}: {verdict.why}."
        return Mark(
            Status.LOST, Fault(cause, "Mend the link, or its server.", link.steps, "dead_link", detail)
        )

    @cached_property
    def kind(self) -> FileFormat | None:
        stated = (*self.values("format"), *self.values("media_type"))
        return next(filter(None, (format_of(each.text) for each in stated)), None)

    def format_is(self, test: Callable[[FileFormat], bool], otherwise: str) -> Mark:
        if isinstance(stated := self._first(["format", "media_type"]), Mark):
            return stated
        if not self.kind:
            return _unlisted_format(stated)
        advice = "Offer the data in an open format that programs can read, such as CSV or GeoJSON."
        return EARNED if test(self.kind) else _lost(f"The best distribution is {otherwise}.", advice, stated)

    def listed_format(self) -> Mark:
        for each in (marks := [self.has("format"), self.has("media_type")]):
            if each != EARNED:
                return NOT_KNOWN if NOT_KNOWN in marks else each
        names, types = self.values("format"), self.values("media_type")
        if not any(_is_standard(each.text) or "/authority/file-type/" in each.text for each in names):
            return _unlisted_format(names[0])
        if any(_is_media_type(each.text) for each in types):
            return EARNED
        return _lost("The media type is not one of IANA's.", "Use a type such as text/csv.", types[0])

    def listed(self, concept: str, test: Callable[[str], bool], cause: str, advice: str) -> Mark:
        if not (values := self.values(concept)):
            return self.lacks(concept)
        return EARNED if any(test(each.text) for each in values) else _lost(cause, advice, values[0])


def _unlisted_format(value: Value) -> Mark:
    return _lost("The format is not a standard name.", "Use the format's usual name, such as CSV.", value)


def _is_standard(text: str) -> bool:
    return bool((kind := format_of(text)) and kind.styles_of(text.partition(";")[0].strip()))


def _is_media_type(text: str) -> bool:
    """One that reviewfleet has no entry for passes by its form."""
    return bool(_MEDIA_TYPE.search(text)) and (not format_of(text) or _is_standard(text))


def _by_ending(link: str) -> FileFormat | None:
    ending = PurePosixPath(urlsplit(normal(link) or "").path).suffix
    return format_of(ending) if ending else None


def _place(view: _View) -> Mark:
    marks = [view.whole.has("place"), view.whole.has("box")]
    return EARNED if EARNED in marks else next((each for each in marks if each.fault), NOT_KNOWN)


_TESTS: dict[str, Callable[[_View], Mark]] = {
    "keywords": lambda view: view.whole.has("keywords"),
    "theme": lambda view: view.whole.has("themes"),
    "place": _place,
    "period": lambda view: view.whole.has("period"),
    "link_answers": lambda view: view.answers(view.link()),
    "download": lambda view: found if isinstance(found := view.download(), Mark) else EARNED,
    "download_answers": lambda view: view.answers(view.download()),
    "format": lambda view: view.has("format"),
    "media_type": lambda view: view.has("media_type"),
    "listed_format": _View.listed_format,
    "open_format": lambda view: view.format_is(lambda kind: kind.is_open, "in a proprietary format"),
    "machine_readable": lambda view: view.format_is(lambda kind: kind.is_data, "not machine-readable"),
    "dcat_ap": lambda view: view.whole.compliance,
    "licence": lambda view: view.has("licence"),
    "listed_licence": lambda view: view.listed(
        "licence",
        _is_listed,
        "The licence is not a standard name or address.",
        "Give a standard licence's address or its SPDX id.",
    ),
    "access_rights": lambda view: view.whole.has("access_rights"),
    "listed_access_rights": lambda view: view.listed(
        "access_rights",
        lambda text: plain(text) in _ACCESS_RIGHTS,
        "The access rights are not a standard term.",
        "Say public, restricted or non-public.",
    ),
    "contact": lambda view: view.whole.has("contact"),
    "publisher": lambda view: view.whole.has("publisher"),
    "rights": lambda view: view.has("rights"),
    "size": lambda view: view.has("size"),
    "issued": lambda view: view.whole.has("issued"),
    "modified": lambda view: view.whole.has("modified"),
}
