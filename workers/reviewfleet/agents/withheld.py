"""The fields that no model is sent: those that a manifest excludes."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from reviewfleet.records.parts import CONTEXT_KEY
from reviewfleet.records.paths import Steps, is_under, parse_path, value_at

# Two names stand for the same thing in other dialects too. Each pattern reads a key as lower-case words.
_DIALECTS = {
    "contacts": re.compile(
        r"\b(?:pointof)?(?:contact(?! (?:tracing|rate|hour|time|matri))|kontakt|contato|ansprech)"
        r"|\b(?:e ?mail|electronic mail|mbox|courriel|vcard|cntinfo|maintainer|individual name)"
        r"|^(?:\w+ ){0,3}(?:(?:tele|cell)?phone|telefon|tel|fax)(?: numbers?| no| \d+)?$|^mobile(?: number| no)?$"
        r"|^(?:(?:has|postal|street|mailing|schema|sdo|gmd|cit) )?address$"
        r"|^(?:responsible party|access authority|poc|correo(?: \w+)?)$"
    ),
    "changed_by": re.compile(
        r"\b(?:(?:changed|created|modified|updated|edited) ?by|deposito?r|creator user id)\b"
    ),
}
_LONGEST_NAME = 8  # Words. A longer key is more likely a variable's name.
# Whatever its field is called.
_DETAILS = re.compile(
    r"(?:[^<>@\n]{0,80}<)?(?:mailto:)?[\w.+'-]+@[\w-]+(?:\.[\w-]+)+>?|tel:.*|\+\d{1,3}(?:[ ()-]+\d{1,8}){2,6}"
)
_SEGMENT = re.compile(r"[^./#\[\]]+")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_QUOTED_KEY = re.compile(r"""["']([^"'\n]{1,200})["'] ?:""")
_NAMING_KEYS = (
    "key",
    "typeName",
    "name",
    "label",
)  # Beside "value", they hold a key that is written as data.

_ROLE_KEYS = ("@type", "type", "contributorType", "role")
_CONTACT_ROLE = re.compile(r"(?:.*[:#/])?(?:contact ?(?:point|person)?|point ?of ?contact)", re.I)

_LISTED = re.compile(r"^(.*\bfields:)[ \t]*\n((?:[ \t]*[-*] [\w.]+[ \t]*(?:\n|\Z))+)", re.M | re.I)
_EXCLUDING = re.compile(r"exclu(?:de|sion)|do not report", re.I)


class Withheld:
    def __init__(self, fields: Iterable[str]) -> None:
        self._fields = tuple(dict.fromkeys(field.casefold() for field in fields))
        self._dialects = [_DIALECTS[field] for field in self._fields if field in _DIALECTS]
        self._covers = lru_cache(maxsize=4096)(self._covers_keys)

    def __bool__(self) -> bool:
        return bool(self._fields)

    def covers(self, steps: Steps) -> bool:
        return self._covers(tuple(step for step in steps if isinstance(step, str)))

    def may_cover(self, steps: Steps, text: str = "") -> bool:
        """For a value that is seen without its record, where the key that names it may be out of sight."""
        is_listed_value = steps[-1:] == ("value",) and any(isinstance(step, int) for step in steps)
        return bool(self) and (is_listed_value or self.covers(steps) or self._holds_some(text, ()))

    def shown(self, record: dict[str, Any]) -> dict[str, Any]:
        """The record as a model may see it. Only keys go, so every path that is left means what it did."""
        if not self:
            return record
        shown: dict[str, Any] = self._without(record, ())
        if isinstance(context := record.get(CONTEXT_KEY), dict):
            shown[CONTEXT_KEY] = {
                path: text for path, text in context.items() if text and not self._covers_path(path, text)
            }
            for path in (path for path, text in context.items() if text is None):
                with suppress(LookupError, TypeError, ValueError):  # It has gone already.
                    del value_at(shown, (steps := parse_path(path))[:-1])[steps[-1]]
        return shown

    def _without(self, value: Any, keys: tuple[str, ...]) -> Any:
        if isinstance(value, list):
            return [self._without(each, keys) if isinstance(each, dict | list) else each for each in value]
        roles = {key: role for key in _ROLE_KEYS if isinstance(role := value.get(key), str)}
        if "contacts" in self._fields and any(
            _CONTACT_ROLE.fullmatch(role[-100:]) for role in roles.values()
        ):
            return roles
        kept = {
            key: self._without(each, (*keys, key)) if isinstance(each, dict | list) else each
            for key, each in value.items()
            if not (self._covers((*keys, key)) or self._holds_some(each, (*keys, key)))
        }
        if keys and kept.keys() & {"value", "text"}:
            names = (name for key in _NAMING_KEYS if isinstance(name := value.get(key), str))
            if any(self._covers((*keys, name[:200])) for name in names):
                return {key: each for key, each in kept.items() if key not in ("value", "text")}
        return kept

    def _holds_some(self, value: Any, keys: tuple[str, ...]) -> bool:
        """Portals keep whole objects in a string. With a part cut out, it would no longer be the record's text."""
        texts = (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str))
        if "contacts" in self._fields and any(
            len(each) < 200 and _DETAILS.fullmatch(each.strip()) for each in texts
        ):
            return True
        is_object = isinstance(value, str) and value.startswith(("{", "["))
        return is_object and any(self._covers((*keys, key)) for key in _QUOTED_KEY.findall(value))

    def _covers_path(self, path: str, text: str) -> bool:
        try:
            return self.may_cover(parse_path(path), text)
        except ValueError:
            return True

    def _covers_keys(self, keys: tuple[str, ...]) -> bool:
        if any(is_under(keys, field) for field in self._fields):
            return True
        return any(each.search(name) for name in _names(keys) for each in self._dialects)


def is_shown(steps: Steps, record: dict[str, Any], shown: dict[str, Any]) -> bool:
    """Whether a model sees all that the record has there."""
    return shown is record or _at(record, steps) == _at(shown, steps)


@lru_cache(maxsize=32)
def withheld(fields: tuple[str, ...], system_messages: tuple[str, ...]) -> Withheld:
    """ai4data's manifests have no key for their exclusions, and list the fields in a system message."""
    listed = (
        name
        for message in system_messages
        for heading, items in _LISTED.findall(message)
        if _EXCLUDING.search(heading)
        for name in items.split()[1::2]
    )
    return Withheld([*fields, *listed])


def _names(keys: tuple[str, ...]) -> Iterator[str]:
    """A key may be an IRI, or a whole path in a table's header."""
    for key in keys:
        for segment in _SEGMENT.findall(key):
            if len(words := _WORD.findall(segment)) <= _LONGEST_NAME:
                yield " ".join(words).lower()


def _at(record: dict[str, Any], steps: Steps) -> list[Any]:
    try:
        return [value_at(record, steps)]
    except KeyError:
        return []
