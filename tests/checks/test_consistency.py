from typing import Any

import pytest

from reviewfleet.checks import run_checks


@pytest.mark.parametrize(
    ("record", "path", "suggested"),
    [
        ({"title": "Share of homes with a garden", "unit": "homes"}, "unit", "%"),
        ({"title": "Thefts per 1,000 people", "unit": "thefts"}, "unit", "thefts per 1,000 people"),
        ({"title": "Thefts per 1,000", "unit": "per 100,000"}, "unit", "per 1,000"),
        ({"title": "Registered marriages", "unit": "divorces"}, "unit", "marriages"),
        ({"name": "Sales (millions)", "unit": "billion euros"}, "unit", "million euros"),
        ({"name": "Rents (2015 = 100)", "unit": "2010 = 100"}, "unit", "2015 = 100"),
        ({"name": "Rents, constant prices", "unit": "current US$"}, "unit", "constant US$"),
        ({"name": "Rents (monthly)", "periodicity": "Annual"}, "periodicity", "Monthly"),
        ({"short_name": "rural_rents", "title": "Urban rents"}, "title", "Rural rents"),
        ({"title": "Rents in 2011", "display": {"name": "Rents in 2012"}}, "display.name", "Rents in 2011"),
        ({"notes": ["Held from 2019 to 2012."]}, "notes[0]", "Held from 2012 to 2019."),
        ({"dates": [{"start": "2020-05", "end": "2020-01-31"}]}, "dates[0].end", None),
    ],
)
def test_finds(record: dict[str, Any], path: str, suggested: str | None) -> None:
    assert [(each.path, each.suggested) for each in run_checks(["consistency"], record)] == [
        (path, suggested)
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"title": "Thefts per 1000", "unit": "thefts per thousand"},
        {"title": "Employment in small firms", "unit": "jobs"},
        {"title": "Number of cars", "unit": "vehicles"},
        {"title": "Countries with fewer than 70 deaths per 100,000 live births", "unit": "countries"},
        {"title": "Rents", "unit": "constant US$", "description": "Converted from current prices."},
        {"short_name": "real_estate_prices", "title": "Nominal house prices"},
        {"short_name": "wait_time_min", "title": "Maximum waiting time"},
        {"name": "Rainfall from daily data", "periodicity": "Annual"},
        {"notes": "Enrolment dropped from 2010 to 1950 pupils."},
        {"name": "Monthly earnings", "periodicity": "Annual"},
        {"short_name": "female_to_male", "title": "Women's relative pay"},
        {"notes": "Extended back from 1990 to 1950. See pages 2010-1999."},
        {"start": "2020-05", "end": 2020},
        {"": [[None, {}], 1.5], "unit": True, "title": [], "display": 3},
        {"title": "(" * 200_000, "description": "2020-" * 50_000, "unit": "per 1"},
    ],
)
def test_leaves_alone(record: dict[str, Any]) -> None:
    assert run_checks(["consistency"], record) == []
