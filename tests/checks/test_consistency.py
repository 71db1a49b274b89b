import pytest

from reviewfleet.catalogue.index import build_index
from reviewfleet.checks import run_checks
from reviewfleet.checks.rule import Context
from reviewfleet.records.record import as_record


def found(record, catalogue=()):
    context = Context(build_index(map(as_record, catalogue)))
    return [
        (each.path, each.suggested, each.fix, each.confidence)
        for each in run_checks(["consistency"], record, context)
    ]


@pytest.mark.parametrize(
    ("record", "path", "suggested"),
    [
        ({"title": "Thefts per 1,000", "unit": "per 100,000"}, "unit", "per 1,000"),
        ({"naam": "Sales (millions)", "eenheid": "billion euros"}, "eenheid", "million euros"),
        ({"name": "Rents (2015 = 100)", "unit": "2010 = 100"}, "unit", "2015 = 100"),
        (
            {"name": "Rents (2015 = 100)", "unit": "2010 = 100", "axis": "Index, 2010=100"},
            "name",
            "Rents (2010 = 100)",
        ),
        ({"name": "Rents, constant prices", "unit": "current EUR"}, "unit", "constant EUR"),
        ({"name": "Orchards (hectares)", "unit": "acres"}, "unit", "hectares"),
        ({"name": "Rents (monthly)", "cycle": "Annual"}, "cycle", "Monthly"),
        ({"notes": ["Held from 2019 to 2012."]}, "notes[0]", "Held from 2012 to 2019."),
    ],
)
def test_a_conflicts_fix_is_a_guess(record, path, suggested):
    assert found(record) == [(path, suggested, "guess", "sure")]


def test_an_end_before_its_start_shows_both_and_erases_neither():
    (finding,) = run_checks(["consistency"], {"dates": [{"start": "2020-05", "end": "2020-01-31"}]})
    assert (finding.path, finding.suggested, finding.evidence[0].path) == (
        "dates[0].end",
        "2020-01-31",
        "dates[0].start",
    )


def test_the_catalogue_says_which_fields_should_agree():
    def rents(name, text, remark):
        return {
            "name": f"Rents ({name} = 100)",
            "text": f"It follows new leases. The base is {text} = 100.",
            "remark": f"It replaces a series. That had {remark} = 100.",
        }

    catalogue = [rents(year, year, 1990) for year in range(2000, 2020)]
    assert found(rents(2015, 2010, 1990), catalogue) == [("name", "Rents (2010 = 100)", "guess", "sure")]
    assert found(rents(2015, 2015, 1990), catalogue) == []
    assert [each[-1] for each in found(rents(2015, 2010, 2015))] == ["possible"]


def test_plain_years_are_compared_where_they_usually_agree():
    catalogue = [
        {"name": f"Rents {year}", "text": f"Paid in {year}. By town.", "made": "2021"}
        for year in range(1990, 2020)
    ]
    assert found(catalogue[0] | {"name": "Rents 1991"}, catalogue) == [
        ("name", "Rents 1991", "unknown", "possible")
    ]
    assert found(catalogue[0] | {"name": "Rents 1991"}) == []


@pytest.mark.parametrize(
    "record",
    [
        {"title": "Thefts per 1000", "unit": "thefts per thousand"},
        {"title": "Swimmers aged 05-09", "label": "Swimmers, ages 5 to 9"},
        {"title": "Rents, constant prices", "label": "In constant prices, from current prices"},
        {"unit_1": "per 1,000", "unit_2": "per 100,000"},
        {"columns": [{"unit": "per 1,000"}, {"unit": "per 100,000"}]},
        {"name": "Rainfall from daily data", "cycle": "Annual"},
        {"name": "Monthly earnings", "cycle": "Annual"},
        {"notes": "Enrolment dropped from 2010 to 1950 pupils."},
        {"notes": "Extended back from 1990 to 1950. See pages 2010-1999."},
        {"start": "2020-05", "end": 2020},
        {"": [[None, {}], 1.5], "unit": True, "title": [], "display": 3},
        {"title": "(" * 200_000, "description": "2020-" * 50_000, "unit": "per 1"},
    ],
)
def test_leaves_alone(record):
    assert found(record) == []
