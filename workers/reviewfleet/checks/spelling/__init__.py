"""The spelling check: its rules' edits to a field, joined into one finding."""

from typing import Any

from reviewfleet.checks.common.fields import last_keys
from reviewfleet.checks.common.prose import without_markup
from reviewfleet.checks.common.replacement import Replacement
from reviewfleet.checks.rule import Context, Rule
from reviewfleet.checks.spelling import mistyped_scheme, repeated_words
from reviewfleet.checks.spelling.misspelt_word import MisspeltWords
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps, leaves

# One wrong edit spoils a suggestion, so an edit short of _FIRM is dropped beside one that reaches _SURE.
_FIRM, _SURE = 0.8, 1.6
_MAX_NAMED = 10
_MAX_QUOTED = 80
_TITLE_KEYS = frozenset(["name", "title", "titl"])


def check(record: dict[str, Any], context: Context) -> list[Finding]:
    """One finding for each field with misspellings, with all of them fixed."""
    fields = [(steps, value) for steps, value in leaves(record) if isinstance(value, str)]
    reader = MisspeltWords([text for _, text in fields], context.words)
    return [_finding(steps, text, typos) for steps, text in fields if (typos := _edits(reader, text, steps))]


def misspellings(text: str, words: frozenset[str] = frozenset()) -> list[tuple[str, str]]:
    """Each misspelt word of `text` with its correction, once, in order of appearance."""
    typos = _edits(MisspeltWords([text], words), text, ())
    return list(dict.fromkeys((typo.written, typo.meant) for typo in typos))


def _edits(words: MisspeltWords, text: str, steps: Steps) -> list[Replacement]:
    """The edits for one field, in order and without overlaps."""
    prose = without_markup(text)
    found = [*mistyped_scheme.find(text), *words.find(text, prose, steps)]
    if " " in prose:
        found += repeated_words.find(prose)
    if any(edit.margin >= _SURE for edit in found):
        found = [edit for edit in found if edit.margin >= _FIRM]
    edits, done = [], 0
    for edit in sorted(found, key=lambda edit: (edit.start, -len(edit.written))):
        if edit.start >= done and text.startswith(edit.written, edit.start):
            edits.append(edit)
            done = edit.start + len(edit.written)
    return edits


def _quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= _MAX_QUOTED else f"'{text[:_MAX_QUOTED]}…'"


def _finding(steps: Steps, text: str, typos: list[Replacement]) -> Finding:
    pieces, done = [], 0
    for typo in typos:
        pieces += [text[done : typo.start], typo.meant]
        done = typo.start + len(typo.written)
    faults = list(dict.fromkeys(f"{_quoted(t.written)} {t.fault} {_quoted(t.meant)}." for t in typos))
    issue = " ".join(faults[:_MAX_NAMED])
    if len(faults) > _MAX_NAMED:
        issue += f" The suggestion fixes {len(faults) - _MAX_NAMED} more."
    return Finding(
        issue=issue,
        steps=steps,
        current=text,
        suggested="".join(pieces) + text[done:],
        category="Typo / Language",
        severity=3 if _TITLE_KEYS.intersection(last_keys(steps)[1]) else 2,
    )


RULES = (Rule("spelling", check),)
