from datetime import date, timedelta

import pytest

from catalogues import among, brief, checked, dataset

SOON = str(date.today() + timedelta(30))
STAC = {"stac_version": "1.0.0", "id": "tides", "description": "Heights of the tide", "license": "CC0-1.0"}


def alone(record):
    return checked([record])[0]


def collection(box=(-4, 55, -3, 56), interval=("2020-01-01T00:00:00Z", None), **changes):
    return (
        STAC
        | {"extent": {"spatial": {"bbox": [list(box)]}, "temporal": {"interval": [list(interval)]}}}
        | changes
    )


@pytest.mark.parametrize(
    ("key", "wrong", "rule", "right"),
    [
        ("source", " https://example.org/a", "stray_space", "https://example.org/a"),
        ("source", "https://example.org/a\u200b", "stray_space", "https://example.org/a"),
        ("source", "https:// example.org/a", "stray_space", "https://example.org/a"),
        (
            "source",
            "https://example.org/tide tables.csv",
            "stray_space",
            "https://example.org/tide%20tables.csv",
        ),
        ("id", "set-1 ", "stray_space", "set-1"),
        (
            "about",
            "See [it](https://example.org/tide- tables).",
            "stray_space",
            "See [it](https://example.org/tide-tables).",
        ),
        (
            "about",
            '<a href="https://example.org>It</a>',
            "broken_markup",
            '<a href="https://example.org">It</a>',
        ),
        ("about", "Fish &amp;amp; chips", "broken_markup", "Fish &amp; chips"),
        (
            "about",
            "<p>See [it](https://example.org).</p>",
            "broken_markup",
            '<p>See <a href="https://example.org">it</a>.</p>',
        ),
        ("about", '<a href="https://example.org">It<a> is here', "broken_markup", None),
        ("about", 'It is <a href="https://exam', "broken_markup", None),
        ("about", "&lt;p&gt;Tides&lt;/p&gt;", "broken_markup", None),
        ("about", "The cafÃ© by the quay", "garbled_text", "The café by the quay"),
        ("created", SOON, "wrong_date", None),
        ("created", "1970-01-01T00:00:00", "wrong_date", None),
        ("orcid", "0000-0002-1825-0098", "wrong_check_digit", None),
        ("about", "By https://orcid.org/0000-0002-1825-0079", "wrong_check_digit", None),
        ("about", "At https://ror.org/03yrm5c27", "wrong_check_digit", None),
        ("about", "ISBN 978-0-306-40615-8", "wrong_check_digit", None),
        ("issn", "0378-5954", "wrong_check_digit", None),
        ("temporal", "2021-01-01/2020-01-01", "backwards_range", None),
        ("bbox", "10, 60, 11, 50", "impossible_box", None),
        ("licence", "CC-BY 4.0", "nonstandard_value", "CC-BY-4.0"),
        ("media_type", "CSV", "nonstandard_value", "text/csv"),
    ],
)
def test_a_value_that_is_wrong_by_itself_needs_no_catalogue(key, wrong, rule, right):
    (found,) = alone({"title": "Tides", key: wrong})
    assert (found.rule, found.path, found.suggested) == (rule, key, right or wrong)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("source", "https://example.org/a\n"),
        ("source", "https://example.org/a.csv and b.csv"),
        ("source", "https://example.org/help clerk@example.org"),
        ("about", '<p>One<p>Two <a href="https://example.org/?a=1&amp;b=2">three</a><br>'),
        ("about", "Write `<b>` for bold, where <i> is the row and x < 3"),
        ("about", "<p>Tides</p>\n\nSee [it](https://example.org)."),
        ("about", "Tiles are at https://example.org/{{z}}/{{x}}.png"),
        ("about", "ORCID 0000-0002-1825-0097, https://ror.org/03yrm5c26, ISBN 0-306-40615-2, ISSN 0378-5955"),
        ("phone", "0378-5954"),
        ("next_release", SOON),
        ("bbox", [170, -20, -170, -10]),
        ("bbox", [320000, 670000, 330000, 680000]),
        ("licence", "CC BY"),
        ("licence", "http://creativecommons.org/licenses/by/4.0/legalcode"),
        ("media_type", "text/csv; charset=utf-8"),
    ],
)
def test_what_only_looks_wrong_passes(key, value):
    assert alone({"title": "Tides", key: value}) == []


@pytest.mark.parametrize(
    ("created", "updated", "is_wrong"),
    [
        ("2021-03-04", "2021-03-03", True),
        ("2021-03-04", "2021", False),
        ("04/03/2021", "01/04/2021", False),
        ("2021-03-04T00:30:00+02:00", "2021-03-03T23:00:00Z", False),
    ],
)
def test_a_change_before_the_creation_is_wrong_in_every_reading(created, updated, is_wrong):
    assert (
        brief(alone(dataset(1, created=created, updated=updated))) == [("wrong_date", "updated")] * is_wrong
    )


def test_a_standard_says_how_its_boxes_and_dates_are_read():
    assert alone(collection()) == []
    assert brief(alone(collection(box=(55, -120, 56, -119)))) == [
        ("impossible_box", "extent.spatial.bbox[0]")
    ]
    assert brief(alone(collection(interval=("2021-01-01T00:00:00Z", "2020-01-01T00:00:00Z")))) == [
        ("backwards_range", "extent.temporal.interval[0]")
    ]
    zoned, unzoned = alone(collection(interval=("2020-01-01 00:00:00+00", "2021-01-01")))
    assert (zoned.suggested, zoned.fix, unzoned.fix) == ("2020-01-01T00:00:00Z", "exact", "guess")
    place = {"geo": {"box": "55 -120 56 -119"}}
    assert (
        alone({"@type": "Dataset", "name": "Tides", "description": "Heights", "spatialCoverage": place}) == []
    )


@pytest.mark.parametrize(
    ("key", "usual", "odd", "right"),
    [
        (
            "licence",
            "https://creativecommons.org/licenses/by/4.0/",
            "CC BY-SA 4.0",
            "https://creativecommons.org/licenses/by-sa/4.0/",
        ),
        ("licence", "CC0-1.0", "Creative Commons Attribution 4.0", "CC-BY-4.0"),
        ("licence", "https://creativecommons.org/licenses/by/4.0/", "CC-BY", None),
        ("licence", "CC-BY-4.0", "Ask the clerk", None),
        ("frequency", "Annually", "yearly", "Annually"),
        ("frequency", "R/P1Y", "Monthly", "R/P1M"),
        ("frequency", "Annual", "Monatlich", None),
        ("language", "en", "German", "de"),
        (
            "language",
            "http://publications.europa.eu/resource/authority/language/ENG",
            "fr",
            "http://publications.europa.eu/resource/authority/language/FRA",
        ),
        ("language", "en", "en-GB", None),
    ],
)
def test_a_standard_form_is_offered_in_the_catalogues_style(key, usual, odd, right):
    found = among(dataset(1, **{key: odd}), usual={key: usual})
    assert [(each.rule, each.suggested, each.fix) for each in found] == [
        ("nonstandard_value", right, "exact")
    ] * bool(right)


def test_a_format_takes_the_case_of_the_others_and_an_unclear_one_is_left():
    files = [{"url": f"https://example.org/{each}", "format": each} for each in (".xlsx", "json", "Excel")]
    assert [each.suggested for each in among(dataset(1, files=files))] == ["XLSX", "JSON"]


@pytest.mark.parametrize(
    ("changes", "issue"),
    [
        ({"id": "copy"}, "The record is a duplicate of another."),
        (
            {"id": "copy", "title": "Ferry Crossings in District 1 (2)", "files": dataset(2)["files"]},
            "The record is nearly the same as another.",
        ),
        (
            {"id": "copy", "title": "Ferry crossing in district 1"},
            "The record is nearly the same as another.",
        ),
        ({"id": "copy", "title": "Ferry crossings in district 2"}, None),
        ({"id": "copy", "temporal": "2021"}, None),
        ({"id": "copy", "version": "2"}, None),
    ],
)
def test_a_copy_is_a_duplicate_and_the_next_of_a_series_is_not(changes, issue):
    first = dataset(1, temporal="2020", version="1")
    ours, theirs = (
        [each for each in found if each.rule == "duplicate_record"] for found in among(first, first | changes)
    )
    assert [each.issue for each in ours + theirs] == [issue] * 2 * bool(issue)
    assert [each.evidence[0].records for each in theirs] == [("set-1",)] * bool(issue)


@pytest.mark.parametrize(
    ("usual", "odd", "fix"),
    [
        ("Ports and Harbours Authority", "The Ports & Harbours Authority (PHA)", "exact"),
        ("Harbour Authority", "harbour authority.", "exact"),
        ("Valmeria Statistics", "Valmria Statistics", "guess"),
        ("Statistics Iceland", "Statistics Ireland", None),
        ("Health Board (UK)", "Health Board (US)", None),
        ("Department of Transport", "Department for Transport", "guess"),
        ("Acme Ltd", "Acme Ltd.", "exact"),
        ("Acme Ltd", "Acme Inc.", None),
        ("Water District 1-2", "Water District 12", None),
    ],
)
def test_an_organisation_under_another_name_gets_its_usual_one(usual, odd, fix):
    found = among(dataset(1, publisher=odd), usual={"publisher": usual})
    assert [(each.suggested, each.fix) for each in found if each.rule == "organisation_variant"] == [
        (usual, fix)
    ] * bool(fix)


def test_titles_that_differ_in_an_acronym_are_no_duplicates():
    first = dataset(1, title="Grants from ABCD")
    assert not any(among(first, first | {"id": "other", "title": "Grants from ABED"}))
