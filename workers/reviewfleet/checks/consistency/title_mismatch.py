"""Finds a title that disagrees with the record's other names, as when it is copied from a sibling.

Example: the title "Urban rents" with the short name `rural_rents`.
"""

import re
from collections.abc import Iterator

from reviewfleet.checks.common.fields import Field, Subject, cased_like
from reviewfleet.findings.finding import Finding

# The usual breakdowns of a statistic. Commas separate alternatives, and slashes the forms of one.
_BREAKDOWNS = (
    "male/males/men/boys,female/females/women/girls",
    "urban,rural",
    "imports/import/imported,exports/export/exported",
    "including/incl/included,excluding/excl/excluded",
    "minimum,maximum",
    "upper,lower",
    "highest,lowest",
    "richest,poorest",
    "inbound,outbound",
    "inflows/inflow,outflows/outflow",
    "immigrants/immigration,emigrants/emigration",
    "primary,secondary,tertiary",
    "public,private",
    "direct,indirect",
    "indoor,outdoor",
    "onshore,offshore",
    "northern,southern",
    "eastern,western",
    "spring,summer,autumn/fall,winter",
)
_SIDES = {
    word: (breakdown, side)
    for breakdown in _BREAKDOWNS
    for side in breakdown.split(",")
    for word in side.split("/")
}
_TOKEN = re.compile(r"[^\W_]+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NEGATIONS = frozenset(["non", "not", "no", "without", "except"])
_FILLER = frozenset(["and", "the", "for", "from", "with", "per", "total", "number", "share", "all", "other"])
_READ = 2_000


def find(subject: Subject) -> Iterator[Finding]:
    if not subject.titles:
        return
    title = subject.titles[0]
    for other in [*subject.slugs, *subject.titles[1:]]:
        yield from _contrast(title, other, subject)
    yield from _unrelated(subject)


def _contrast(title: Field, other: Field, subject: Subject) -> Iterator[Finding]:
    """Two labels that name different sides of one breakdown, or different years."""
    ours, theirs = _sides(title.text), _sides(other.text)
    differing = [key for key in ours if key in theirs and ours[key][0] != theirs[key][0]]
    if len(differing) != 1:
        return
    key = differing[0]
    (side, wrong), (_, right) = ours[key], theirs[key]
    rest = [_words(each.text) - {word[0].lower()} for each, word in ((title, wrong), (other, right))]
    if (rest[0] ^ rest[1]) & _NEGATIONS or (key == "year" and rest[0] != rest[1]):
        return
    blamed = title
    if other not in subject.slugs:
        # An identifier is never the one to change. Between two titles, the other fields decide.
        votes = (_sides(each.text[:300]).get(key) for each in [*subject.slugs, *subject.descriptions])
        vote = next(filter(None, votes), None)
        if not vote and rest[0] != rest[1]:
            return
        if not vote or vote[0] == side:
            blamed, wrong, right = other, right, wrong
    issue = f"This says '{wrong[0]}', but the record's other name, '{right.string}', says '{right[0]}'."
    yield blamed.conflict(issue, blamed.replaced(*wrong.span(), cased_like(wrong[0], right[0])))


def _sides(text: str) -> dict[str, tuple[str, re.Match[str]]]:
    """The breakdowns of which `text` names exactly one side, with the side and where it is named."""
    found: dict[str, list[tuple[str, re.Match[str]]]] = {}
    for token in _TOKEN.finditer(text):
        word = token[0].lower()
        if place := _SIDES.get(word) or (("year", word) if _YEAR.fullmatch(word) else None):
            found.setdefault(place[0], []).append((place[1], token))
    return {key: named[0] for key, named in found.items() if len(named) == 1}


def _unrelated(subject: Subject) -> Iterator[Finding]:
    """A measure's title that shares no word with a short name and a description that agree."""
    if not (subject.slugs and subject.descriptions and subject.units):
        return
    title, slug = subject.titles[0], subject.slugs[0]
    described = " ".join(each.text[:_READ] for each in subject.descriptions)
    others = " ".join([described, slug.text, *(each.text for each in subject.titles[1:])])
    titled, named = _stems(title.text), _stems(slug.text)
    in_english = title.text.isascii()  # A translation shares no word either.
    if (
        in_english
        and len(titled) > 1
        and named
        and named <= _stems(described)
        and not titled & _stems(others)
    ):
        issue = f"The title has nothing in common with the description or the short name, '{slug.text}'."
        yield title.conflict(issue, " ".join(_TOKEN.findall(slug.text)).capitalize(), 3)


def _words(text: str) -> set[str]:
    return set(_TOKEN.findall(text.lower()))


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:5] for word in _words(text) - _FILLER if len(word) > 2 and word.isalpha()}
