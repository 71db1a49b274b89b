"""Whether a text is in English, by its words. Names are in no language."""

import re
from typing import Literal

from reviewfleet.catalogue.words import WORD
from reviewfleet.checks.english.prose import GRAMMAR, SMALL_WORDS, is_plain
from reviewfleet.checks.english.word_lists import COMMON, lexicon
from reviewfleet.records.text import cached_by_text

# "perhaps": too short to tell from a name, unless the rest of its record has no English either.
Verdict = Literal["english", "foreign", "perhaps", "no prose"]

_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*\n|[。！？|]")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
_ONLY_ENGLISH = GRAMMAR - {"is", "to", "at", "are"} | {"its", "per"}
_SENTENCE, _PHRASE = 7, 3  # In words.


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
