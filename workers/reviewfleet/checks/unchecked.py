"""What the checks pass over, so that no finding is not taken for no error."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from reviewfleet.catalogue.agreements import GROUP
from reviewfleet.catalogue.cells import field_name
from reviewfleet.catalogue.index import Index
from reviewfleet.catalogue.words import WORD
from reviewfleet.checks import RULES
from reviewfleet.checks.common import field_kinds
from reviewfleet.checks.common.field_kinds import last_keys
from reviewfleet.checks.common.texts import Passage, every_passage
from reviewfleet.checks.english.languages import is_plainly_english, language_of, plain_words
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.checks.languages.declared import name_of
from reviewfleet.checks.languages.sentences import foreign_sentences, is_name, is_spelt, without
from reviewfleet.findings.fragments import listed
from reviewfleet.records.concepts.described import TO_THE_DATA
from reviewfleet.records.concepts.dialects import PART
from reviewfleet.records.languages import likeliest
from reviewfleet.records.paths import Steps, format_path
from reviewfleet.records.record import Record

_NAMED = 5
_SAMPLE = 300  # Characters that show a text's script.


class Unread(NamedTuple):
    steps: Steps
    is_certain: bool  # It is no mere name.
    language: str


Reader = Callable[[Record, Index], list[Unread]]


def unchecked(
    records: Iterable[Record],
    index: Index,
    house: HouseRules,
    checks: Sequence[str],
    unread: Reader | None = None,
) -> list[str]:
    """A message for each kind of thing that the chosen rules could not check in these records.

    A caller that has already run `unread_in` on them gives its answers as `unread`.
    """
    rules = {rule.name: rule.check for rule in house.choose(checks)}
    messages = [*_languages(records, index, house, unread or unread_in)] if "misspelt_word" in rules else []
    if index.fields.cut and "catalogue" in rules.values():
        messages.append(
            f"The index has no room for all the repeated values of {_listed(index.fields.cut)}. Variants and"
            " copies of the values that it left out were not looked for. Check the catalogue in parts."
        )
    if index.agreements.groups and rules.keys() & {"field_disagreement", "quantity_mismatch"}:
        starts = {group: name for name, group in reversed(index.agreements.groups.items())}
        messages.append(
            f"Fields are compared with each other in groups of {GROUP}, so disagreements between fields of"
            f" different groups were not checked. New groups start at {_listed([*reversed(starts.values())])}."
        )
    messages += _concepts(index) if "gap" in rules else []
    if house.json_schema:
        from reviewfleet.checks.json_schema.files import ignored  # Slow to load.

        if names := ignored(house.json_schema):
            messages.append(f"These parts of the schema are not checked: {', '.join(names)}.")
    if house.profile and (names := house.profile.ignored()):
        messages.append(f"These parts of {house.profile.standard} are not checked: {', '.join(names)}.")
    return messages


def _concepts(index: Index) -> Iterator[str]:
    sorts = [each for each in index.concepts.sorts.values() if each.id != PART]
    for name, routes in sorts[0].given.items() if sorts else ():
        if routes and not any(each.usage[name].keyed for each in sorts):
            yield f"`concepts` says that the {name} is at {_listed(routes)}, but no record has such a key."


def inferred(index: Index) -> str:
    """What was guessed about records of no known standard, and what could not be."""
    sort = index.concepts.sorts.get("")
    if not sort or 2 * sort.records < index.records:
        return ""
    essential = ("title", "description", "licence", "publisher", "distributions")
    found = ", ".join(f"{name} at '{sort.inferred[name][0]}'" for name in essential if name in sort.inferred)
    known = {*sort.inferred, *sort.given}
    known |= {"distributions"} if known.intersection(TO_THE_DATA) else set()  # A row is its own.
    unknown = ", ".join(name for name in essential if name not in known)
    said = [f"Inferred: {found}."] * bool(found) + [f"Not known, so not checked for gaps: {unknown}."] * bool(
        unknown
    )
    return " ".join([*said, "`reviewfleet concepts` shows all, and how to correct them."]) if said else ""


def _languages(records: Iterable[Record], index: Index, house: HouseRules, unread: Reader) -> Iterator[str]:
    found, count, is_certain = [], 0, False
    for record in records:
        count += 1
        foreign = [each for each in unread(record, index) if house.allows(RULES["misspelt_word"], each.steps)]
        if foreign:
            found.append((record.label, foreign))
            is_certain |= any(each.is_certain for each in foreign)
    # A few foreign titles in an English catalogue are names.
    if is_certain or len(found) * 2 > count:
        fields = Counter(field_name(each.steps) for _, own in found for each in own)
        names = Counter(each.language for _, own in found for each in own)
        label, (first, *_) = found[0]
        texts = "1 text" if fields.total() == 1 else f"{fields.total():,} texts"
        counts = listed([f"{times:,} in {name}" for name, times in names.most_common()], _NAMED)
        yield (
            f"Spelling was not checked in {texts} of {len(found):,} record{'s' * (len(found) > 1)}, wholly or in"
            f" part, since there is no check for the language: {counts}. They are in"
            f" {_listed([name for name, _ in fields.most_common()])}. The first is {label}: {format_path(first.steps)}."
        )


def unread_in(record: Record, index: Index) -> list[Unread]:
    passages = every_passage(record.data)
    if not _unread(passages, "", is_read=False):
        return []
    sentences, usual = foreign_sentences(passages, index.translations.languages)
    if not sentences:  # The whole record may show a language that its title is too short to.
        codes, votes = likeliest(word for each in passages for word in WORD.findall(each.prose.lower()))
        usual = codes[0] if len(codes) == 1 and votes > 1 else usual
    return _unread(without(passages, sentences), usual, is_read=bool(sentences))


def _unread(passages: list[Passage], usual: str, *, is_read: bool) -> list[Unread]:
    """`usual` is the record's language. If some of the record `is_read`, a foreign title may be a name."""
    found = []
    for passage in passages:
        keys, text, code = passage.keys, passage.text, passage.declared.code
        if code == "en" and " " not in text and text.isascii():
            continue
        if passage.may_be_english and is_plainly_english(text):
            is_read |= text.count(" ") > 3
            continue
        if field_kinds.names_data(keys, text) or field_kinds.is_code(keys, text):
            continue
        if not passage.may_be_english and not is_spelt(code):
            words = plain_words(passage.prose)
            if len(words) > 1 or (words and language_of(passage.prose) == "perhaps") or _is_title(passage):
                found.append(
                    Unread(passage.steps, True, name_of(code) if code else _language(passage, usual))
                )
        elif not is_name(passage):
            verdict = language_of(passage.prose)
            is_read |= verdict == "english" and text.count(" ") > 3
            if verdict == "foreign" or (verdict == "perhaps" and _is_title(passage)):
                found.append(Unread(passage.steps, verdict == "foreign", _language(passage, usual)))
    return found if not is_read or any(each.is_certain for each in found) else []


def _language(passage: Passage, usual: str) -> str:
    """Its name, or that of its script."""
    letters = "".join(WORD.findall(passage.prose[:_SAMPLE]))
    scripts = Counter(unicodedata.name(letter, "?").split()[0] for letter in letters)
    if (script := max(scripts, key=scripts.__getitem__, default="LATIN")) != "LATIN":
        return f"{script if script == 'CJK' else script.title()} script"
    codes, votes = likeliest(WORD.findall(passage.prose.lower()))
    code = usual if usual in codes or not codes else codes[0] if len(codes) == 1 and votes > 1 else "en"
    return "an unknown language" if code == "en" or is_spelt(code) else name_of(code)


def _is_title(passage: Passage) -> bool:
    words = {word for key in last_keys(passage.keys) for word in key}
    is_told = not words.isdisjoint(["title", "titel", "titre", "description", "abstract", "notes", "summary"])
    return is_told and bool(plain_words(passage.prose)) and len(passage.text) > 3


def _listed(names: list[str]) -> str:
    return listed([f"'{name}'" for name in names], _NAMED)
