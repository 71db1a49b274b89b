"""Model-free checks. Each is a folder of rules, one to a file. Word lists load on first use."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from reviewfleet.checks import schema_violation
from reviewfleet.checks.catalogue import (
    broken_markdown_link,
    empty_entry,
    field_disagreement,
    link_without_scheme,
    misnamed_record,
    misplaced_value,
    missing_value,
    odd_shape,
    rare_variant,
    shared_value,
    stray_key,
    unlisted_term,
    wrong_type,
)
from reviewfleet.checks.common import iso_codes as iso_codes
from reviewfleet.checks.completeness import gap, overdue, repeated_title, thin_description
from reviewfleet.checks.consistency import backwards_range, quantity_mismatch, repeated_key
from reviewfleet.checks.duplicates import duplicate_record, organisation_variant
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.checks.instructions import addresses_reviewer
from reviewfleet.checks.languages import translation_mismatch
from reviewfleet.checks.languages.sentences import is_spelt
from reviewfleet.checks.languages.speller import speller
from reviewfleet.checks.links import (
    dead_link,
    moved_link,
    wrong_columns,
    wrong_content,
    wrong_format,
    wrong_size,
)
from reviewfleet.checks.profiles import profile_advice, profile_violation
from reviewfleet.checks.rule import Context, Rule
from reviewfleet.checks.spelling import misspelt_word, mistyped_scheme, repeated_words
from reviewfleet.checks.validity import (
    broken_markup,
    garbled_text,
    impossible_box,
    malformed_date,
    malformed_url,
    placeholder,
    stray_space,
    unknown_code,
    wrong_check_digit,
    wrong_date,
)
from reviewfleet.checks.vocabulary import nonstandard_value
from reviewfleet.findings.finding import Finding
from reviewfleet.records.languages import LANGUAGES

# These are facts about a record. No agent judges them, and of a manifest's exclusions only `fields` applies.
FACTS = ("completeness", "validity", "duplicates", "vocabulary")
CHECKS = ("spelling", "consistency", *FACTS, "catalogue", "instructions")  # A manifest may list these.
OWN, SCHEMA = "own", "schema_violation"  # The house rules turn these two on.
LINKS = "links"  # `--links` turns this one on.
PROFILE = "profile"  # `--profile` turns this one on.
FILL = "fill"  # `--fill` turns this one on.
RULES: dict[str, Rule] = {}  # By name, in the order in which they run. `@rule` adds a user's.


def _register(check: str, module: ModuleType, **traits: bool) -> None:
    """A bundled rule is its file's `find`. The file's name is the rule's, and its docstring says what it finds."""
    name = module.__name__.rpartition(".")[2]
    RULES[name] = Rule(name, check, module.find, module.__doc__ or name, module.__name__, **traits)


_register("spelling", misspelt_word, reads_text=True)
_register("spelling", repeated_words, reads_text=True)
_register("spelling", mistyped_scheme, reads_text=True, may_change_links=True)
_register("consistency", quantity_mismatch)
_register("consistency", backwards_range)
_register("consistency", repeated_key)
_register("consistency", translation_mismatch)
_register("completeness", gap, gives_way=True)
_register("completeness", repeated_title)
_register("completeness", overdue)
_register("validity", garbled_text, reads_text=True)
_register("validity", placeholder)
_register("validity", broken_markup, reads_text=True, may_change_links=True)
_register("validity", stray_space, reads_text=True, may_change_links=True)
_register("validity", malformed_url, reads_text=True, may_change_links=True)
_register("validity", unknown_code, reads_text=True)
_register("validity", wrong_check_digit)
_register("validity", wrong_date)
_register("validity", malformed_date)
_register("validity", impossible_box)
_register("duplicates", duplicate_record)
_register("duplicates", organisation_variant)
_register("vocabulary", nonstandard_value, may_change_links=True)
_register("catalogue", rare_variant, gives_way=True)
_register("catalogue", link_without_scheme, may_change_links=True)
_register("catalogue", broken_markdown_link, may_change_links=True)
_register("catalogue", misplaced_value, may_change_links=True)
_register("catalogue", odd_shape, gives_way=True)
_register("catalogue", wrong_type, gives_way=True, may_change_links=True)
_register("catalogue", stray_key)
_register("catalogue", misnamed_record)
_register("catalogue", field_disagreement)
_register("catalogue", shared_value, gives_way=True)
_register("catalogue", missing_value, gives_way=True)
_register("catalogue", empty_entry, gives_way=True)
_register("catalogue", unlisted_term, gives_way=True)
_register("instructions", addresses_reviewer)
for _rule in (dead_link, moved_link, wrong_content, wrong_format, wrong_size, wrong_columns):
    _register(LINKS, _rule, may_change_links=True)
_register(FILL, thin_description, gives_way=True)
_register(SCHEMA, schema_violation, may_change_links=True)
_register(PROFILE, profile_violation, may_change_links=True)
_register(PROFILE, profile_advice, may_change_links=True)


def rules_of(*checks: str) -> list[Rule]:
    return [rule for check in dict.fromkeys(checks) for rule in RULES.values() if rule.check == check]


def own_rule_names() -> list[str]:
    return [rule.name for rule in rules_of(OWN)]


def run_checks(names: Sequence[str], record: dict[str, Any], context: Context | None = None) -> list[Finding]:
    context = context or Context()
    return [found for rule in rules_of(*names) for found in rule.find(record, context)]


def misspellings(text: str, words: frozenset[str] = frozenset()) -> list[tuple[str, str]]:
    """Each sure misspelling in `text` with its correction, once, in order of appearance."""
    found = run_checks(["spelling"], {"text": text}, Context(words=words))
    edits = sorted(edit for finding in found if finding.sure for edit in finding.edits)
    return list(dict.fromkeys((edit.wrong, edit.right) for edit in edits))


def warm_up(names: Sequence[str], languages: Sequence[str] = ()) -> None:
    """Load what the checks need. It blocks, so call it off the event loop."""
    if "spelling" in names:  # Few records need the ISO tables, so those load on first use.
        lexicon()
        for code in filter(is_spelt, languages):
            speller(LANGUAGES[code])
