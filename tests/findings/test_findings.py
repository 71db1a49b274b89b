import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from results import change
from reviewfleet.findings.finding import Finding, ranked
from reviewfleet.findings.fragments import changed_fragment
from reviewfleet.findings.grades import Untrusted, read_category, read_severity
from reviewfleet.findings.proposal import split_paths
from reviewfleet.findings.verify import verify
from reviewfleet.records.paths import resolve, value_at

RECORD = {
    "series": {"name": "Rainfall (anual)", "year": 2015, "rate": 2.0, "open": True, "count": 1, "note": None},
    "tags": ["rain", "wether"],
    "publisher": {"email": "a@example.org"},
}
TEXT = (
    "Rainfall is the depth of water that falls in a year. The manual gauges give anual totals for each "
    "station.\n\nThe  office’s staff check them against satellite estimates before they are published."
)
FIXED = TEXT.replace(" anual", " annual")


def raw(path, current, suggested, **more):
    return {
        "detected_issue": "Wrong.",
        "current_metadata": {path: current},
        "suggested_metadata": {path: suggested},
        **more,
    }


def flat(path, current, suggested):
    return {"detected_issue": "Wrong.", "path": path, "current": current, "suggested": suggested}


def widened(value, quote, suggestion, **more):
    finding = verify(raw("text", quote, suggestion, **more), {"text": value})
    assert finding.current == value
    return finding.suggested


def test_a_finding_has_the_records_path_and_whole_values():
    finding = verify(raw("name", "anual", "annual", issue_category="typo", issue_severity="low"), RECORD)
    assert finding.to_json() == {
        "detected_issue": "Wrong.",
        "issue_category": "Typo / Language",
        "issue_severity": 2,
        "current_metadata": {"series.name": "Rainfall (anual)"},
        "suggested_metadata": {"series.name": "Rainfall (annual)"},
        "rule": "",
        "confidence": "sure",
        "fix": "exact",
        "edits": [{"start": 10, "end": 15, "wrong": "anual", "right": "annual"}],
        "evidence": [],
    }


@pytest.mark.parametrize(
    ("finding", "reason"),
    [
        ("text", "not a JSON object"),
        (raw("series.name", "anual", "annual", detected_issue=" "), "what is wrong"),
        (raw("series.title", "x", "y"), "no field"),
        (raw("nowhere.title", None, "y"), "no field"),
        (raw("series.name", "Snowfall", "Snow"), "not what the record holds"),
        (raw("series.name", None, "Snow"), "not what the record holds"),
        (raw("series.count", True, 2), "not what the record holds"),
        (raw("series.open", 1, False), "not what the record holds"),
        (flat("series.count", "true", "2"), "not what the record holds"),
        (raw("series.name", "anual", None), "not what the record holds"),
        (raw("series.name", "anual", "anual"), "changes nothing"),
        (flat("series.year", "2015", "2015.0"), "changes nothing"),
        (raw("series.year", 2015, 2016, issue_severity=9), "severity"),
        (raw("series.year", 2015, 2016, issue_category="Bad"), "category"),
        (raw("series.year", 2015, 2016, suggested_metadata={"series.count": 2}), "different key paths"),
        (raw("series.year", 2015, 2016, suggested_metadata={}), "suggests nothing"),
    ],
)
def test_what_cannot_be_trusted_is_refused_with_the_reason(finding, reason):
    with pytest.raises(Untrusted, match=reason):
        verify(finding, RECORD)


@pytest.mark.parametrize(
    ("path", "current", "suggested", "expected"),
    [
        ("series.year", "2015", "2016", 2016),
        ("series.rate", "2", "3", 3.0),
        ("series.open", "True", "false", False),
        ("series.note", "null", "Dry", "Dry"),
        ("tags", '["rain", "wether"]', '["rain"]', ["rain"]),
    ],
)
def test_the_flat_form_keeps_the_records_type(path, current, suggested, expected):
    assert repr(verify(flat(path, current, suggested), RECORD).suggested) == repr(expected)


@pytest.mark.parametrize(
    ("path", "missing"), [("series.unit", True), ("email", True), ("series.note", False)]
)
def test_a_missing_field_is_told_from_a_null_one(path, missing):
    finding = verify(raw(path, None, "x"), RECORD)
    assert (finding.path, finding.current, finding.missing) == (path, None, missing)


def test_a_path_that_stops_short_is_followed_to_the_value():
    assert verify(raw("tags", "wether", "weather"), RECORD).path == "tags[1]"
    assert verify(raw("series", {"year": 2015}, {"year": 2016}), RECORD).path == "series.year"


def test_part_of_an_object_as_the_suggestion_does_not_delete_the_rest():
    finding = verify(raw("series", RECORD["series"], {"year": 2016}), RECORD)
    assert (finding.path, finding.suggested) == ("series.year", 2016)


def test_several_paths_become_one_finding_for_each_change():
    several = {
        "detected_issue": "Wrong.",
        "current_metadata": {"series.year": 2015, "series.count": 1, "tags[0]": "rain"},
        "suggested_metadata": {"series.year": 2016, "series.count": True, "tags[0]": "rain"},
    }
    assert [verify(part, RECORD).path for part in split_paths(several)] == ["series.year", "series.count"]


@pytest.mark.parametrize(
    ("quote", "suggestion"),
    [
        ("anual", "annual"),
        ("give anual totals", "give annual totals"),
        ("...give anual totals...", "...give annual totals..."),
        ("… give anual totals …", "give annual totals"),
        ("Rainfall is ... anual totals [...] published.", "Rainfall is ... annual totals [...] published."),
        ("Rainfall is the depth ... are published.", FIXED),
        ("anual totals for each station. The office's", "annual totals for each station. The office's"),
        (" ".join(TEXT.split()), " ".join(FIXED.split())),
        ("anual", FIXED),
        ("anual", "gauges give annual totals"),
        (TEXT, "The manual gauges give annual totals for each station."),
        (TEXT, "give annual totals"),
        (TEXT, "... gauges give annual totals ..."),
        (TEXT, FIXED[:107]),
    ],
)
def test_a_fragment_is_widened_and_nothing_else_changes(quote, suggestion):
    assert widened(TEXT, quote, suggestion) == FIXED


@pytest.mark.parametrize(
    ("value", "quote", "suggestion"),
    [
        ("The manual gauges", "anual", "annual"),
        ("About 1,500 gauges", "500", "600"),
        ("A form taken form the office", "form", "from"),
        (TEXT, TEXT, "Fix the spelling."),
        (TEXT, TEXT, "satellite estimates"),
        (TEXT, TEXT, "The manual gauges give annual totals for each district"),
        (TEXT, "published ... Rainfall", "issued ... Rainfall"),
        (TEXT, "Rainfall is the depth of water...", "Snow cover, in days"),
        (TEXT, "...", "annual"),
    ],
)
def test_what_cannot_be_widened_safely_is_refused(value, quote, suggestion):
    with pytest.raises(Untrusted):
        widened(value, quote, suggestion)


@pytest.mark.parametrize(
    ("value", "quote", "suggestion", "expected"),
    [
        ("A form taken form the office", "form", "taken from the", "A form taken from the office"),
        ("Growth (anual %)", "Growth (anual %)", "annual", "Growth (annual %)"),
        (
            "The female population aged 15",
            "female population",
            "male population",
            "The male population aged 15",
        ),
        ("deaths per 100,000 people", "deaths per 100,000 people", "deaths", "deaths"),
        ("2015 to 2020", "2015 to 2020", "2016", "2016"),
        ("Share of male staff", "male", "female", "Share of female staff"),
        ("Share of of staff", "of of", "of", "Share of staff"),
        ("Share of all staff", "all", "", "Share of staff"),
        ("Rain  fall", "Rain  fall", "Rain fall", "Rain fall"),
        ("年度人口增张率", "增张", "增长", "年度人口增长率"),
    ],
)
def test_short_values_are_corrected_as_meant(value, quote, suggestion, expected):
    assert widened(value, quote, suggestion) == expected


def test_a_repeated_typo_is_fixed_everywhere_when_the_finding_says_so():
    issue = "Misspelt in both places."
    assert (
        widened("anual rain, anual snow", "anual", "annual", detected_issue=issue)
        == "annual rain, annual snow"
    )


WORDS = st.lists(st.sampled_from(sorted(set(re.findall(r"\w{4,}", TEXT)))), min_size=3, unique=True)


@given(WORDS, st.data())
def test_a_fix_quoted_with_any_context_changes_one_word_or_is_refused(words, data):
    at = data.draw(st.integers(0, len(words) - 1))
    fixed = [*words[:at], f"{words[at][:2]}z{words[at][2:]}", *words[at + 1 :]]

    def around(text):
        return " ".join(text[data.draw(st.integers(0, at)) : data.draw(st.integers(at + 1, len(text)))])

    try:
        result = widened(" ".join(words), around(words), around(fixed))
    except Untrusted:
        return
    assert result == " ".join(fixed)


@given(WORDS, st.data())
def test_a_changed_fragment_that_an_agent_retypes_gives_the_same_finding(words, data):
    changed = data.draw(st.sets(st.sampled_from(words), min_size=1, max_size=3))
    old, new = " ".join(words), " ".join(f"{word}z" if word in changed else word for word in words)
    assert widened(old, *changed_fragment(change("text", old, new), context=20)) == new


@given(*[st.text("ab .…'’\n", max_size=12)] * 3)
def test_any_texts_give_a_change_or_a_reason(value, quote, suggestion):
    try:
        assert widened(value, quote, suggestion) != value or not suggestion.strip()  # Erasing is no fix.
    except Untrusted as reason:
        assert str(reason)


def test_real_corrections_pass_unaltered(corpus):
    for line in (corpus / "corrections.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert value_at(case["record"], resolve(case["record"], case["path"])) == case["wrong"]
        finding = verify(raw(case["path"], case["wrong"], case["right"]), case["record"])
        assert finding.suggested == case["right"], case["id"]
        retyped = verify(raw(case["path"], *changed_fragment(finding)), case["record"])
        assert retyped.suggested == case["right"], case["id"]


def test_only_long_text_is_shortened():
    assert changed_fragment(change("a", TEXT, FIXED), context=12) == (
        "… give anual totals for …",
        "… give annual totals for …",
    )
    assert changed_fragment(change("a", "anual", "annual")) == ("anual", "annual")
    assert changed_fragment(change("a", 1, 2)) == (1, 2)


@pytest.mark.parametrize("value", [4, 4.0, "4", "High", " 4 (high)", "4 - High", "4/5", "Severity: 4"])
def test_a_severity_is_read_however_it_is_spelt(value):
    assert read_severity(value) == 4


@pytest.mark.parametrize("value", [0, 6, -1, 2.5, True, "2 (high)", "3-4", "not high", [3]])
def test_an_invalid_severity_is_not_guessed(value):
    with pytest.raises(Untrusted):
        read_severity(value)


def test_a_category_is_read_however_it_is_spelt():
    assert read_category(" inconsistency/CONFLICT") == read_category("Conflict") == "Inconsistency / Conflict"
    assert read_category(None) is read_severity(None) is None


def test_findings_are_ranked_by_severity_and_otherwise_keep_their_order():
    findings = [Finding("a", str(at), severity=level) for at, level in enumerate([None, 2, 5, 2])]
    assert [finding.issue for finding in ranked(findings)] == ["2", "1", "3", "0"]
