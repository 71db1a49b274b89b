"""A term is one thing, such as a licence, with its right spellings in each of several styles."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

EU = "http://publications.europa.eu/resource/authority/"
_ADDRESS = re.compile(
    r"https?://(?:www\.)?(.*?)/?(?:(?:legalcode|deed|summary)[\w.-]*/?|(?:index)?\.html?|\.txt)?", re.I
)
_IDLE = re.compile(
    r"\b(?:the|licen[cs]e|international|universal|public licen[cs]e|file|format)\b|\bv(?:ersion)? ?(?=\d)|[^\w+]|_"
)
_LONGEST = 200


@dataclass(frozen=True, eq=False)
class Term:
    name: str
    forms: dict[str, tuple[str, ...]]  # By style, the best first.
    aliases: tuple[str, ...] = field(default=(), kw_only=True)  # Wrong ways to write it that leave no doubt.

    def styles_of(self, text: str) -> list[str]:
        """Those in which `text` is right. An address is right in any of the forms that lead to the same page."""
        if "://" in text:
            return [
                style
                for style, forms in self.forms.items()
                if folded(text) in map(folded, forms) and "://" in forms[0]
            ]
        return [style for style, forms in self.forms.items() if text in forms]


T = TypeVar("T", bound=Term)


class Vocabulary(Generic[T]):
    def __init__(self, terms: Iterable[T]) -> None:
        self.terms = list(terms)

    def term(self, text: str) -> T | None:
        return self._by_spelling.get(folded(text)) if len(text) <= _LONGEST else None

    @cached_property
    def _by_spelling(self) -> dict[str, T]:
        """Of two terms that share a spelling, the first has it."""
        return {
            folded(text): term
            for term in reversed(self.terms)
            for texts in (*term.forms.values(), term.aliases)
            for text in texts
        }


def in_each_case(*names: str, style: str = "name") -> dict[str, tuple[str, ...]]:
    return {
        style: names,
        f"{style}, lower": tuple(map(str.lower, names)),
        f"{style}, upper": tuple(map(str.upper, names)),
    }


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    if address := _ADDRESS.fullmatch(text):
        return address[1].lower()
    return _IDLE.sub("", text.lower().replace("_", " ")) or text
