"""A finding in text that a pack's records share, and the names that a pack gives its records."""

import pytest

from reviewfleet.checks.english.slips import judge
from team import finding, playing, record

TEAM = "catalogue.yml"
SHARED = "The share of the male population that was in work during the hole year."


def confidences(wrong, right, *titles):
    text = f"It counts {wrong} in each district."
    records = {title: {"title": title, "notes": text} for title in titles or ("One", "Two")}
    verdicts = judge(text, f"It counts {right} in each district.", records)
    return [verdicts[title].confidence if title in verdicts else None for title in records]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("the populaton", "the population"),
        ("hole farms", "whole farms"),
        ("there farms", "their farms"),
        ("principle crops", "principal crops"),
        ("the the farms", "the farms"),
        ("small farms small farms", "small farms"),
        ("number farms", "number of farms"),
        ("two country", "two countries"),
        ("house holds", "households"),
        ("Bevölkerng", "Bevölkerung"),
        ("Ethopia", "Ethiopia"),
    ],
)
def test_a_slip_is_sure_in_every_record(wrong, right):
    assert confidences(wrong, right) == ["sure", "sure"]


def test_a_misspelling_is_a_slip_whatever_the_titles_say():
    assert confidences("populaton", "population", "Populaton", "Population", "Area") == ["sure"] * 3


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("male", "female"),
        ("exports", "imports"),
        ("2010", "2011"),
        ("millions", "billions"),
        ("employed", "unemployed"),
        ("GNP", "GDP"),
        ("Iran", "Iraq"),
        ("importaciones", "exportaciones"),
    ],
)
def test_a_change_of_meaning_is_sure_only_where_the_record_bears_it_out(wrong, right):
    assert confidences(wrong, right, f"Of {wrong}", f"Of {right}", "Other") == [None, "sure", "possible"]
    assert confidences(wrong, right) == ["possible", "possible"]


def test_a_near_miss_that_one_record_means_is_no_slip():
    assert confidences("wages", "ages", "Mean wages", "Mean ages") == [None, "sure"]
    assert confidences("who work", "who do not work") == ["possible", "possible"]


def test_a_pack_spreads_the_slip_but_not_the_conflict_and_says_the_same_again(new_client, model):
    both = [finding("§1", "the male", "the female"), finding("§1", "hole", "whole")]
    model.script = playing(primary=both, secondary=both)
    names = ("Employment, male", "Employment, female", "Employment")
    records = [{"idno": f"E{n}", "name": name, "notes": SHARED} for n, name in enumerate(names)]
    client = new_client()
    for calls in (5, 0):
        model.requests.clear()
        jobs = client.submit_many(records, TEAM)
        sure = [sorted(each["edits"][0]["right"] for each in job.wait_sync(60)) for job in jobs]
        assert sure == [["whole"], ["female", "whole"], ["whole"]]
        assert [[each["fix"] for each in job.possible] for job in jobs] == [[], [], ["guess"]]
        assert len(model.requests) == calls


def test_a_name_that_a_record_has_as_text_is_not_rewritten(new_client, model):
    issue = "The fit 'r2 of 1.4' is too high under §1, and r2 is at most 1. See r3."
    model.script = playing(
        primary=[finding("r1.notes", "r2 of 1.4", "r2 of 0.4") | {"detected_issue": issue}]
    )
    records = [record(1, notes="It has an r2 of 1.4 under §1."), record(2), record(3)]
    (found,) = new_client().submit_many(records, TEAM)[0].wait_sync(60)
    assert found["detected_issue"] == issue.replace("r3", "REC-3")
    assert found["suggested_metadata"] == {"notes": "It has an r2 of 0.4 under §1."}
