"""Finds a licence, format, media type, language or frequency that is not in its standard form, or the catalogue's style.

Example: ".csv" among formats such as "JSON", or "CC-BY 4.0" where the others give a licence's address.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein

from reviewfleet.catalogue.cells import field_name
from reviewfleet.catalogue.fields import FieldStats
from reviewfleet.checks.common.counts import quoted, records_say
from reviewfleet.checks.rule import Context
from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import FORMATTING
from reviewfleet.records.concepts import CONCEPTS, Value
from reviewfleet.records.concepts.routes import plain
from reviewfleet.records.vocabularies.file_formats import file_formats
from reviewfleet.records.vocabularies.frequencies import frequencies
from reviewfleet.records.vocabularies.languages import languages
from reviewfleet.records.vocabularies.licences import licences
from reviewfleet.records.vocabularies.terms import Term, Vocabulary

_VOCABULARIES: dict[str, Callable[[], Vocabulary[Any]]] = {
    "licence": licences,
    "format": file_formats,
    "media_type": file_formats,
    "language": languages,
    "frequency": frequencies,
}
_HABIT, _FROM_A_LIST = 0.8, 0.5  # Shares of a field's values.
_RARER = 3
_NO_FIELD = FieldStats()


class Habits(NamedTuple):
    style: str  # If nearly all the values that are terms have one.
    spellings: dict[Term, list[str]]  # The right ones that the field uses, the commonest first.
    is_free_text: bool


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    described, dialect = context.described(record), context.sort(record).dialect
    for concept, vocabulary in _VOCABULARIES.items():
        for value in described.values(concept):
            term = vocabulary().term(value.text) if isinstance(value.value, str) else None
            if term is None or value.text.lower() in context.words or _is_a_portals_own(value, dialect.id):
                continue
            field = context.index.fields.by_name.get(field_name(value.steps)) or _NO_FIELD
            habits = field.derived(_habits_in(concept))
            style = dialect.styles.get(concept, habits.style)
            if concept == "media_type" and style != "iana" and "type" in plain(_key(value)):
                style = "media"
            if (right := _right_form(value.text, term, style, habits, field)) != value.text:
                is_sure = style != habits.style or not habits.is_free_text
                yield _finding(concept, value, right, field, is_sure=is_sure)


def _key(value: Value) -> str:
    return next(step for step in reversed(value.steps) if isinstance(step, str))


def _is_a_portals_own(value: Value, dialect: str) -> bool:
    """CKAN takes a licence's id and title from its site's own list, and ISO's code lists have their own forms."""
    return (dialect == "ckan" and _key(value).startswith("license")) or any(
        str(step).endswith("Code") for step in value.steps[-2:]
    )


def _right_form(text: str, term: Term, style: str, habits: Habits, field: FieldStats) -> str:
    own = _styles_of(text, term)
    if style not in term.forms or _are_translations(own, style):
        style = ""
    used = [
        each
        for each in habits.spellings.get(term, ())
        if not _are_translations(own, _styles_of(each, term)[0])
    ]
    # Where the field has no one style, a right spelling is compared only with those of its own.
    styles = {style} if style else set(own or term.forms)
    usual = next((each for each in used if styles.intersection(_styles_of(each, term))), "")
    if own and (not style or style in own):
        is_less_safe = text.startswith("https:") and usual.startswith("http:")
        is_another_page = is_less_safe or (
            "://" in text and Levenshtein.distance(text, usual) > 2
        )  # Such as a licence's legal code.
        return (
            usual
            if usual and field.count(usual) >= _RARER * field.count(text) and not is_another_page
            else text
        )
    if (
        own and "url" not in term.forms and "label" in term.forms and not usual
    ):  # With no version, it has no id.
        return text
    if (
        own and style == "name" and "url" in term.forms and not usual
    ):  # A licence's full name has many wordings.
        return text
    forms = term.forms[style][:1] if style else [forms[0] for forms in term.forms.values()]
    return usual or min(forms, key=partial(Levenshtein.distance, text))


def _styles_of(text: str, term: Term) -> list[str]:
    """A name of several words is right however it is punctuated."""
    return term.styles_of(text) or ["name"] * (
        bool(term.forms.keys() & {"url", "label"}) and (text.count(" ") > 2 or " licen" in text.lower())
    )


def _are_translations(own: list[str], style: str) -> bool:
    languages = {each.partition(",")[0] for each in own if each.startswith("words")}
    return bool(languages) and style.startswith("words") and style.partition(",")[0] not in languages


@cache
def _habits_in(concept: str) -> Callable[[FieldStats], Habits]:
    return partial(_habits, _VOCABULARIES[concept]())


def _habits(vocabulary: Vocabulary[Any], field: FieldStats) -> Habits:
    styles, spellings, right, known = Counter[str](), defaultdict[Term, list[str]](list), 0, 0
    for text, count in field.usual.items():
        if term := vocabulary.term(text):
            own = _styles_of(text, term)
            styles.update(dict.fromkeys(own, count))
            spellings[term] += [text] * bool(own)
            known, right = known + count, right + count * bool(own)
    usual = (style for style, count in styles.most_common(1) if count >= max(_RARER, _HABIT * right))
    return Habits(
        next(usual, ""), spellings, field.values > 2 * _RARER and known < _FROM_A_LIST * field.values
    )


def _finding(concept: str, value: Value, right: str, field: FieldStats, *, is_sure: bool) -> Finding:
    issue = f"The {CONCEPTS[concept]} {quoted(value.text)} should be written {quoted(right)}."
    evidence: list[Evidence] = [records_say(field.usual[right], right)] if right in field.usual else []
    return Finding(
        value.steps,
        issue,
        current=value.value,
        suggestion=(Edit(0, len(value.value), value.value, right),),  # Half of the change would be no fix.
        sure=is_sure,
        category=FORMATTING,
        severity=1,
        evidence=tuple(evidence),
        cause=issue,
    )
