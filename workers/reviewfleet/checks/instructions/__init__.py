"""The instructions check: text that is meant for a reviewing model. It runs with every manifest."""

from reviewfleet.checks.instructions import addresses_reviewer
from reviewfleet.checks.rule import Rule

RULES = (Rule("addresses_reviewer", addresses_reviewer.find),)
