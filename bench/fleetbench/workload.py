"""Generated records, and the two errors that a record may hold."""

import itertools
import random
from functools import cache


def _words(text):
    return [word.strip() for word in text.split(",")]


SUBJECTS = _words("""rainfall, snowfall, evaporation, river depth, soil erosion, groundwater recharge, runoff,
    irrigation depth, sea level change, glacier retreat, reservoir level, coastal subsidence""")
ACTORS = _words("""field officers, regional analysts, trained volunteers, district engineers, survey teams,
    ministry staff, independent auditors, laboratory technicians, local councils, university researchers,
    station keepers, programme managers, farming cooperatives, national statisticians, visiting inspectors""")
VERBS = _words("""collect, compare, verify, publish, archive, summarise, adjust, examine, combine, estimate,
    classify, revise, weight, document, transmit, reconcile, inspect, aggregate, validate, interpret""")
QUALITIES = _words("""provisional, seasonal, historical, missing, unusual, automatic, manual, monthly, daily,
    independent, comparable, incomplete, corrected, representative, preliminary, detailed, official, remote,
    consistent, supplementary, original, extreme, cumulative, uncertain, recent""")
THINGS = _words("""readings, observations, estimates, samples, averages, questionnaires, measurements, totals,
    forecasts, registers, boundaries, photographs, tables, calibrations, interviews, thresholds, anomalies,
    projections, inventories, logbooks, definitions, benchmarks, statements, classifications, trends""")
PLACES = _words("""mountain villages, coastal districts, river basins, urban neighbourhoods, northern plains,
    protected forests, island communities, border provinces, fertile valleys, dry plateaus, wetland reserves,
    industrial corridors, grazing lands, southern highlands, market towns, fishing harbours""")
REASONS = _words("""before each annual release, whenever an instrument is replaced, after severe storms,
    so that neighbouring regions can be compared, unless access is restricted, to reduce sampling error,
    although coverage varies between years, when funding allows, because older equipment tends to drift,
    according to an agreed protocol, while the harvest is under way, to support emergency planning,
    until a permanent station is built, where roads remain passable, following consultation with residents""")
PROSE = {"methodology": 4, "limitations": 4, "relevance": 3, "source_notes": 3}  # Sentences in each field.

WRONG_UNIT, RIGHT_UNIT = "kilograms", "millimetres"
WRONG_WORDS, RIGHT_WORDS = "over the hole year", "over the whole year"  # No spelling check sees this.
_numbers = itertools.count(1)


@cache
def _sentences():
    pick = random.Random(0).choice
    forms = (
        "{0} {1} {2} {3} from {4} {5}.",
        "in {4}, {0} {1} the {2} {3} {5}.",
        "{2} {3} come from {4}, and {0} {1} them {5}.",
    )
    parts = (ACTORS, VERBS, QUALITIES, THINGS, PLACES, REASONS)
    return [pick(forms).format(*map(pick, parts)).capitalize() for _ in range(20_000)]


def record(number, clean=False):
    chance = random.Random(number)
    subject, place = chance.choice(SUBJECTS), chance.choice(PLACES)
    sentences = iter(chance.sample(_sentences(), sum(PROSE.values()) + 2))
    opening = f"Mean {subject}, measured {RIGHT_WORDS if clean else WRONG_WORDS}."
    return {
        "idno": f"REC-{number}",
        "name": f"Annual {subject} in {place}, in millimetres",
        "unit": RIGHT_UNIT if clean else WRONG_UNIT,
        "periodicity": "Annual",
        "time_period": {"start": chance.randint(1960, 1999), "end": chance.randint(2005, 2023)},
        "definition": " ".join([opening, *itertools.islice(sentences, 2)]),
        **{field: " ".join(itertools.islice(sentences, count)) for field, count in PROSE.items()},
    }


def records(count, clean=False):
    """Records that this process has not made before, since an unchanged one is answered from the store."""
    return [record(next(_numbers), clean) for _ in range(count)]


def findings(flawed):
    """What a review of a flawed record should give. The first names its record, so a mix-up shows."""
    definition = flawed["definition"]
    return [
        {
            "detected_issue": f"The unit of {flawed['idno']} is a mass, but its name says millimetres.",
            "issue_category": "Inconsistency / Conflict",
            "issue_severity": 5,
            "current_metadata": {"unit": WRONG_UNIT},
            "suggested_metadata": {"unit": RIGHT_UNIT},
        },
        {
            "detected_issue": "The definition has 'hole' where 'whole' is meant.",
            "issue_category": "Typo / Language",
            "issue_severity": 2,
            "current_metadata": {"definition": definition},
            "suggested_metadata": {"definition": definition.replace(WRONG_WORDS, RIGHT_WORDS)},
        },
    ]


def is_right(reviewed, result):
    expected = findings(reviewed) if reviewed["unit"] == WRONG_UNIT else []
    return (
        isinstance(result, list)
        and len(result) == len(expected)
        and all(wanted.items() <= found.items() for wanted, found in zip(expected, result, strict=True))
    )
