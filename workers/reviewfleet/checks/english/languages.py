"""Which language a text is in: as its record declares, or else by its words. Names are in no language."""

import re
from collections.abc import Set
from functools import lru_cache
from typing import Any, Literal

from reviewfleet.catalogue.words import WORD
from reviewfleet.checks.english.prose import GRAMMAR, SMALL_WORDS, is_plain
from reviewfleet.checks.english.word_lists import COMMON, lexicon
from reviewfleet.records.text import cached_by_text

# "perhaps": a record's `language` may be that of its data, and not of its description.
Language = Literal["english", "other", "perhaps"]

_OF_TEXT = re.compile(r"@?(?:xml[:_]?)?lang|@language|@?locale", re.IGNORECASE)
_OF_THING = re.compile(r"(?:\w+:)?(?:in|metadata_?)?language(?:_?code)?", re.IGNORECASE)
_ENGLISH_OR_NONE = re.compile(r"(?<![a-z])(?:eng?|english|und|mul|unknown|none)(?![a-z])|^\W*$")
_REGION = r"(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))?"
_TAGGED_KEY = re.compile(rf"(|.*?(?:[-_.@:\[ ]|[a-z](?=[A-Z])))([A-Za-z][a-z]{{1,2}}|[A-Z]{{2}}){_REGION}\]?")
# These are also English words or usual abbreviations, so they are languages only beside English.
_AMBIGUOUS = frozenset(
    re.findall(r"\w+", "am an as be dv he hr id ie is kg km ml my na no or os pa so to ts uk")
)
_SMALL_OBJECT = 3
# "perhaps": too short to tell from a name, unless the rest of its record has no English either.
Verdict = Literal["english", "foreign", "perhaps", "no prose"]

_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*\n|[。！？|]")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
_ONLY_ENGLISH = GRAMMAR - {"is", "to", "at", "are"} | {"its", "per"}
_SENTENCE, _PHRASE = 7, 3  # In words.


def of_object(node: dict[str, Any], inherited: Language, *, is_root: bool) -> Language:
    """The language of everything in `node`."""
    context = node.get("@context")
    for key, value in (*node.items(), *(context.items() if isinstance(context, dict) else ())):
        if (kind := _declares(key[:30])) and (names := _names(value)):
            # The tag fr-t-en is French that was translated from English.
            if any(_ENGLISH_OR_NONE.search(name.lower().partition("-t-")[0]) for name in names):
                return "english"
            if kind == "other" or (len(node) <= _SMALL_OBJECT and not is_root):
                return "other"
            inherited = "other" if inherited == "other" else "perhaps"
    return inherited


def of_keys(keys: Set[str]) -> dict[str, Language]:
    """Those of an object's keys that name a language, such as `fr` or `title_pt-BR`."""
    tagged = {key: tag for key in keys if (tag := _tag(key[-60:]))}
    translated = {stem for stem, code in tagged.values() if code in ("en", "eng")}
    return {
        key: "english" if code in ("en", "eng") else "other"
        for key, (stem, code) in tagged.items()
        if (stem in translated or (len(code) == 2 and code not in _AMBIGUOUS)) and _is_language(code)
    }


def _names(value: Any) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


@lru_cache(maxsize=4096)
def _declares(key: str) -> Language | None:
    return "other" if _OF_TEXT.fullmatch(key) else "perhaps" if _OF_THING.fullmatch(key) else None


@lru_cache(maxsize=4096)
def _tag(key: str) -> tuple[str, str] | None:
    match = _TAGGED_KEY.fullmatch(key)
    if not match or match[2] in ("url", "uri", "key", "doi"):
        return None
    return match[1], match[2].lower()


@lru_cache(maxsize=4096)
def _is_language(code: str) -> bool:
    from langcodes import tag_is_valid  # Slow to load, so it is asked last.

    return tag_is_valid(code)


@cached_by_text
def language_of(prose: str) -> Verdict:
    """One foreign sentence makes a text foreign, since that much of it goes unchecked."""
    verdicts = set(map(_of_sentence, _SENTENCE_END.split(prose)))
    ranked: tuple[Verdict, ...] = ("foreign", "english", "perhaps")
    return next((each for each in ranked if each in verdicts), "no prose")


@cached_by_text
def is_plainly_english(text: str) -> bool:
    """A quick way to clear most texts, markup and all."""
    sentences = (WORD.findall(each) for each in _SENTENCE_END.split(text.lower()))
    return all(_is_mostly_english(words) for words in sentences if words)


def _is_mostly_english(words: list[str]) -> bool:
    frequency = lexicon().frequency
    listed = len([word for word in words if word in SMALL_WORDS or (len(word) > 3 and word in frequency)])
    return listed > 0.7 * len(words) and (len(words) < _SENTENCE or not GRAMMAR.isdisjoint(words))


def plain_words(prose: str) -> list[str]:
    """Without addresses, identifiers, acronyms and initials."""
    found = (word for token in prose.split() if is_plain(token) for word in WORD.findall(token))
    return [word for word in found if len(word) > 1 and not word.isupper()]


def _of_sentence(sentence: str) -> Verdict:
    if not sentence.isascii():
        other = len(_OTHER_SCRIPT.findall(sentence))
        if other > max(3, sum(map(str.isalpha, sentence)) / 2):
            return "foreign" if other > 3 * _SENTENCE else "perhaps"
    lists, lower = lexicon(), WORD.findall(sentence.lower())
    if _is_mostly_english(lower):
        return "english" if len(lower) > 1 else "no prose"
    words = plain_words(sentence)
    foreign = [word for word in words if lists.is_foreign(word.lower())]
    english = [
        word for word in words if word not in foreign and lists.frequency.get(word.lower(), 0) >= COMMON
    ]
    if len(english) * 5 > len(words) * 2:
        return "english" if len(english) > 1 else "no prose"
    # Capitals mark names. A sentence has words with none, and a list of names or terms has many commas.
    small = {word for word in words if word.islower() and word not in english} - SMALL_WORDS
    if all(lists.frequency.get(word.lower(), 0) >= COMMON for word in words if len(word) > 3):
        return "no prose"  # English shares these words.
    is_list = len(re.findall("[,;]", sentence)) * 3 > len(words)
    if is_list or len(words) < _PHRASE or not small:
        return "no prose"
    known, joints = small.intersection(foreign), sum(word in _ONLY_ENGLISH for word in lower)
    if joints:  # Unless it is a name within a foreign sentence, this is an English one about foreign things.
        return "foreign" if len(known) >= 4 * joints else "english"
    if len(words) >= _SENTENCE and (len(known) >= 3 or len(small) >= 6):
        return "foreign"
    is_likely = len(known) > 1 or any(len(word) <= 4 for word in known) or len(small) > _PHRASE
    return "perhaps" if is_likely else "no prose"
