"""A word that programs or other records find something by is meant as it is written, in any language."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from reviewfleet.checks.common.field_kinds import is_tag, names_data
from reviewfleet.checks.common.replacement import Replacement
from reviewfleet.checks.common.texts import Passage
from reviewfleet.records.labels import own_ids

_HOST = re.compile(r"(?:://|\bwww\.)([\w.-]{1,200})")
_SNAKE_CASE = re.compile(r"[a-z]_[a-z]")
_NEAR = 25  # Characters.


class Identifiers:
    def __init__(self, record: dict[str, Any], passages: Iterable[Passage]) -> None:
        self._record, self._passages = record, passages

    def weighed(self, found: Replacement) -> Replacement:
        if not (found.sure and self._may_be_one(found)):
            return found
        return found._replace(sure=False, fault=found.fault.replace(" is a ", " may be a ", 1))

    def _may_be_one(self, found: Replacement) -> bool:
        passage, edit = found.passage, found.edit
        if is_tag(passage.keys):
            return False
        is_listed = any(isinstance(step, int) for step in passage.keys)
        is_slug = is_listed and passage.text.islower() and " " not in passage.text  # It refers to something.
        before, after = (
            passage.value[max(edit.start - _NEAR, 0) : edit.start],
            passage.value[edit.end : edit.end + _NEAR],
        )
        return is_slug or edit.wrong.lower() in self._names or _is_among_names(before, after)

    @cached_property
    def _names(self) -> set[str]:
        """The record's own ids, its columns, and the hosts that it links to."""
        names = [each.text for each in self._passages if names_data(each.keys, each.text)]
        names += (
            part for each in self._passages for host in _HOST.findall(each.text) for part in host.split(".")
        )
        return set(map(str.lower, [*own_ids(self._record), *names]))


def _is_among_names(before: str, after: str) -> bool:
    """As an item of a list that has others such as `site_code`."""
    is_item = before.endswith(", ") or after.startswith(",")
    return is_item and bool(_SNAKE_CASE.search(before) or _SNAKE_CASE.search(after))
