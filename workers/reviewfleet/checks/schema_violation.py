"""Finds a value that the curator's own JSON Schema forbids, or a field that it requires.

Example: "Anual" where the schema allows only "Annual" and "Monthly".
"""

import json
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from reviewfleet.checks.rule import Context
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import Finding

if TYPE_CHECKING:
    from reviewfleet.checks.json_schema.validator import Validator


def find(record: dict[str, Any], context: Context) -> list[Finding]:
    # It is slow to load, and few batches have a schema.
    from reviewfleet.checks.json_schema.validator import MAX_BREACHES, has_only_text

    validator = _validator(json.dumps(context.schema or {}, default=str))
    found = validator.breaches(record)
    if context.may_be_untyped and has_only_text(record):
        found = validator.untyped(record, found)
    if len(findings := validator.findings(found, record)) > MAX_BREACHES:
        raise ReviewError(
            f"the record breaks the schema in over {MAX_BREACHES:,} places; is it the right schema?"
        )
    return findings


@lru_cache(maxsize=8)
def _validator(schema: str) -> "Validator":
    from reviewfleet.checks.json_schema.validator import Validator

    return Validator(json.loads(schema), "The schema")
