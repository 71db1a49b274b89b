"""Rules that compare a record with the rest of its catalogue."""

from reviewfleet.checks.rule import Rule

RULES: tuple[Rule, ...] = ()
