"""The misspelt and the repeated words in a record's sentences that are not English."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from reviewfleet.checks.common import field_kinds
from reviewfleet.checks.common.replacement import Replacement, quoted
from reviewfleet.checks.common.texts import Passage, every_passage
from reviewfleet.checks.english.languages import language_of
from reviewfleet.checks.languages.declared import ENGLISH as ENGLISH_TEXT
from reviewfleet.checks.languages.dictionary import ENGLISH, ORDINARY
from reviewfleet.checks.languages.sentences import Sentence, foreign_sentences, without, words_in
from reviewfleet.checks.languages.speller import LONGEST, SHORTEST, Speller, speller
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence
from reviewfleet.records.languages import LANGUAGES

_TOKEN = re.compile(r"(?:[^\s—–]|(?<=[ÃÂ])[—–])+")  # After those letters, a dash is part of a garbled one.
_WORD = re.compile(r"[^\W\d_]+")
# Words with their punctuation, and no address, identifier or form such as "Bürger*innen" or "élu·e·s".
_PLAIN = re.compile(
    r"""[(\["'“„‘‚«»¿¡*_]*+(?:\d++-)?[^\W\d_]++(?:[-'’,;/][^\W\d_]++)*+(?:-\d{1,4}+)?[-)\]"'“”’«»*_.,;:!?…%]*+"""
)
_TWICE = re.compile(r"(?<![^\s(])((?:[^\W\d_]++ ){0,7}?[^\W\d_]++) \1(?![^\s.,;:!?)])", re.IGNORECASE)
_MARKS = frozenset("*_\"'“”„‘’«»")
_JOINED = 3.0  # How common a word must be, for two that make it to be its pieces.
_EVERYDAY = 4.8  # A short word is one letter from many, so its correction must be this common, or in use.
_ABBREVIATION = 7  # Letters. A shorter word before a full stop may be one.


class Suspect(NamedTuple):
    start: int
    word: str
    opens: bool  # The sentence.
    is_doubtful: bool  # It may be cut short, or part of a name or a foreign phrase.


class OtherLanguages:
    """What is not English in one record."""

    def __init__(self, record: dict[str, Any], context: Context) -> None:
        self._context = context
        passages = context.once(every_passage, record)
        self.sentences, usual = foreign_sentences(passages, context.index.translations.languages)
        # The passages as the English rules should read them.
        self.rest = [each for each in passages if each.may_be_english]
        if self.sentences:  # In a record of another language, a name or a label is not taken for English.
            self.rest = [
                each
                for each in without(self.rest, self.sentences)
                if usual == "en" or each.declared == ENGLISH_TEXT or language_of(each.prose) == "english"
            ]

    @classmethod
    def of(cls, record: dict[str, Any], context: Context) -> "OtherLanguages":
        return context.once(lambda own: cls(own, context), record, name="languages")

    def misspelt(self, names: set[str]) -> Iterator[Replacement]:
        """`names` are texts by which programs find something."""
        if not self.sentences:
            return
        codes, uses = {each.code for each in self.sentences}, self._uses()
        for sentence in self.sentences:
            for suspect in () if sentence.passage.text in names else _suspects(sentence.text, sentence.code):
                word = suspect.word.lower()
                if word not in self._context.words and (found := self._judge(sentence, suspect, uses, codes)):
                    yield found

    def repeated(self) -> Iterator[Replacement]:
        for passage, offset, text, code in self.sentences:
            for start, twice, once in _said_twice(text, code):
                start, end = offset + start, offset + start + len(twice)
                if passage.is_as_written(start, end):
                    yield Replacement(
                        passage, passage.edit(start, end, once), f"{quoted(twice)} repeats {quoted(once)}."
                    )

    def _uses(self) -> Callable[[str], int]:
        """A lone record is its own catalogue."""
        if self._context.index.records:
            return self._context.index.words.uses
        counts = defaultdict[str, int](int)
        for text in {each.text for each in self.sentences}:
            for word in set(map(str.lower, words_in(text))):
                counts[word] += 1
        return lambda word: counts.get(word, 0)

    def _judge(
        self, sentence: Sentence, suspect: Suspect, uses: Callable[[str], int], codes: set[str]
    ) -> Replacement | None:
        passage, word, own = sentence.passage, suspect.word, speller(LANGUAGES[sentence.code])
        start, has_capital = sentence.start + suspect.start, word[0].isupper()
        is_alone = " " not in sentence.text.strip()
        may_be_name = has_capital and (not suspect.opens or is_alone or own.spelling.capital_nouns)
        found = own.correction(word.lower(), uses, may_be_name=may_be_name or (is_alone and not has_capital))
        if not found or len(passage.pieces(start)) > 1:
            return None
        meant, rival = (each.capitalize() if has_capital else each for each in (found.meant, found.rival))
        if found.is_accent and has_capital and meant[1:] == word[1:] and not own.spelling.capital_nouns:
            return None  # Many leave the accent off a capital.
        is_short = (
            len(word) <= SHORTEST + (is_alone or may_be_name or not uses(found.meant))
            and not own.spelling.capital_nouns
        )
        is_expected = uses(found.meant) or own.words.zipf(found.meant) >= _EVERYDAY
        others = (speller(LANGUAGES[code]).words for code in codes - {sentence.code})
        may_be_meant = (
            _is_slug(passage) or (has_capital and not word.isascii() and not own.spelling.capital_nouns)
            if found.is_accent
            else (is_short and (has_capital or is_alone or not is_expected))
            or any(each.is_listed(word.lower()) for each in others)
        )
        lacks_apostrophe = word[1:] == meant and word[0] in own.spelling.elisions.split()
        is_person = has_capital and field_kinds.names_people(passage.keys) and uses(found.meant) <= uses(word)
        sure = found.sure and not (suspect.is_doubtful or may_be_meant or lacks_apostrophe or is_person)
        either = f" or '{rival}'" if rival else ""
        fault = f"'{word}' {'is' if sure else 'may be'} a misspelling of '{meant}'{either}"
        edit = passage.respell(start, start + len(word), meant)
        # Grammar decides on an ending, and among the many words near a short one.
        is_open = not found.is_accent and (len(word) <= SHORTEST or meant.startswith(word))
        return Replacement(
            passage, edit, f"{fault}.", sure, bool(rival) or is_open, self._evidence(word, meant)
        )

    def _evidence(self, word: str, meant: str) -> tuple[Evidence, ...]:
        uses = self._context.index.words.uses
        if (right := uses(meant)) <= uses(word):
            return ()
        return (
            Evidence(
                f"The catalogue has '{meant}' in {right:,} {'sentence' if right == 1 else 'different sentences'}."
            ),
        )


def _is_slug(passage: Passage) -> bool:
    """Portals strip the accents from these."""
    text = passage.text
    return text.isascii() and text.islower() and (" " not in text or field_kinds.is_tag(passage.keys))


@lru_cache(maxsize=1 << 14)
def _suspects(sentence: str, code: str) -> list[Suspect]:
    """The words that may be slips for others, whatever the catalogue says."""
    own = speller(LANGUAGES[code])
    odd = {word for word in _WORD.findall(sentence) if _is_checked(word) and own.options(word.lower())}
    if not odd:
        return []
    found, matches = [], list(_WORD.finditer(sentence))
    tokens, token = _TOKEN.finditer(sentence), None
    small = set(LANGUAGES[code].function_words.split())
    is_a_label = len(matches) > 1 and small.isdisjoint(each[0].lower() for each in matches)
    for at, match in enumerate(matches):
        if (word := match[0]) not in odd:
            continue
        while token is None or token.end() < match.end():
            token = next(tokens)
        head, tail = sentence[token.start() : match.start()], sentence[match.end() : token.end()]
        if len(token[0]) > 4 * LONGEST or not _PLAIN.fullmatch(token[0]) or _is_a_path(token[0]):
            continue
        elided = re.search(r"([^\W\d_]+)['’]$", head)
        if (elided and elided[1].lower() not in own.spelling.elisions.split()) or re.match(r"['’]\w", tail):
            continue
        is_quotation = head[-1:] in ("'", "‘") and not elided
        if tail.startswith(("...", "…")) or (tail[:1] in ("'", "’") and not is_quotation):
            continue  # It was cut to fit, or the apostrophe stands for an accent.
        beside = [each[0] for each in matches[max(at - 1, 0) : at + 2] if each is not match]
        is_doubtful = (
            _is_a_piece(word, head, tail, is_last=match is matches[-1])
            or ((is_a_label or tail.startswith(".")) and _is_cut_short(word, own))
            # As the name of a column is.
            or (word.islower() and not elided and head[-1:] in _MARKS and tail[:1] in _MARKS)
            or any(_goes_with(word, each, own) for each in beside)
            or bool(elided and at > 1 and word.istitle() and _is_name(matches[at - 2][0], own))
        )
        found.append(Suspect(match.start(), word, at == 0, is_doubtful))
    return found


def _is_a_path(token: str) -> bool:
    return token.count("/") > 1 or token.count("-") > 2


def _is_a_piece(word: str, head: str, tail: str, *, is_last: bool) -> bool:
    """As in "Ein- und Ausfuhr", "socio-économique" and abbreviations."""
    if head.count("-") > 1:  # The end of a slug.
        return True
    if tail.startswith("-"):
        return not tail[1:2].isalpha() or word.endswith(("o", "s"))
    return head == "-" or (tail.startswith(".") and not is_last and len(word) < _ABBREVIATION)


def _is_cut_short(word: str, own: Speller) -> bool:
    """Labels that must fit a column drop their small words, and the ends of long ones."""
    start = word.lower()
    return any(each.startswith(start) for each in own.words.usual)


def _goes_with(word: str, other: str, own: Speller) -> bool:
    """Whether the two are the halves of one word, an English phrase or a name."""
    words, first, second = own.words, word.lower(), other.lower()
    return (
        max(words.zipf(first + second), words.zipf(second + first)) >= _JOINED
        or (len(other) > 2 and words.is_mainly_english(second) and bool(words.entry(first) & ENGLISH))
        or (word[0].isupper() and _is_name(other, own))
    )


def _is_name(word: str, own: Speller) -> bool:
    if not word.istitle() or len(word) < 3:
        return False
    entry = own.words.entry(word.lower())
    return not own.is_known(word.lower()) or not (own.spelling.capital_nouns or entry & ORDINARY)


def _is_checked(word: str) -> bool:
    return SHORTEST <= len(word) <= LONGEST and word[1:].islower()


@lru_cache(maxsize=1 << 14)
def _said_twice(sentence: str, code: str) -> list[tuple[int, str, str]]:
    """Where, as written, and said once. Names, cells of tables and many sound phrases double too."""
    language, tokens = LANGUAGES[code], sentence.lower().split()
    if len({each.rstrip(".,;:!?)") for each in tokens}) == len(tokens):
        return []
    assert language.spelling
    small = set(language.function_words.split())
    never = small.difference(language.spelling.doubles.split())
    found = []
    for match in _TWICE.finditer(sentence):
        once, again = match[1], match[0][len(match[1]) + 1 :]
        words = once.lower().split()
        if again[1:] != once[1:] or (again[0].isupper() and (len(words) < 3 or once[0].islower())):
            continue
        is_slip = never.issuperset(words) or (
            len(words) > 1 and not small.issuperset(words) and words[0] in small
        )
        if is_slip and len(once) > 1:
            found.append((match.start(), match[0], once))
    return found
