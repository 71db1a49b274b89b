"""The words that no list has, and that are right all the same: compounds, derived words and other spellings."""

import re
from functools import lru_cache

from reviewfleet.checks.languages.dictionary import CAPITALISED, LISTED, MAINLY_ENGLISH, Dictionary

# Frequencies are Zipf values. That of a made word is an estimate, and may be far below zero.
NEVER = -20.0
_RAREST = 1.0
_JOINING = 6.5  # The two parts' frequencies together, less this, is about their compound's.
_AFFIXING = 2.5
# By joint. A noun may lose its e, and a verb its ending: Schulweg, Gebirgsbach, Messstelle.
_LOST_ENDINGS = {"": ("e", "en"), "s": ("e",)}
_COMMONEST_PART = 4.5
_GRAMMATICAL = 5.3  # A commoner word that is no noun seldom ends a compound.
_MOST_SPELLINGS, _MOST_PLACES = 8, 2
_SHORTEST_PART, _SHORTEST_STEM = 3, 4
_COMMON_IF_SHORT = {3: 3.5, 4: 2.5}  # Some short word can be cut out of any slip.


class WordForms:
    def __init__(self, words: Dictionary) -> None:
        self.words, self._spelling = words, words.spelling
        self._prefixes = frozenset(self._spelling.prefixes.split())
        self._small = frozenset(words.language.function_words.split())
        self.frequency = lru_cache(maxsize=1 << 15)(self._frequency)
        self.as_end = lru_cache(maxsize=1 << 15)(self._as_end)
        self.as_start = lru_cache(maxsize=1 << 15)(self._as_start)

    def is_listed(self, word: str) -> bool:
        """In any of its spellings."""
        return self.words.is_listed(word) or any(map(self.words.is_listed, self.spellings(word)))

    def spellings(self, word: str) -> list[str]:
        """The usual ways to write what may be a variant, such as "größe" for "groesse"."""
        forms = [word]
        for odd, usual in self._spelling.variants.items():
            if odd in word:
                # From the end, so that the earlier places stay where they are.
                for form in forms[:_MOST_SPELLINGS]:
                    own = [form]
                    for match in [*re.finditer(odd, form)][_MOST_PLACES::-1]:
                        own += [each[: match.start()] + usual + each[match.end() :] for each in own]
                    forms += own[1:]
        return forms[1:]

    def _frequency(self, word: str) -> float:
        """Of the likeliest way to make the word; NEVER if there is none."""
        if (own := self._made(word)) > -1:
            return own
        return max([own, *map(self._made, self.spellings(word))])

    def _made(self, word: str) -> float:
        if self.words.is_listed(word):
            return max(self.words.zipf(word), _RAREST)
        best = self._derived(word)
        for at in range(2, len(word) - _SHORTEST_PART + 1):
            if (start := self.as_start(word[:at])) > NEVER and (end := self.as_end(word[at:])) > NEVER:
                best = max(best, start + end)
        # What no list has is rare, however common its parts are.
        return min(best, 0.2 * best)

    def _derived(self, word: str) -> float:
        best = NEVER
        for ending, stems in self._spelling.endings.items():
            if word.endswith(ending) and len(stem := word[: -len(ending)]) >= _SHORTEST_STEM:
                # A doubled letter is a slip, and no ending.
                if len(ending) == 1 and stem.endswith(ending):
                    continue
                for each in (stem + end.strip("-") for end in stems.split()):
                    if self.words.is_listed(each):
                        best = max(best, max(self.words.zipf(each), _RAREST) - _AFFIXING - (len(ending) < 3))
        return best

    def _as_end(self, part: str) -> float:
        """The frequency of what may follow a prefix, or end a compound."""
        if len(part) < _SHORTEST_STEM and not self._spelling.joints:
            return NEVER
        own = self._as_part(part)
        is_noun = self._spelling.capital_nouns and self.words.entry(part) & CAPITALISED
        if part in self._small or (own > _GRAMMATICAL and not is_noun):
            return NEVER if part in self._small or self._spelling.capital_nouns else _GRAMMATICAL - 2
        if own > NEVER or len(part) in _COMMON_IF_SHORT:
            return min(own, _COMMONEST_PART)
        return self._made(part)

    def _as_start(self, part: str) -> float:
        """What a prefix, or the first part of a compound with its joint, does to the frequency of the rest."""
        bare = part[:-1] if part[-1] in self._spelling.doubled_after_prefix else part
        best = -_AFFIXING - (len(part) < 4) if part in self._prefixes or bare in self._prefixes else NEVER
        if not self._spelling.joints or len(part) < _SHORTEST_PART:
            return best
        usual, weights = self.words.usual, [self._as_part(part)]
        for joint in self._spelling.joints:
            if part.endswith(joint) and len(stem := part.removesuffix(joint)) >= _SHORTEST_PART:
                weights += [self._as_part(stem) - 0.3] if joint and stem in usual else []
                cut = (stem + ending for ending in _LOST_ENDINGS.get(joint, ()))
                weights += [self._as_part(each) - 1.5 for each in cut if each in usual]
        return max(best, min(own, _COMMONEST_PART + 0.5) - _JOINING) if (own := max(weights)) > 0 else best

    def _as_part(self, part: str) -> float:
        if not (entry := self.words.entry(part)):
            return NEVER
        zipf = self.words.zipf(part)
        is_word = entry & LISTED or (entry & MAINLY_ENGLISH and len(part) >= _SHORTEST_STEM and zipf >= 2.5)
        return max(zipf, _RAREST) if is_word and zipf >= _COMMON_IF_SHORT.get(len(part), 0) else NEVER
