"""What the agents need to know of languages: whether a record has any but English, and whether a fix translates."""

from collections.abc import Sequence
from typing import Any

from rapidfuzz import fuzz

from reviewfleet.catalogue.words import WORD
from reviewfleet.checks.common.texts import every_passage
from reviewfleet.checks.english.languages import is_plainly_english, language_of
from reviewfleet.checks.english.word_lists import COMMON, lexicon
from reviewfleet.checks.languages.sentences import cue_of, is_name, is_prose, is_spelt, languages_to_try
from reviewfleet.checks.languages.speller import speller
from reviewfleet.findings.finding import Finding
from reviewfleet.records.concepts.values import says_nothing
from reviewfleet.records.languages import LANGUAGES
from reviewfleet.records.paths import leaves

_ALIKE = 80  # Per cent. A word that stays this much alike is respelt, and not translated.
_LONGEST = 2_000  # Characters that show a text's language.


def has_other_languages(record: dict[str, Any], catalogue: Sequence[str]) -> bool:
    passages = every_passage(record)
    codes = languages_to_try(passages, catalogue)
    # Where a catalogue mixes languages, this record may be one of the English ones.
    return bool(codes and ("en" not in catalogue or languages_to_try(passages, ()))) or any(
        (each.declared.is_certain and each.declared.code not in ("en", ""))
        or (not is_plainly_english(each.text) and language_of(each.prose) == "foreign" and not is_name(each))
        for each in passages
        if " " in each.text and is_prose(each)
    )


def translates(finding: Finding, record: dict[str, Any]) -> bool:
    """Whether the words that a fix takes out are of one language, and those that it puts in are of another."""
    if finding.fix == "unknown":
        return False
    old, new = (" ".join(_text(pair[side]) for pair in finding.changes)[:_LONGEST] for side in (0, 1))
    if not (WORD.search(old) and WORD.search(new)) or says_nothing(_text(finding.current)):
        return False
    if fuzz.ratio(old.lower(), new.lower()) >= _ALIKE:
        return False
    if _is_latin(old) != _is_latin(new):
        return True
    before, after = cue_of(old), cue_of(new)
    is_told = bool(before.codes and after.codes) and min(len(old.split()), len(new.split())) > 2
    if is_told and (before.is_strong or after.is_strong) and set(before.codes).isdisjoint(after.codes):
        return True
    if not (codes := languages_to_try(every_passage(record), ())):
        return False
    codes = tuple({"en", *codes, *filter(is_spelt, (*before.codes, *after.codes))})
    was, is_now = _languages(old, codes), _languages(new, codes)
    # One stray word of another language may be put into that of its sentence.
    is_mended = len(old.split()) == 1 and not is_now.isdisjoint(
        cue_of(_text(finding.current)[:_LONGEST]).codes
    )
    return bool(was and is_now) and was.isdisjoint(is_now) and not is_mended


def _languages(text: str, codes: tuple[str, ...]) -> set[str]:
    """Those that know most of its words, if that is more than half. A slip is in none."""
    words = [word for word in WORD.findall(text.lower()) if len(word) > 1]
    counts = {code: sum(_knows(code, word) for word in words) for code in codes}
    return {code for code in codes if counts[code] == max(counts.values()) > len(words) / 2}


def _knows(code: str, word: str) -> bool:
    if code == "en":
        return lexicon().frequency.get(word, 0) >= COMMON
    own = speller(LANGUAGES[code])
    return own.is_known(word) and not own.words.is_mainly_english(word)


def _is_latin(text: str) -> bool:
    letters = "".join(WORD.findall(text))
    return sum(letter < "\u0250" or "\u1e00" <= letter <= "\u1eff" for letter in letters) * 2 >= len(letters)


def _text(value: Any) -> str:
    return " ".join(each for _, each in leaves([value]) if isinstance(each, str))
