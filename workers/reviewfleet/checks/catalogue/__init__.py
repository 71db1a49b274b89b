"""The catalogue check: rules that compare a record with the rest of its catalogue."""

from reviewfleet.checks.catalogue import (
    broken_markdown_link,
    field_disagreement,
    link_without_scheme,
    misplaced_value,
    missing_value,
    odd_shape,
    rare_variant,
    shared_value,
)
from reviewfleet.checks.rule import Rule

RULES = (
    Rule("rare_variant", rare_variant.find),
    Rule("link_without_scheme", link_without_scheme.find, may_change_links=True),
    Rule("broken_markdown_link", broken_markdown_link.find, may_change_links=True),
    Rule("misplaced_value", misplaced_value.find, may_change_links=True),
    Rule("odd_shape", odd_shape.find),
    Rule("field_disagreement", field_disagreement.find),
    Rule("shared_value", shared_value.find),
    Rule("missing_value", missing_value.find),
)
