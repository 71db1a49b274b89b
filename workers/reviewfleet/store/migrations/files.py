"""What earlier releases wrote in a curator's files, as today's readers take it."""

from typing import Any


def current_history(stored: Any) -> Any:
    """Version 1 knew records only by their labels, and kept no count of the wrong words."""
    if stored.get("version") != 1:
        return stored
    found = [
        each | {"times": {wrong: 1 for _, _, wrong, *_ in each["subjects"]}}
        for each in stored.get("open", [])
    ]
    labels = (each["subjects"][0][0] for each in found)
    return stored | {"version": 2, "open": found, "records": {label: ["", label] for label in labels}}


def current_about(cell: Any) -> Any:
    """A spreadsheet's column `about` had only the edits, each with its record's label in place of a key."""
    return {"record": ["", cell[0][0]], "edits": cell} if isinstance(cell, list) else cell
