"""The tests that a model's draft must pass: its quotes exist, and its numbers, dates and names have a source."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from reviewfleet.agents.drafts.draft import MAX_DESCRIPTION, MAX_KEYWORDS, MAX_QUOTES, MAX_THEMES, Draft
from reviewfleet.agents.drafts.facts import Facts, states_date
from reviewfleet.agents.drafts.gaps import Gap
from reviewfleet.agents.drafts.sources import Kind, Passage, Source, gives_orders
from reviewfleet.findings.finding import Evidence
from reviewfleet.findings.fragments import shorten
from reviewfleet.findings.grades import Untrusted
from reviewfleet.records.concepts.dates import read_date
from reviewfleet.records.concepts.values import says_nothing

_WORD = re.compile(r"[^\W_]+")
_ISO_DATE = re.compile(r"[12]\d{3}(?:-\d\d){0,2}")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|\]\(|^[=+@]")
_LONGEST_VALUE, _LONGEST_QUOTE, _SHORTEST_QUOTE = 150, 400, 2


class Quote(NamedTuple):
    kind: Kind
    passage: Passage
    text: str  # As the source has it.

    @property
    def evidence(self) -> Evidence:
        text, where = shorten(self.text, _LONGEST_QUOTE), self.passage.where
        if self.kind == "record":
            return Evidence(f"{where} says: {text}", where)
        if self.kind == "page":
            return Evidence(f"{where} says: {text}")
        return Evidence(f"Another record says: {text}", records=(where,))


def checked(
    raw: dict[str, Any], gap: Gap, sources: Mapping[str, Source], themes: list[str], language: str
) -> Draft:
    """Raises Untrusted."""
    given, cited = raw.get("values"), raw.get("quotes")
    values = [
        " ".join(str(each).encode(errors="replace").decode().split())
        for each in (given if isinstance(given, list) else [given])
        if type(each) in (str, int)
    ]
    if not (values := [each for each in values if not says_nothing(each)]):
        raise Untrusted("it says nothing")
    if any(gives_orders(each) or _MARKUP.search(each) for each in values):
        raise Untrusted("it is not plain text")
    if not isinstance(cited, list) or not cited:
        raise Untrusted("it quotes no source")
    quotes = list(dict.fromkeys(_found(each, sources) for each in cited[:MAX_QUOTES]))
    own = [each for each in quotes if each.kind != "sibling"]
    # The title stands above every finding, so it needs no quote.
    facts = Facts(*([gap.title, *(each.passage.text for each in some)] for some in (quotes, own)))
    match gap.concept:
        case "description":
            values = [_description(" ".join(values), facts, gap, has_own_source=bool(own))]
        case "keywords":
            values = _keywords(values, facts, gap)
        case "themes":
            values = _themes(values, themes)
        case "place":
            values = [_place(", ".join(values), facts)]
        case _:
            values = _period(values, own)
    return Draft(values=values, language=language, evidence=[each.evidence for each in quotes])


def _found(cited: Any, sources: Mapping[str, Source]) -> Quote:
    """The same words in the same order. Models change case, quotation marks and spaces."""
    name, text = (cited.get("source"), cited.get("text")) if isinstance(cited, dict) else (None, None)
    if (source := sources.get(str(name).strip().lower())) is None:
        raise Untrusted(f"there is no source {name!r:.40}")
    words = _WORD.findall(text[:5_000]) if isinstance(text, str) else []
    if len("".join(words)) >= _SHORTEST_QUOTE:
        pattern = r"[\W_]+".join(map(re.escape, words))
        run = re.compile(rf"(?<![a-z\d]){pattern}(?![a-z\d])", re.I)
        matches = [(each, found[0]) for each in source.passages if (found := run.search(each.text))]
        if (
            matches
        ):  # Of several fields that have the words, one that has no others is the one that was meant.
            best = min(matches, key=lambda each: (each[0].is_housekeeping, each[0].text != text))
            return Quote(source.kind, *best)
    raise Untrusted(f"{name} does not say {text!r:.100}")


def _description(text: str, facts: Facts, gap: Gap, *, has_own_source: bool) -> str:
    if not has_own_source:
        raise Untrusted("it quotes only other records")
    if len(text) > MAX_DESCRIPTION:
        raise Untrusted(f"it is longer than {MAX_DESCRIPTION:,} characters")
    if _WORD.findall(text.casefold()) == _WORD.findall(gap.title.casefold()):
        raise Untrusted("it only repeats the title")
    if len(text) <= len(gap.described.text("description")) and not gap.finding.sure:
        raise Untrusted("it says no more than the description does")
    _refuse(facts.lacking(text, is_prose=True))
    return text


def _keywords(values: list[str], facts: Facts, gap: Gap) -> list[str]:
    """Each stands alone, so one that has no source takes no other with it."""
    sign = gap.template.separator.strip()
    pieces = (piece.strip() for each in values for piece in (each.split(sign) if sign else [each]))
    distinct = {each.casefold(): each for each in pieces if 0 < len(each) <= _LONGEST_VALUE}
    if not (kept := [each for each in distinct.values() if not facts.lacking(each)]):
        raise Untrusted("each of its keywords has a name or a number that its sources lack")
    return kept[:MAX_KEYWORDS]


def _themes(values: list[str], themes: list[str]) -> list[str]:
    listed = {" ".join(each.casefold().split()): each for each in reversed(themes)}
    if not (kept := [listed[each.casefold()] for each in values if each.casefold() in listed]):
        raise Untrusted(f"{values[0]!r:.100} is not one of the catalogue's themes")
    return list(dict.fromkeys(kept))[:MAX_THEMES]


def _place(text: str, facts: Facts) -> str:
    if len(text) > _LONGEST_VALUE:
        raise Untrusted("it is too long for the name of a place")
    _refuse(facts.lacking(text, is_name=True))
    return text


def _period(values: list[str], own: list[Quote]) -> list[str]:
    days = [read_date(each) if _ISO_DATE.fullmatch(each) else None for each in values]
    if len(days) > 2 or not all(days) or not (days[0] and days[-1] and days[0].first <= days[-1].last):
        raise Untrusted("it is not a first and a last date")
    texts = [each.text for each in own if not each.passage.is_housekeeping]
    for date in values:
        if not any(states_date(text, date) for text in texts):
            raise Untrusted(f"no quote about what the record itself covers has the date {date}")
    if len(set(values)) == 1 and len(values[0]) == len("2020"):
        raise Untrusted("a year alone may be that of an edition, or of one event in it")
    return values


def _refuse(lacking: list[str]) -> None:
    if lacking:
        raise Untrusted(f"its sources lack {', '.join(map(repr, lacking[:5]))}")
