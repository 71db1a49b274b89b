"""The languages that catalogues are read in. Each is one module, which loads no list of words."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from reviewfleet.errors import ConfigError
from reviewfleet.plugins import REGISTERED
from reviewfleet.records.languages import de, en, es, fr, it, nl, pt
from reviewfleet.records.languages.language import Language as Language
from reviewfleet.records.languages.language import Spelling as Spelling
from reviewfleet.records.languages.others import OTHERS

MAX_NEIGHBOURS = 8
LANGUAGES: dict[str, Language] = {}  # By code, English first.


def register_language(language: Language) -> None:
    """Adds a language, or replaces the one that has its code."""
    _register(language)
    REGISTERED.append(f"the language {language.code}")


def _register(language: Language) -> None:
    if not re.fullmatch(r"[a-z]{2,3}", language.code):
        raise ConfigError(f"a language's code is written like sv, and not {language.code!r}")
    if not language.function_words.split():
        raise ConfigError(f"{language.name} needs function words, by which it is recognised")
    if language.spelling and language.code == "en":
        raise ConfigError("English has a spelling check of its own; give it words with --words")
    if language.spelling and len(language.spelling.neighbours.split()) > MAX_NEIGHBOURS:
        raise ConfigError(f"{language.name} may have at most {MAX_NEIGHBOURS} neighbours")
    LANGUAGES[language.code] = language
    function_words.cache_clear()


@cache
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
    _register(_language)
