"""The consistency check: fields of one record that contradict each other."""

from reviewfleet.checks.consistency import backwards_range, quantity_mismatch
from reviewfleet.checks.rule import Rule

RULES = (Rule("quantity_mismatch", quantity_mismatch.find), Rule("backwards_range", backwards_range.find))
