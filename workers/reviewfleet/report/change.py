"""A finding's values for the terminal, with the changed words marked and long stretches left out."""

from rich.text import Text

from reviewfleet.findings.edits import edits
from reviewfleet.findings.finding import Finding
from reviewfleet.report.terminal import plain, printable

CONTEXT = 30
MAX_CHANGE = 300
MAX_EDITS = 20


def change_lines(finding: Finding) -> list[Text]:
    current = finding.current
    if finding.fix == "unknown":
        return [Text("= " + ("(no value)" if current in (None, "") else _clip(_as_text(current))))]
    old = _as_text(current)
    changes = finding.edits or edits(old, _as_text(finding.suggested))
    before, after, at = Text("- "), Text("+ "), 0
    for number, edit in enumerate(changes[:MAX_EDITS]):
        context = _context(old, at, edit.start, after_change=number > 0, before_change=True)
        before.append(context).append(_clip(edit.wrong), "bold red")
        after.append(context).append(_clip(edit.right), "bold green")
        at = edit.end
    if len(changes) > MAX_EDITS:
        return [before + "…", after + "…", Text(f"… and {len(changes) - MAX_EDITS:,} more", "dim")]
    rest = _context(old, at, len(old), after_change=True, before_change=False)
    return [before + rest, after + rest]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else plain(value).plain


def _context(text: str, start: int, end: int, *, after_change: bool, before_change: bool) -> str:
    if end - start <= CONTEXT * (after_change + before_change) + 10:
        return _clip(text[start:end])
    head = text[start : start + CONTEXT].rsplit(" ", 1)[0] if after_change else ""
    tail = text[end - CONTEXT : end].split(" ", 1)[-1] if before_change else ""
    return _clip(f"{head}…{tail}")


def _clip(text: str) -> str:
    return printable(text[:MAX_CHANGE].replace("\r\n", "⏎")).replace("\n", "⏎") + (
        "…" if len(text) > MAX_CHANGE else ""
    )
