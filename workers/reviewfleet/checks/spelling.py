"""The spelling check: which words of a record to question, and the findings that result."""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.lexicon import OBSCURE, lexicon
from reviewfleet.checks.prose import WORD, context, without_markup
from reviewfleet.checks.repeats import Replacement, repeats, scheme_slips
from reviewfleet.checks.typos import (
    LONGEST,
    SHORTEST,
    TRUSTED,
    Candidate,
    Vocabulary,
    candidates,
    correction,
)
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps, leaves

# Correcting a word costs a thousand times more than reading it, so a hostile record gets only so much:
# this many different words looked up, and this many uses of them weighed in context.
MAX_LOOKED_UP = 4_000
MAX_WEIGHED = 20_000

# One wrong edit spoils a suggestion, so an edit short of _FIRM is dropped beside one that reaches _SURE.
_FIRM, _SURE = 0.8, 1.6
_MAX_NAMED = 10
_MAX_QUOTED = 80
_SLICE = 1 << 16
_KEY_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Not acronyms, and not camelCase identifiers.
_CHECKED_CASE = re.compile(r"[a-z]+|[A-Z][a-z][A-Za-z]*|[A-Z]{2}[a-z]{3,}")
_TITLE_KEYS = frozenset(["name", "title", "titl"])
_PEOPLE_KEYS = re.compile(
    r"auth(?!ori)|creator|contact|contributor|maintainer|person|investigator|surname|family|given"
)
_CODE_KEYS = frozenset(["id", "idno", "identifier", "code", "key", "slug", "type", "format", "name", "path"])


def check(record: dict[str, Any], words: frozenset[str]) -> list[Finding]:
    """One finding for each field with misspellings, with all of them fixed."""
    fields = [(steps, value) for steps, value in leaves(record) if isinstance(value, str)]
    reader = _Reader([text for _, text in fields], words)
    return [_finding(steps, text, typos) for steps, text in fields if (typos := reader.typos(text, steps))]


def misspellings(text: str, words: frozenset[str] = frozenset()) -> list[tuple[str, str]]:
    """Each misspelt word of `text` with its correction, once, in order of appearance."""
    return _pairs(_Reader([text], words).typos(text, ()))


class _Reader:
    """Counts the words of a record, then goes back to those that are unlisted or uncommon."""

    def __init__(self, texts: list[str], accepted: frozenset[str]) -> None:
        known = lexicon().frequency
        self._vocabulary = Vocabulary(accepted, texts)
        self._candidates: dict[str, list[Candidate]] = {}
        self._weighed = 0
        uses = self._vocabulary.uses
        for text in texts:
            for found in _words_in_slices(text):
                uses.update(found)
        words = [word for word in uses if SHORTEST <= len(word) <= LONGEST and word not in accepted]
        self._vocabulary.terms.update(word for word in words if known.get(word, 0) < OBSCURE)
        # An uncommon word that the record repeats is one of its subjects.
        self._suspects = self._vocabulary.terms.union(
            word for word in words if uses[word] <= 2 and known.get(word, 0) < TRUSTED
        )

    def typos(self, text: str, steps: Steps) -> list[Replacement]:
        """The edits for one field, in order and without overlaps."""
        prose = without_markup(text)
        found = [*scheme_slips(text), *self._misspelt(text, prose, steps)]
        if " " in prose:
            found += repeats(prose)
        if any(edit.margin >= _SURE for edit in found):
            found = [edit for edit in found if edit.margin >= _FIRM]
        edits, done = [], 0
        for edit in sorted(found, key=lambda edit: (edit.start, -len(edit.written))):
            if edit.start >= done and text.startswith(edit.written, edit.start):
                edits.append(edit)
                done = edit.start + len(edit.written)
        return edits

    def _misspelt(self, text: str, prose: str, steps: Steps) -> list[Replacement]:
        if self._weighed >= MAX_WEIGHED or all(map(self._suspects.isdisjoint, _words_in_slices(prose))):
            return []
        keys = _keys(steps)
        if keys and text.islower() and " " not in text and _CODE_KEYS.intersection(keys[-1]):
            return []
        names_people = any(_PEOPLE_KEYS.match(part) for key in keys[-2:] for part in key)
        typos = []
        for match in WORD.finditer(prose):
            word = match[0]
            if word.lower() not in self._suspects or not _CHECKED_CASE.fullmatch(word):
                continue
            if self._weighed >= MAX_WEIGHED:
                break
            # Listed words are many and cheap to look up, so they leave the budget to the unlisted.
            listed = word.lower() in lexicon().frequency
            options = candidates(word, self._vocabulary) if listed else self._candidates.get(word)
            if options == [] or not (around := context(prose, *match.span())):
                continue
            if options := options or self._look_up(word):
                self._weighed += 1
                meant, margin = correction(word, options, around, self._vocabulary, names_people=names_people)
                if margin > 0:
                    typos.append(Replacement(match.start(), word, _cased_like(word, meant), margin))
        return typos

    def _look_up(self, word: str) -> list[Candidate]:
        if word not in self._candidates and len(self._candidates) < MAX_LOOKED_UP:
            self._candidates[word] = candidates(word, self._vocabulary)
        return self._candidates.get(word, [])


def _words_in_slices(text: str) -> Iterator[list[str]]:
    """The words of `text` in lower case, a slice at a time so that a huge field needs no huge list."""
    start = 0
    while start < len(text):
        straddling = WORD.match(text, start + _SLICE)
        end = straddling.end() if straddling else start + _SLICE
        yield WORD.findall(text[start:end].lower())
        start = end


def _keys(steps: Steps) -> list[list[str]]:
    """The last keys of a path, each split into its words."""
    keys = [step[-100:] for step in steps[-4:] if isinstance(step, str)]
    return [[part.lower() for part in _KEY_PART.findall(key)] for key in keys]


def _cased_like(word: str, meant: str) -> str:
    """`meant`, keeping the letters that it shares with each end of `word` as they were written."""
    if word[:2].isupper():
        return meant.capitalize()
    head = _shared_start(word.lower(), meant)
    tail = _shared_start(word[head:].lower()[::-1], meant[head:][::-1])
    cased = word[:head] + meant[head : len(meant) - tail] + word[len(word) - tail :]
    return meant.capitalize() if word.istitle() else cased


def _shared_start(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((at for at in range(shorter) if one[at] != other[at]), shorter)


def _pairs(typos: list[Replacement]) -> list[tuple[str, str]]:
    return list(dict.fromkeys((typo.written, typo.meant) for typo in typos))


def _quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= _MAX_QUOTED else f"'{text[:_MAX_QUOTED]}…'"


def _finding(steps: Steps, text: str, typos: list[Replacement]) -> Finding:
    pieces, done = [], 0
    for typo in typos:
        pieces += [text[done : typo.start], typo.meant]
        done = typo.start + len(typo.written)
    faults = list(dict.fromkeys(f"{_quoted(t.written)} {t.fault} {_quoted(t.meant)}." for t in typos))
    issue = " ".join(faults[:_MAX_NAMED])
    if len(faults) > _MAX_NAMED:
        issue += f" The suggestion fixes {len(faults) - _MAX_NAMED} more."
    in_title = any(_TITLE_KEYS.intersection(key) for key in _keys(steps)[-1:])
    return Finding(
        issue=issue,
        steps=steps,
        current=text,
        suggested="".join(pieces) + text[done:],
        category="Typo / Language",
        severity=3 if in_title else 2,
    )
