from datetime import date, timedelta

import pytest

from catalogues import among, brief, checked, dataset
from reviewfleet.findings.causes import causes_of
from reviewfleet.records.record import Record, Source


def ago(days):
    return str(date.today() - timedelta(days))


@pytest.mark.parametrize("nothing", [..., None, "", " ", "No licence", "not specified", "N/A", {"name": ""}])
def test_a_gap_stands_at_its_key_however_it_is_written(nothing):
    (found,) = among(dataset(1, licence=nothing))
    assert (found.rule, found.path, found.issue, found.fix) == (
        "gap",
        "licence",
        "The record has no licence.",
        "unknown",
    )


def test_the_commonest_gap_is_still_reported_and_is_one_cause_above_a_lesser_one():
    records = [dataset(n, licence=["", "unknown", ...][n % 3]) for n in range(17)]
    records += [dataset(17, keywords=[]), dataset(18), dataset(19)]
    causes = causes_of((at, each) for at, found in enumerate(checked(records)) for each in found)
    assert [(each.title, len(each.records)) for each in causes] == [
        ("The record has no licence.", 17),
        ("The record has no keywords.", 1),
    ]


def test_a_concept_that_is_not_known_or_is_an_extra_is_no_gap():
    records = [
        dataset(n, licence=..., frequency="annual" if n < 5 else None, keywords=["town"] * (n < 3))
        for n in range(9)
    ]
    assert not any(checked(records, possible=True))


def test_none_answers_a_question_of_frequency_and_unknown_does_not():
    none, unknown = among(
        dataset(1, frequency="None"), dataset(2, frequency="unknown"), usual={"frequency": "irregular"}
    )
    assert (brief(none), brief(unknown)) == ([], [("gap", "frequency")])


def test_a_lone_record_has_the_gaps_that_it_admits_and_those_of_its_standard():
    assert brief(checked([dataset(1, licence="", publisher=...)])[0]) == [("gap", "licence")]
    assert brief(checked([{"@type": "dcat:Dataset", "title": "Tides"}])[0]) == [("gap", "description")]


def test_distributions_have_gaps_too():
    found = among(
        dataset(1, files=[]),
        dataset(2, files=[{"format": "CSV"}, {"url": "https://example.org/a", "format": ""}]),
    )
    assert list(map(brief, found)) == [
        [("gap", "files")],
        [("gap", "files[0].url"), ("gap", "files[1].format")],
    ]


def test_a_gap_is_spelt_as_the_siblings_spell_it_and_is_reported_once():
    def record(n, *distributions):
        return {
            "@type": "dcat:Dataset",
            "dct:title": f"Tides {n}",
            "dct:description": "Heights",
            "dcat:distribution": [*distributions],
        }

    link = {"dcat:accessURL": "https://example.org/tides"}
    found = checked(
        [record(0, link), record(1), *(record(n, link | {"dct:license": "CC0-1.0"}) for n in range(2, 30))]
    )
    assert list(map(brief, found[:3])) == [
        [("gap", "dcat:distribution[0].dct:license")],
        [("gap", "dcat:distribution")],
        [],
    ]


def test_the_curators_concepts_decide_what_is_a_gap():
    odd, usual = dataset(1, licence="", terms=""), {"terms": "Free to use"}
    assert brief(among(odd, usual=usual, concepts={"license": "terms"})) == [("gap", "terms")]


def test_an_unfilled_template_is_a_placeholder_and_not_a_gap_too():
    found = among(
        dataset(1, description="<p>{{description}}</p>"),
        dataset(2, description="Counts for {{town}}, by year."),
    )
    assert list(map(brief, found)) == [[("placeholder", "description")]] * 2


def test_a_description_must_say_more_than_the_title():
    same, more = among(
        dataset(1, title="Bus stops", description="<p>Bus Stops.</p>"),
        dataset(2, title="Trams", description="Trams by line"),
    )
    assert (brief(same), more) == ([("repeated_title", "description")], [])


def test_a_field_is_missed_only_among_records_of_the_sort_that_fills_it():
    records = [dataset(n, kind="map", scale=f"1:{n}000") for n in range(1, 40)]
    records += [dataset(n, kind="table") for n in range(40, 70)]
    found = checked([dataset(0, kind="map"), *records], possible=True)
    assert brief(found[0]) == [("missing_value", "scale")]
    assert "39 of 40 records whose kind is 'map'" in found[0][0].evidence[0].text
    assert not any(found[1:])


@pytest.mark.parametrize(
    ("frequency", "days", "is_overdue"),
    [
        ("monthly", 70, True),
        ("monthly", 50, False),
        ("R/P1Y", 800, True),
        ("R/P1Y", 500, False),
        ("jährlich", 800, True),
        ("irregular", 9000, False),
        ("biannual", 9000, False),
    ],
)
def test_a_record_is_overdue_once_it_has_missed_a_whole_update(frequency, days, is_overdue):
    (found,) = checked([dataset(1, frequency=frequency, modified=ago(days))])
    assert brief(found) == [("overdue", "modified")] * is_overdue


def test_a_newer_file_keeps_a_record_up_to_date_and_an_old_copy_is_not_surely_overdue():
    fresh = dataset(
        1,
        frequency="monthly",
        modified=ago(900),
        files=[{"url": "https://example.org/a", "last_modified": ago(3)}],
    )
    assert checked([fresh]) == [[]]
    copy = checked(
        [dataset(n, frequency="monthly", modified=ago(900 + n * 5)) for n in range(20)], possible=True
    )
    assert [found[0].sure for found in copy] == [False] * 13 + [True] * 7


def test_keys_and_types_that_programs_trip_on_are_found():
    usual = {"notices": {"shown": True}, "category": "Transport", "rows": 12}
    odd = [
        dataset(1, **usual | {"category": ..., "categroy": "Transport"}),
        dataset(2, **usual | {"rows": ..., "notices": {"shown": True, "rows": 12}}),
        dataset(3, **usual | {"keywords": "town", "notices": {"shown": "false"}}),
    ]
    misspelt, misplaced, mistyped = among(*odd, usual=usual, size=60)
    assert ("stray_key", "categroy") in brief(misspelt)
    assert ("stray_key", "notices.rows") in brief(misplaced)
    assert [(each.rule, each.suggested, each.fix) for each in mistyped] == [
        ("wrong_type", ["town"], "guess"),
        ("wrong_type", False, "exact"),
    ]


def test_an_identifier_must_be_its_files_name_only_where_the_others_are():
    def files(name):
        return [Record(dataset(n), f"set-{n}", Source(f"{name(n)}.json")) for n in range(12)]

    assert list(map(brief, checked(files(lambda n: f"set-{n or 'old'}"))))[:2] == [
        [("misnamed_record", "id")],
        [],
    ]
    assert not any(checked(files(lambda n: f"set-{n if n > 5 else -n - 1}")))


def test_entries_terms_and_codes_are_held_to_their_siblings():
    def record(n, **changes):
        usual = {
            "urn": f"urn:town:{n}",
            "agency": "Parks Office (PO)",
            "papers": [{"name": f"Paper {n}", "year": 2020}],
            "scale": [1, n],
        }
        return dataset(n, **usual | changes)

    odd = [
        record(0, urn="town-0"),
        record(1, agency="PO"),
        record(2, papers=[{"name": None, "year": None}]),
        record(3, scale=["1,3"]),
        record(4, keywords=["town", "cartography"]),
        record(5, keywords=["town ", "counts"]),
    ]
    found = checked([*odd, *(record(n) for n in range(6, 70))], possible=True)
    assert [[each.rule for each in own][:1] for own in found[:6]] == [
        ["odd_shape"],
        ["rare_variant"],
        ["empty_entry"],
        ["wrong_type"],
        ["unlisted_term"],
        ["stray_space"],
    ]
    assert not any(found[6:])


def test_closed_data_needs_no_distribution_and_a_like_key_makes_no_standard():
    usual = {"access_level": "public", "frequency": "monthly"}
    assert among(dataset(1, **usual | {"access_level": "non-public", "files": []}), usual=usual) == []


def test_the_emptiest_record_has_the_most_gaps_and_one_about_something_else_has_none():
    empty, office = among({"id": "set-1", "title": "Tides"}, {"id": "ha", "title": "Harbour", "phone": "123"})
    assert [each.concept for each in empty] == [
        "description",
        "licence",
        "distributions",
        "publisher",
        "keywords",
    ]
    assert office == []
