"""Running a spec's checks on one record."""

from dataclasses import replace
from typing import Any, Literal

from reviewfleet.catalogue.index import Index
from reviewfleet.checks.house_rules import SCHEMA_RULE, HouseRules
from reviewfleet.checks.rule import Context
from reviewfleet.review.candidates import CHECKS_AUTHOR, Candidate
from reviewfleet.review.spec import Spec

# A large record's parts are checked for their text. The rest is done on the whole, when they are merged.
Extent = Literal["record", "part", "merge"]
_OF_TEXT = ("spelling", "validity")


def check_record(record: dict[str, Any], spec: Spec, index: Index, extent: Extent) -> list[Candidate]:
    house, context = spec.house_rules or HouseRules(), Context(index, spec.known_words)
    found = [
        (check, replace(finding, rule=rule.name))
        for check, rule in house.choose(spec.manifest.checks)
        if extent == "record" or (check in _OF_TEXT) == (extent == "part")
        for finding in rule.find(record, context)
    ]
    if house.json_schema and extent != "part":
        from reviewfleet.checks import schema_violation  # Slow to load, and few batches have a schema.

        found += [
            (SCHEMA_RULE, replace(each, rule=SCHEMA_RULE))
            for each in schema_violation.find(record, house.json_schema)
        ]
    listed = {check for check in spec.manifest.checks if check != "catalogue"}
    return [
        Candidate(finding, CHECKS_AUTHOR, is_wanted=check not in listed)
        for check, finding in found
        if house.allows(check, finding)
    ]
