"""The spelling check."""

from reviewfleet.checks.rule import Context, Rule
from reviewfleet.checks.spelling import misspelt_word, mistyped_scheme, repeated_words

RULES = (
    Rule("misspelt_word", misspelt_word.find),
    Rule("repeated_words", repeated_words.find),
    Rule("mistyped_scheme", mistyped_scheme.find, may_change_links=True),
)


def misspellings(text: str, words: frozenset[str] = frozenset()) -> list[tuple[str, str]]:
    """Each sure misspelling in `text` with its correction, once, in order of appearance."""
    found = [finding for rule in RULES for finding in rule.find({"text": text}, Context(words=words))]
    edits = sorted(edit for finding in found if finding.sure for edit in finding.edits)
    return list(dict.fromkeys((edit.wrong, edit.right) for edit in edits))
