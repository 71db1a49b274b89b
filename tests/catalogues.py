"""Small catalogues, checked in this process as `check` does it."""

import asyncio

from reviewfleet.agents.assets import CHECKS_MANIFEST, Assets
from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import build_index
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.config import PART_SIZE
from reviewfleet.pipeline.parts import check_here
from reviewfleet.records.record import Record, as_record

SUBJECTS = ["Rainfall", "Ferry crossings", "Library loans", "Street trees", "School meals", "Bathing water"]


def dataset(number, **changes):
    """A sound record of no known standard. A change to `...` leaves its key out."""
    subject = f"{SUBJECTS[number % len(SUBJECTS)]} in district {number}"
    record = {
        "id": f"set-{number}",
        "title": subject,
        "description": f"{subject}, as counted by the town at the end of each year.",
        "licence": "CC-BY-4.0",
        "publisher": "Harbour Authority",
        "keywords": ["town", "counts"],
        "files": [{"url": f"https://data.example.org/{number}.csv", "format": "CSV"}],
    }
    return {key: value for key, value in (record | changes).items() if value is not ...}


def checked(records, *, possible=False, **house):
    """The findings of each record."""
    records = [each if isinstance(each, Record) else as_record(each) for each in records]
    spec = Spec(manifest=Assets().load(CHECKS_MANIFEST), house_rules=HouseRules(**house))
    index = build_index(records, spec.concepts)

    async def run():
        return [await check_here(each.data, spec, index, PART_SIZE, {}) for each in records]

    return [[each for each in found if possible or each.sure] for found in asyncio.run(run())]


def among(*odd, size=8, usual=None, **options):
    """The findings of the `odd` records, among sound ones that have none."""
    found = checked([*odd, *(dataset(100 + n, **usual or {}) for n in range(size))], **options)
    assert not any(found[len(odd) :])
    return found[0] if len(odd) == 1 else found[: len(odd)]


def brief(findings):
    return [(each.rule, each.path) for each in findings]
