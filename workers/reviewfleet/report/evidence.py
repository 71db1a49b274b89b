"""A finding's evidence as lines of text."""

from typing import Any


def evidence_lines(finding: dict[str, Any]) -> list[str]:
    lines = []
    for each in finding.get("evidence", ()):
        path = None if each["text"].startswith(f"{each['path']} ") else each["path"]
        places = ", ".join(filter(None, (path, *each["records"])))
        lines.append(f"{each['text']} (see {places})" if places else each["text"])
    return lines
