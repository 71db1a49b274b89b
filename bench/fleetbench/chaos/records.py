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


def agents_for(number):
    return {agent for agent, turn in TURNS.items() if is_flawed(number) or not turn}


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
