import json

import pytest
from pydantic import ValidationError

from reviewfleet.findings.exclusions import KINDS, STATES, Exclusions
from reviewfleet.findings.finding import Finding, or_null

EVERYTHING = Exclusions(kinds=tuple(KINDS), states=tuple(STATES), fields=["idno", "contacts", "uri"])


def change(old, new, path="name", missing=False):
    return Finding(path, "Wrong.", current=old, suggestion=or_null(new), missing=missing)


def without(name):
    return Exclusions(**{key: [kept for kept in names if kept != name] for key, names in EVERYTHING})


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("capitalisation", change("world bank", "World Bank")),
        ("capitalisation", change("ken", "KEN", "country.code")),
        ("capitalisation", change(["rain"], ["Rain"])),
        ("whitespace", change("Rain ,snow\r\n\r\nand  hail ", "Rain, snow and hail")),
        ("whitespace", change("10\xa0km", "10 km")),
        ("style", change("Rain, snow & hail", "Rain, snow, and hail.")),
        ("style", change("Labour organisation", "Labor organization")),
        ("formatting", change("CÃ´te dâ€™Ivoire", "Côte d'Ivoire")),
        ("formatting", change("<p>Rain &amp; <b>snow</b></p>", "Rain & snow")),
        ("abbreviations", change("Share of GDP", "Share of gross domestic product (GDP)")),
        ("abbreviations", change("Food and Agriculture Organization data", "FAO data")),
        ("codes", change("KE", "KEN", "countries[0].code")),
        ("missing_fields", change(None, "mm", "unit", missing=True)),
        ("structure", change("2015", 2015)),
        ("structure", change("rain", ["rain"])),
        ("url_structure", change("See http://www.example.org//a/.", "See https://example.org/a.")),
        ("empty", change(None, "mm")),
        ("empty", change("", None)),
        ("empty_list", change([[]], [])),
        ("placeholder", change("TBD", "KEN", "code")),
        ("idno", change("AB.1", "AB.2", "series.IDNO")),
        ("contacts", change("Jon", "John", "study.contacts[0].name")),
    ],
)
def test_taking_one_name_out_lets_exactly_that_thing_through(name, finding):
    assert EVERYTHING.reason(finding).endswith(f": {name}")
    assert without(name).reason(finding) is None
    assert Exclusions().reason(finding) is None
    for other in {*KINDS, *STATES} - {name}:
        assert without(other).reason(finding)


def test_a_change_of_two_excluded_kinds_is_excluded_only_while_both_are():
    finding = change("world  bank", "World Bank")
    assert EVERYTHING.reason(finding) == "excluded kind: capitalisation; excluded kind: whitespace"
    assert without("whitespace").reason(finding) is None


@pytest.mark.parametrize(
    "finding",
    [
        change("wolrd  bank", "World Bank"),
        change("2015", "2016", "code"),
        change("USD", "EUR", "unit_code"),
        change("FAO", "ILO"),
        change("NA", "Namibia"),
        change("5 mW", "5 MW"),
        change("1.5", "15"),
        change("1,500", "1.500"),
        change("1, 500", "1,500"),
        change("-5", "5"),
        change("km2", "km3"),
        change("now here", "nowhere"),
        change("its", "it's"),
        change("a <b and c> d", "a  d"),
        change("Gross Domestc Product (GDP)", "Gross Domestic Product (GDP)"),
        change("GPD", "Gross Domestic Product"),
        change("https://exmaple.org", "https://example.org"),
        change(0, 5),
        change(False, True),
        change(1, True),
        change({"start": 2020, "end": 2010}, {"end": 2020, "start": 2010}),
        change("Secruity", "Security", "security"),
    ],
)
def test_a_real_error_is_never_excluded(finding):
    assert EVERYTHING.reason(finding) is None


def test_no_real_correction_is_excluded(corpus):
    for line in (corpus / "corrections.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert EVERYTHING.reason(change(case["wrong"], case["right"])) is None, case["id"]


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(ValidationError, match=r"did you mean 'capitalisation'.*whitespace"):
        Exclusions(kinds=["capitalization"])


def test_the_description_names_only_what_is_declared():
    assert not Exclusions()
    assert Exclusions().describe() == ""
    assert "capitalisation" in EVERYTHING.describe()
    assert "capitalisation" not in without("capitalisation").describe()
    assert "idno" not in without("idno").describe()
