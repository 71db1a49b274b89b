"""Findings in a long text share it, and build their suggestions from their edits only when asked."""

from collections.abc import Iterator
from typing import Any

from reviewfleet.findings.edits import Edit, applied, text_edits


class _Edited:
    """Neither a tuple nor a dataclass, which a serialiser would write in place of the text."""

    def __init__(self, text: str, changes: list[Edit]) -> None:
        self.text, self.changes = text, changes


class Suggestion(dict[str, Any]):
    """A finding's `suggested_metadata`. Each reading of its value makes a copy of the text, and none is kept.

    It is a dict so that `json.dumps` writes it. Pydantic bypasses these methods, so give it `whole(findings)`.
    """

    def __init__(self, path: str, current: str, edits: list[dict[str, Any]]) -> None:
        super().__init__({path: _Edited(current, sorted(Edit(**each) for each in edits))})

    def __getitem__(self, path: str) -> Any:
        value = super().__getitem__(path)
        return applied(value.text, value.changes) if isinstance(value, _Edited) else value

    def __iter__(self) -> Iterator[str]:  # With this, `dict()`, `|` and `**` go through `__getitem__`.
        return super().__iter__()

    def get(self, path: str, default: Any = None) -> Any:
        return dict(self).get(path, default)

    def items(self) -> Any:
        return dict(self).items()

    def values(self) -> Any:
        return dict(self).values()

    def __eq__(self, other: object) -> bool:
        return dict(self) == other

    def __ne__(self, other: object) -> bool:
        return dict(self) != other

    def __repr__(self) -> str:
        return repr(dict(self))


def whole(result: Any) -> Any:
    """The result as plain JSON values. Its findings keep the suggestions that this builds."""
    for finding in result if isinstance(result, list) else ():
        if isinstance(finding, dict) and isinstance(finding.get("suggested_metadata"), Suggestion):
            finding["suggested_metadata"] = dict(finding["suggested_metadata"])
    return result


def starts(finding: dict[str, Any], length: int) -> tuple[Any, Any]:
    """The current and suggested values, with a text cut to `length`. The rest of it is not copied."""
    ((path, current),) = finding["current_metadata"].items()
    if isinstance(finding["suggested_metadata"], Suggestion):
        changes = text_edits(finding)
        needed = length + sum(len(edit.wrong) for edit in changes)
        suggested = applied(current[:needed], (edit for edit in changes if edit.start <= needed))
    else:
        suggested = finding["suggested_metadata"][path]
    current, suggested = (each[:length] if isinstance(each, str) else each for each in (current, suggested))
    return current, suggested
