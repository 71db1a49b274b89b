"""The languages that catalogues are read in. Each is one module, which loads no list of words."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeVar, cast

from reviewfleet.records.languages import de, en, es, fr, it, nl, pt
from reviewfleet.records.languages.language import Language as Language
from reviewfleet.records.languages.language import Spelling as Spelling
from reviewfleet.records.languages.others import OTHERS

Table = TypeVar("Table", bound=Callable[..., object])

LANGUAGES: dict[str, Language] = {}  # By code, English first.
_clearers: list[Callable[[], None]] = []


def add(language: Language) -> None:
    LANGUAGES[language.code] = language
    for clear in _clearers:
        clear()


def from_languages(build: Table) -> Table:
    """Caches a table that is made from `LANGUAGES`, until one is added or replaced."""
    cached = cache(build)
    _clearers.append(cached.cache_clear)
    return cast(Table, cached)


@from_languages
def function_words() -> dict[str, tuple[str, ...]]:
    """Each with the codes of the languages that have it."""
    owners = defaultdict[str, tuple[str, ...]](tuple)
    for code, language in LANGUAGES.items():
        for word in language.function_words.split():
            owners[word] += (code,)
    return dict(owners)


def likeliest(words: Iterable[str]) -> tuple[list[str], int]:
    """The languages that have most of these words among their function words, and how many they have."""
    owners, votes = function_words(), dict[str, int]()
    for word in owners.keys() & words:
        for code in owners[word]:
            votes[code] = votes.get(code, 0) + 1
    most = max(votes.values(), default=0)
    return [code for code in LANGUAGES if votes.get(code) == most] if most else [], most


for _language in (*(module.LANGUAGE for module in (en, de, fr, es, nl, it, pt)), *OTHERS):
    add(_language)
