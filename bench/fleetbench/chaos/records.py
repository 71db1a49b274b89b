"""Small records, each made from its number, and what a review of each should give."""

import random

from fleetbench import workload
from fleetbench.workload import RIGHT_UNIT, WRONG_UNIT

# The agents, by the order of their turns. A clean record needs only the first turn.
TURNS = {"primary": 0, "secondary": 0, "critic": 1, "categorizer": 2, "severity_scorer": 2}


def is_flawed(number):
    return number % 3 == 0


def record(number):
    pick = random.Random(number).choice
    subject, place = pick(workload.SUBJECTS), pick(workload.PLACES)
    source = f"{pick(workload.QUALITIES)} {pick(workload.THINGS)} that {pick(workload.ACTORS)}"
    return {
        "id": f"REC-{number}",  # The old release's team excludes `idno`, so the endpoint would not see that.
        "name": f"Annual {subject} in {place}, in millimetres",
        "unit": WRONG_UNIT if is_flawed(number) else RIGHT_UNIT,
        "definition": f"Mean {subject}, from {source} {pick(workload.VERBS)} {pick(workload.REASONS)}.",
    }


def old_numbers(count, *, twins):
    """The old release's batch. With `twins`, every tenth record is an earlier one again."""
    return [number - 3 if twins and number % 10 == 0 else number for number in range(1, count + 1)]


def old_parts(number):
    return 3 if number % 20 in (2, 7) else 1  # Those that end in 7 have twins.


def old_record(number):
    """Each note of a large record fills most of a part, and says which."""
    if (parts := old_parts(number)) == 1:
        return record(number)
    return record(number) | {f"note{part}": _note(number, part) for part in range(parts)}


def _note(number, part):
    gauges = range(1000 * (part + 1), 1000 * (part + 1) + 380)
    return " ".join(
        [f"This is note {part} of REC-{number}.", *(f"Gauge {n} was read at noon." for n in gauges)]
    )


def agents_for(number, part):
    return {agent for agent, turn in TURNS.items() if (is_flawed(number) and not part) or not turn}


def finding(number):
    """Its text and its severity differ from its neighbours', so that a mix-up shows."""
    return {
        "detected_issue": f"The unit of REC-{number} is a mass, but its name says millimetres.",
        "issue_category": "Inconsistency / Conflict",
        "issue_severity": 2 + number % 4,
        "current_metadata": {"unit": WRONG_UNIT},
        "suggested_metadata": {"unit": RIGHT_UNIT},
    }


def is_right(number, result):
    if not is_flawed(number):
        return result == []
    return isinstance(result, list) and len(result) == 1 and finding(number).items() <= result[0].items()
