"""The consistency check: fields of one record that contradict each other."""

from reviewfleet.checks.consistency import backwards_range, quantity_mismatch, repeated_key
from reviewfleet.checks.rule import Rule

RULES = (
    Rule("quantity_mismatch", quantity_mismatch.find),
    Rule("backwards_range", backwards_range.find),
    Rule("repeated_key", repeated_key.find),
)
