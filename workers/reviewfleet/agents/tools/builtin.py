"""The read-only tools that any manifest may list. Their docstrings are what the model reads."""

import re
from itertools import islice
from typing import Any

from reviewfleet.agents.withheld import Withheld
from reviewfleet.catalogue.cells import field_name
from reviewfleet.catalogue.index import Index
from reviewfleet.checks import iso_codes, misspellings
from reviewfleet.records.paths import format_path, leaves, parse_path, resolve, value_at

CATALOGUE_TOOLS = ("catalogue_values", "catalogue_siblings", "catalogue_word")
BUILTIN_TOOLS = ("read_field", "find_text", "lookup_code", "spellcheck", *CATALOGUE_TOOLS)
MAX_SIBLINGS = 4
MAX_MATCHES = 20
CONTEXT = 60


class BuiltinTools:
    def __init__(
        self,
        record: dict[str, Any],
        words: frozenset[str] = frozenset(),
        index: Index | None = None,
        withheld: Withheld | None = None,
        *,
        is_pack: bool = False,
    ) -> None:
        """`record` is as models are shown it, and for a pack holds each record under its name.

        The index has every field, so `withheld` applies to that.
        """
        self._is_pack = is_pack
        self._withheld = withheld or Withheld(())
        self._index = index or Index()
        self._words = words
        self._record = record

    def read_field(self, path: str) -> dict[str, Any]:
        """Read one field of the record by its key path, such as a.b[0].c."""
        steps = resolve(self._record, path)
        if steps is None:
            raise LookupError(f"the record has no field {path!r}")
        return {"path": format_path(steps), "value": value_at(self._record, steps)}

    def find_text(self, text: str) -> dict[str, Any]:
        """Find where some text occurs in the record, ignoring case."""
        if not text.strip():
            raise ValueError("give some text to find")
        pattern = re.compile(re.escape(text), re.IGNORECASE)
        places = (
            {
                "path": format_path(steps),
                "text": found.string[max(found.start() - CONTEXT, 0) : found.end() + CONTEXT],
            }
            for steps, value in leaves(self._record)
            for found in pattern.finditer(str(value))
        )
        return {"matches": list(islice(places, MAX_MATCHES)), "more": next(places, None) is not None}

    def lookup_code(self, kind: iso_codes.Kind, query: str) -> dict[str, Any]:
        """Look up an ISO country, language or currency, by its code or its name."""
        entry = iso_codes.by_code(kind, query)
        return {
            "is_valid_code": entry is not None,
            "matches": [entry] if entry else iso_codes.by_name(kind, query),
        }

    def spellcheck(self, text: str) -> dict[str, Any]:
        """List the likely misspellings in some English text, with corrections."""
        return {"misspellings": dict(misspellings(text, self._words))}

    def catalogue_values(self, path: str) -> dict[str, Any]:
        """How often the catalogue's records fill a field, and its usual values."""
        steps = resolve(self._record, path) or parse_path(path)
        steps = steps[1:] if self._is_pack and steps[0] in self._record else steps
        described = self._index.fields.describe(steps)
        # One field of the index stands for several paths, such as those that differ in a number.
        field = self._index.fields.by_name.get(field_name(steps))
        paths = (steps, (field_name(steps),), tuple(field.steps) if field else ())
        may_cover = self._withheld.may_cover
        if any(map(may_cover, paths)) or any(may_cover(steps, text) for text in described["usual_values"]):
            del described["usual_values"]
        return described

    def catalogue_siblings(self) -> dict[str, Any]:
        """The opening fields of the records most like this one."""
        return {"records": self._index.siblings.like(self._record, MAX_SIBLINGS, self._withheld.may_cover)}

    def catalogue_word(self, word: str) -> dict[str, Any]:
        """How many different texts of the catalogue use a word."""
        return {"word": word, "texts": self._index.words.uses(word.strip().lower())}
