"""A finding's evidence as lines of text."""

from typing import Any


def evidence_lines(finding: dict[str, Any]) -> list[str]:
    lines = []
    for each in finding.get("evidence", ()):
        places = ", ".join(filter(None, (each["path"], *each["records"])))
        lines.append(f"{each['text']} (see {places})" if places else each["text"])
    return lines
