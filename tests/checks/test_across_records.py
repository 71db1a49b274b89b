"""Each rule of the catalogue check, on one odd record among 240 usual ones."""

import random

import pytest

from reviewfleet.catalogue.index import Index, build_index
from reviewfleet.checks import run_checks
from reviewfleet.checks.rule import Context
from reviewfleet.records.record import as_record

OWNERS = [
    "Harbour Survey Office (HSO)",
    "Board of Inland Waters",
    "Coastal Weather Organization",
    "City Parks Trust",
]
ABSENT = object()


def usual(number):
    zone = ["north-1", "south-2"][number % 2]
    return {
        "id": f"G.{number // 10}.{number % 10}",
        "name": f"Gauge {number} level",
        "text": f"Gauge {number} level is read at dawn.",
        "page": f"https://example.org/gauges/g-{number // 10:02}-{number % 10:02}.html",
        "cycle": ["Twice weekly", "Monthly", "Class I", "Class II"][number % 4],
        "grade": f"Class {'I' * (1 + number % 3)}",
        "owner_1": OWNERS[number % 4],
        "theme": ["Rivers", "Lakes"][number % 2],
        "tags": ["flooding", ["male", "imports"][number % 2]],
        "ref": f"DS-{number:04}",
        "unit": "MW",
        "version": f"1.{number % 9}",
        "licence": ["open-1", "closed"][number % 5 == 1],
        "terms": ["Free to use", "Ask first"][number % 5 == 1],
        "issued": f"2020-01-{number % 28 + 1:02}",
        "files": [{"zone": zone, "ref": f"ref:disk:{zone}::f{number}", "urn": f"urn:g:f::{number}x"}],
    }


def found(others=(), **changes):
    record = {key: value for key, value in (usual(245) | changes).items() if value is not ABSENT}
    records = [*map(usual, range(240)), *others, record]
    index = Index.model_validate_json(build_index(map(as_record, records)).model_dump_json())
    return run_checks(["catalogue"], record, Context(index))


def file(**changes):
    return [usual(245)["files"][0] | changes]


@pytest.mark.parametrize(
    ("changes", "rule", "path", "suggested", "fix"),
    [
        ({"cycle": "twice weekly.\n"}, "rare_variant", "cycle", "Twice weekly\n", "exact"),
        ({"cycle": "Month"}, "rare_variant", "cycle", "Monthly", "guess"),
        ({"grade": "III"}, "rare_variant", "grade", "Class III", "guess"),
        ({"tags": ["male", "floodng"]}, "rare_variant", "tags[1]", "flooding", "exact"),
        (
            {"page": "data.example.gov.uk"},
            "link_without_scheme",
            "page",
            "https://data.example.gov.uk",
            "exact",
        ),
        ({"issued": "2020-13-45"}, "odd_shape", "issued", None, "unknown"),
        ({"issued": "03/04/2020"}, "odd_shape", "issued", None, "unknown"),
        ({"ref": "DS-245"}, "odd_shape", "ref", None, "unknown"),
        ({"owner_1": "Us, Board of Inlnd Waters"}, "rare_variant", "owner_1", f"Us, {OWNERS[1]}", "exact"),
        (
            {"page": "example.org/g-24-05"},
            "link_without_scheme",
            "page",
            "https://example.org/g-24-05",
            "exact",
        ),
        (
            {"text": "See [it] (https://a.org)."},
            "broken_markdown_link",
            "text",
            "See [it](https://a.org).",
            "exact",
        ),
        (
            {"text": "See (it)[https://a.org]."},
            "broken_markdown_link",
            "text",
            "See [it](https://a.org).",
            "exact",
        ),
        (
            {"text": "See [it](www.a.org)."},
            "broken_markdown_link",
            "text",
            "See [it](https://www.a.org).",
            "exact",
        ),
        (
            {"text": "See [it](https://a.org"},
            "broken_markdown_link",
            "text",
            "See [it](https://a.org)",
            "exact",
        ),
        ({"issued": "When the gauge is mended"}, "odd_shape", "issued", None, "unknown"),
        ({"theme": 2}, "odd_shape", "theme", None, "unknown"),
        ({"files": file(urn="urn:g:f::-245x")}, "odd_shape", "files[0].urn", None, "unknown"),
        ({"page": "https://example.org/gauges/g-24-06.html"}, "field_disagreement", "page", None, "unknown"),
        ({"files": file(zone="north-1")}, "field_disagreement", "files[0].ref", None, "unknown"),
        (
            {"text": "Gauge 7 level is read at dawn.", "name": "Gauge 245 depth"},
            "shared_value",
            "text",
            None,
            "unknown",
        ),
    ],
)
def test_finds(changes, rule, path, suggested, fix):
    (finding,) = (each for each in found(**changes) if each.rule == rule)
    assert (finding.path, finding.fix, finding.confidence) == (path, fix, "sure")
    assert finding.suggested == (suggested or finding.current)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"unit": "mW", "version": "1.2.1", "text": "Write `[it] (https://a.org)`."},
        {"tags": ["female", "exports", "import duty"]},
        {"grade": "Class IV", "cycle": "Not applicable", "issued": "TBC"},
        {"owner_1": "Harbour Survey Office (Wales)", "owner_2": "Board of Island Waters"},
        {"text": "As shown [3] (https://a.org), and in [the guide](https://a.org/b_(c))."},
        {"page": "[Its page](https://example.org/gauges/g-24-05.html)"},
        dict.fromkeys(usual(1), ABSENT) | {"name": "About these files", "body": "A page, not a gauge."},
        {"text": "[a" * 100_000, "theme": ["Rivers"], "tags": [["flooding"]]},
    ],
)
def test_leaves_alone(changes):
    assert [each for each in found(**changes) if each.confidence == "sure"] == []


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"owner_2": "Harbour Survey Office"}, "rare_variant"),  # An acronym is optional.
        ({"cycle": "Twice-weekly"}, "rare_variant"),
        ({"tags": ["floodings"]}, "rare_variant"),
        ({"licence": "open-1", "terms": "Ask first"}, "field_disagreement"),  # They may agree by accident.
    ],
)
def test_what_may_be_as_right_as_the_usual_value_is_only_possible(changes, rule):
    assert [each.confidence for each in found(**changes) if each.rule == rule] == ["possible"]


def test_evidence_is_in_counts_and_names_the_other_record():
    (variant,) = found(cycle="monthly")
    assert [each.text for each in variant.evidence] == [
        "60 records say 'Monthly'.",
        "1 record says 'monthly'.",
    ]
    shared = next(each for each in found(name="Gauge 7 level") if each.rule == "shared_value")
    assert (shared.path, shared.evidence[0].records) == ("name", ("G.0.7",))


def test_a_page_that_many_share_is_found_but_may_be_meant():
    others = [usual(number) | {"page": usual(245)["page"]} for number in range(250, 256)]
    assert [each.confidence for each in found(others) if each.rule == "shared_value"] == ["possible"]


def test_a_close_vote_on_capitals_is_only_possible():
    others = [usual(number) | {"theme": "rivers"} for number in range(250, 350, 2)]
    assert [each.confidence for each in found(others, theme="rivers") if each.rule == "rare_variant"] == [
        "possible"
    ]


def test_shifted_columns_are_found_at_both_ends():
    findings = found(theme=OWNERS[1], owner_1=ABSENT, cycle="Monthly") + found(
        theme="Twice weekly", cycle="Tides"
    )
    assert [(each.path, each.suggested, each.fix) for each in findings if each.rule == "misplaced_value"] == [
        ("theme", OWNERS[1], "unknown"),
        ("theme", "Twice weekly", "unknown"),
        ("cycle", "Twice weekly", "guess"),
    ]


def test_entries_of_another_sort_need_not_fill_a_field():
    def mirrored(number):
        return usual(number) | {"files": [{"zone": "north-1", "urn": f"urn:g:f::{number}x", "host": "a"}]}

    assert found([mirrored(241), mirrored(242)], files=mirrored(245)["files"]) == []


def test_no_catalogue_breaks_a_rule_or_makes_it_erase_a_value():
    chance = random.Random(3)
    texts = [
        "",
        " ",
        "a",
        "A",
        "a b",
        "A-b",
        "7",
        "www.a.org",
        "https://a.org",
        "2020-01-01",
        "(",
        "é",
        "per 1,000",
    ]

    def value(depth=0):
        if depth > 1 or chance.random() < 0.8:
            return chance.choice(
                [*texts[: chance.randint(1, len(texts))], None, 3, True][:: chance.choice([1, 1, 5])]
            )
        return chance.choice([[value(depth + 1)], {key: value(depth + 1) for key in ("a", "a_1", "")}])

    for _ in range(15):
        records = [{key: value() for key in ("a", "b_2", "c.d", "7", "")} | {"e": "x"} for _ in range(80)]
        context = Context(build_index(map(as_record, records)))
        for finding in (
            each for record in records for each in run_checks(["catalogue", "consistency"], record, context)
        ):
            assert finding.suggested == finding.current or finding.suggested.strip()


def test_a_regional_spelling_is_only_possibly_the_wrong_one():
    (finding,) = found(owner_1="Coastal Weather Organisation")
    assert (finding.suggested, finding.confidence) == (OWNERS[2], "possible")


@pytest.mark.parametrize("empty", [ABSENT, " "])
def test_an_empty_field_is_only_possibly_an_error(empty):
    assert [(each.rule, each.path, each.sure) for each in found(cycle=empty)] == [
        ("missing_value", "cycle", False)
    ]
