"""Finds a word that is likelier a slip than meant, since a search for the right word misses the record.

Example: "local goverment" for "local government".
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.words import LONGEST_WORD, WORD, WordIndex
from reviewfleet.checks.common import field_kinds
from reviewfleet.checks.common.protected import Stretches
from reviewfleet.checks.common.replacement import Replacement, findings, quoted
from reviewfleet.checks.common.texts import Passage, every_passage, own_keys
from reviewfleet.checks.english.broken_words import broken_words
from reviewfleet.checks.english.prose import Surroundings, is_in_prose, surroundings
from reviewfleet.checks.english.typo_candidates import (
    SHORTEST,
    Candidate,
    candidates,
    likelier_words,
)
from reviewfleet.checks.english.typo_scores import Correction, correction
from reviewfleet.checks.english.vocabulary import Vocabulary, words_of
from reviewfleet.checks.english.word_lists import COMMON, lexicon
from reviewfleet.checks.languages.typos import OtherLanguages
from reviewfleet.checks.rule import Context
from reviewfleet.checks.spelling.identifiers import Identifiers
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.records.text import shared_ends

# Not acronyms, and not camelCase identifiers.
_CHECKED_CASE = re.compile(r"[a-z]+|[A-Z][a-z][A-Za-z]*|[A-Z]{2}[a-z]{3,}")
_FEW = 50  # Up to this many words are quicker to search for than to pick out of all.
_USUAL_VALUE = 3  # Records that hold a word as a whole value, for it to be a code.


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    texts, names = [], own_keys(record)
    others = OtherLanguages.of(record, context)
    for passage in others.rest:
        if field_kinds.names_data(passage.keys, passage.text):
            names.add(passage.text)
        elif not field_kinds.is_code(passage.keys, passage.text):
            texts.append(passage)
    written = [text for each in texts for text in (each.text, each.split_words) if text]
    written += sorted(name for name in names if "/" in name)  # The words of a link show what is a name.
    reader = _Reader(Vocabulary(written, context.words, context.index.words), names)
    english = [each for passage in texts if passage.text not in names for each in reader.typos(passage)]
    identifiers = Identifiers(record, context.once(every_passage, record))
    return findings(map(identifiers.weighed, [*english, *others.misspelt(names)]))


class _Reader:
    """Goes back to those words of a record that are unlisted or uncommon."""

    def __init__(self, vocabulary: Vocabulary, names: set[str]) -> None:
        self._vocabulary, self._names = vocabulary, set(map(str.lower, names))
        self._candidates: dict[str, list[Candidate]] = {}
        known = lexicon().frequency
        # An uncommon word that the record repeats is one of its subjects.
        self._suspects = vocabulary.terms.union(
            word
            for word in vocabulary.untrusted
            if vocabulary.uses[word] <= 2
            and SHORTEST <= len(word) <= LONGEST_WORD
            and (word not in known or likelier_words(word))
        ).difference(vocabulary.accepted)

    def typos(self, passage: Passage) -> Iterator[Replacement]:
        prose = passage.prose
        if "://" in prose[:12] and " " not in prose:
            return
        broken = list(broken_words(prose))
        for start, end, whole, is_sure in broken:
            if whole and passage.is_as_written(start, end):
                yield _joined(passage, start, end, whole, is_sure)
        suspects = {word for found in words_of(prose) for word in self._suspects.intersection(found)}
        if not suspects:
            return
        fragments = Stretches(each[:2] for each in broken)
        people = field_kinds.names_people(passage.keys)
        for match in _occurrences(suspects, prose):
            word = match[0]
            if not _CHECKED_CASE.fullmatch(word) or fragments.touch(*match.span()):
                continue
            if not is_in_prose(prose, *match.span()):
                continue
            options, listed = self._look_up(word), word.lower() in lexicon().frequency
            if not options and (listed or not _may_be_a_piece(prose, *match.span())):
                continue
            pieces = passage.pieces(match.start())
            if len(pieces) > 1 and all(
                len(each) > 1 and each.lower() in lexicon().frequency for each in pieces
            ):
                continue  # Two words, which a style sheet may set apart.
            around = surroundings(prose, *match.span())
            if word.lower() in self._names and around.quoted:
                continue
            rejoined = _rejoined(passage, match, around)
            if rejoined and rejoined.sure:
                yield rejoined
            elif options:
                found = correction(word, options, around, self._vocabulary, names_people=people)
                if found and not self._is_coded(passage, found.meant):
                    yield rejoined or self._replacement(passage, match, found)

    def _look_up(self, word: str) -> list[Candidate]:
        if word not in self._candidates:
            self._candidates[word] = candidates(word, self._vocabulary)
        return self._candidates[word]

    def _is_coded(self, passage: Passage, meant: str) -> bool:
        """A value of one word is a code if it is run together, or if it is what other records say."""
        if not passage.text.isalpha():
            return False
        if " " in meant:
            return True
        if field_kinds.is_tag(passage.keys) or not passage.text.islower():
            return False
        records = self._vocabulary.catalogue.uses_as_value
        return records(passage.text) >= max(_USUAL_VALUE, records(meant))

    def _is_a_close_vote(self, meant: str) -> bool:
        """A name that no list has may be misspelt in the few other places, and right in this one."""
        is_listed = all(each in lexicon().frequency for each in meant.split())
        return not is_listed and 0 < self._vocabulary.catalogue.uses(meant) < _USUAL_VALUE

    def _replacement(self, passage: Passage, match: re.Match[str], found: Correction) -> Replacement:
        word, meant = match[0], _cased_like(match[0], found.meant)
        # A typo that the world makes too is no less one for being in a link.
        linked = word.lower() in self._vocabulary.linked and not lexicon().in_the_wild(word.lower())
        sure = found.sure and word.lower() not in self._names and not linked
        sure = sure and not (_opens_a_foreign_name(match) or self._is_a_close_vote(found.meant))
        rival = f" or '{_cased_like(word, found.rival)}'" if found.rival else ""
        return Replacement(
            passage,
            passage.respell(*match.span(), meant),
            f"'{word}' {'is' if sure else 'may be'} a misspelling of '{meant}'{rival}.",
            sure,
            # A first letter that is lost may have been a capital, and a name may hide in a longer word.
            guess=found.rival is not None
            or (meant[1:] == word and not match.start())
            or (word.istitle() and " " in meant and len(meant.split()[0]) > 4),
            evidence=_evidence(word, meant, self._vocabulary.catalogue),
        )


def _opens_a_foreign_name(match: re.Match[str]) -> bool:
    """Both it and the next word are of another language."""
    after, lists = WORD.match(match.string, match.end() + 1), lexicon()
    if not (after and match[0].istitle() and lists.is_foreign(match[0].lower())):
        return False
    return lists.frequency.get(after[0].lower(), 0) < COMMON and lists.is_foreign(after[0].lower())


def _occurrences(words: set[str], prose: str) -> Iterator[re.Match[str]]:
    """Where these lower-case words stand, in order."""
    if len(words) > _FEW or len(lower := prose.lower()) != len(prose):
        return (match for match in WORD.finditer(prose) if match[0].lower() in words)
    starts = set()
    for word in words:
        at = -1
        while (at := lower.find(word, at + 1)) >= 0:
            starts.add(at)
    matches = (WORD.match(prose, at) for at in sorted(starts) if not (at and WORD.match(prose, at - 1, at)))
    return (match for match in matches if match and match[0].lower() in words)


def _may_be_a_piece(prose: str, start: int, end: int) -> bool:
    """Whether it makes a listed word with a neighbour."""
    word, frequency = prose[start:end].lower(), lexicon().frequency
    before, after = (
        WORD.match(prose[max(start - LONGEST_WORD, 0) : max(start - 1, 0)][::-1]),
        WORD.match(prose, end + 1),
    )
    return bool(
        (before and before[0][::-1].lower() + word in frequency)
        or (after and word + after[0].lower() in frequency)
    )


def _rejoined(passage: Passage, match: re.Match[str], around: Surroundings) -> Replacement | None:
    """The slip may be a stray space or hyphen, as in "gover nment"."""
    word, (start, end), frequency = match[0], match.span(), lexicon().frequency
    for other, whole, span in (
        (around.before, around.before + word, (start - len(around.before) - 1, end)),
        (around.after, word + around.after, (start, end + 1 + len(around.after))),
    ):
        if other and whole[1:].islower() and frequency.get(whole.lower(), 0) >= COMMON:
            if not passage.is_as_written(*span) or passage.prose[span[1] : span[1] + 1] in ("'", "’"):
                continue
            broken = passage.text[slice(*span)]
            # A hyphen may be a matter of style, and a neighbour that is a word may be meant.
            sure = (
                " " in broken
                and len(whole) > 6
                and word.lower() not in frequency
                and frequency.get(other.lower(), 0) < COMMON
            )
            return _joined(passage, *span, whole, sure)
    return None


def _joined(passage: Passage, start: int, end: int, whole: str, is_sure: bool) -> Replacement:
    broken = " ".join(passage.text[start:end].split())
    fault = f"{quoted(broken)} {'is' if is_sure else 'may be'} a misspelling of '{whole}'."
    return Replacement(passage, passage.edit(start, end, whole), fault, is_sure)


def _evidence(word: str, meant: str, catalogue: WordIndex) -> tuple[Evidence, ...]:
    if (right := catalogue.uses(meant)) <= catalogue.uses(word):
        return ()
    text = f"The catalogue has '{meant}' in {right:,} {'sentence' if right == 1 else 'different sentences'}"
    # The index may lack this record, or its rarest words.
    wrong = catalogue.uses(word)
    return (Evidence(f"{text}, and '{word}' in {wrong:,}." if wrong else f"{text}."),)


def _cased_like(word: str, meant: str) -> str:
    """`meant`, keeping the letters that it shares with each end of `word` as they were written."""
    if word[:2].isupper():
        return meant.capitalize()
    head, tail = shared_ends(word.lower(), meant)
    cased = word[:head] + meant[head : len(meant) - tail] + word[len(word) - tail :]
    return meant.capitalize() if word.istitle() else cased
