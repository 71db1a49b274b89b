import copy
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.checks import misspellings, run_checks
from reviewfleet.checks.english import word_lists
from reviewfleet.records.paths import leaves

CATALOGUE = Path(__file__).parents[2] / "examples" / "catalogue.jsonl"


def check(record):
    return [finding for finding in run_checks(["spelling"], record) if finding.confidence == "sure"]


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def run_python(code, **env):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | env, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("text", "word", "meant"),
    [
        ("Population growth (anual %)", "anual", "annual"),
        ("Spending by local goverment", "goverment", "government"),
        ("Households that recieve a pension", "recieve", "receive"),
        ("Floods that occured in spring", "occured", "occurred"),
        ("Bridges under constrution", "constrution", "construction"),
        ("Nights in tourist acomodation", "acomodation", "accommodation"),
        ("Maintenence of roads", "Maintenence", "Maintenance"),
        ("The weight ofthe catch", "ofthe", "of the"),
        ("Long-term unemploymnet/inactivity", "unemploymnet", "unemployment"),
        ("<p>Prices of <b>vegtables</b> and fruit</p>", "vegtables", "vegetables"),
        ("Methods for determinining the depth", "determinining", "determining"),
        ("A store of geospatail data for ports", "geospatail", "geospatial"),
        ("See the highes figures for ferries", "highes", "highest"),
        ("TideWatch gauges. TideWatch logs. Ask the TideWtch team.", "TideWtch", "TideWatch"),
    ],
)
def test_a_slip_is_corrected(text, word, meant):
    assert misspellings(text) == [(word, meant)]


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        ("Counted in the the spring", "Counted in the spring"),
        ("The the harvest failed", "The harvest failed"),
        ("Ferries\n\nrun in in winter and and spring.", "Ferries\n\nrun in winter and spring."),
        ("Share of the share of the catch", "Share of the catch"),
        ("Sold by the ton by the ton.", "Sold by the ton."),
        ("Boats are counted daily. Boats are counted daily.", "Boats are counted daily."),
        ("https://https://example.org/a", "https://example.org/a"),
        ("See htps://example.org/a", "See https://example.org/a"),
        ("See https:/example.org/a or http//example.org", "See https://example.org/a or http://example.org"),
        ("Boats are counted in the\nthe spring", "Boats are counted in the spring"),
        ("Grants from the local gover nment to ports", "Grants from the local government to ports"),
        ("Listed in the TTimetable", "Listed in the Timetable"),
        ("Rates are basedon the census", "Rates are based on the census"),
        ("Members of the pubic sector", "Members of the public sector"),
        ("Fishing in inland watersx and lakes", "Fishing in inland waters and lakes"),
    ],
)
def test_a_field_is_repaired(text, fixed):
    assert [finding.suggested for finding in check({"text": text})] == [fixed]


def test_a_real_word_that_fits_badly_is_a_possible_slip():
    [finding] = run_checks(["spelling"], {"text": "The Untied States of America"})
    assert (finding.suggested, finding.confidence) == ("The United States of America", "possible")


def test_a_changed_letter_in_the_first_word_of_a_name_is_only_possible():
    named, plain = (
        {"notes": f"Floods that followed {storm} last year"} for storm in ("Hurricone Greta", "the hurricone")
    )
    assert [[each.sure for each in run_checks(["spelling"], record)] for record in (named, plain)] == [
        [False],
        [True],
    ]


def test_neighbours_choose_between_corrections():
    assert misspellings("The natinal anthem") == [("natinal", "national")]
    assert misspellings("The costs of heatig oil") == [("heatig", "heating")]
    assert misspellings("A parliamentary electon was held") == [("electon", "election")]
    assert misspellings("Seen with an electon microscope") == [("electon", "electron")]


@pytest.mark.parametrize(
    "text",
    [
        "The colour and color of tokenised, tokenized, labelled and labeled fibres and fibers",
        "Subsampling, geocoded, nonfarm, reweighting, landcover, heteroscedasticity and winsorized",
        "Compiled by Jonsson, Petersson and Millner in Tamale, Kandal and Marsabit",
        "They said that that port had had more and more and more ships from Bora Bora",
        "New York New York, 10 10 10 10, yes no yes no, the log-in in use, `the the`",
        "https://archive.example.org/web/https://example.org and sftp://example.org",
        "Grown in vitro from year to year to stock ponds with D. rerio and Betula pendula",
        "Children get vitamin A a week later, and the doses were paid for for years",
        "Shares of the vote won by each party in the last regional electio",
        "Built by the local packagers and servicers",
        "The ANUAL and GOVT tables",
        "See https://example.org/goverment/anual?recieve=1 or www.goverment.example.org",
        "Write to goverment@example.org about goverment.csv in /srv/goverment/anual",
        "The columns goverment_id, govermentName and goverment2",
        'Use `goverment`, <a class="the goverment link">, {{ the goverment }} and <code>a goverment</code>',
        "It wasn't counted, and the agencies' figures didn't say",
        "Anteil der Personen mit Projekt und Dokument im privaten Sektor",
        "Уровень безработицы 失业率 معدل البطالة",
        "",
    ],
)
def test_what_is_not_a_typo_is_left_alone(text):
    assert misspellings(text) == []


def test_a_short_label_takes_the_language_of_its_record():
    assert (
        check({"label": "Dokumentation", "text": "Antal hushall efter boendeform och kommun varje kvartal"})
        == []
    )


def test_an_identifier_field_is_left_alone():
    assert [finding.steps for finding in check({"id": "goverment", "keyword": "goverment"})] == [("keyword",)]


def test_a_curators_words_are_accepted_and_become_corrections():
    assert misspellings("Spending by local Goverment", frozenset({"goverment"})) == []
    assert misspellings("The port of Valmria", frozenset({"valmeria"})) == [("Valmria", "Valmeria")]


def test_one_finding_fixes_a_whole_field_but_not_its_addresses():
    text = "Goverment grants that towns recieve from goverment: https://example.org/goverment"
    [finding] = check({"notes": [{"text": text}], "count": 3, "empty": None})
    assert finding.steps == ("notes", 0, "text")
    assert finding.current == text
    assert (
        finding.suggested
        == "Government grants that towns receive from government: https://example.org/goverment"
    )
    assert finding.issue.startswith("'Goverment' is a misspelling of 'Government'. 'recieve' is")
    assert (finding.category, finding.severity) == ("Typo / Language", 2)


@pytest.mark.parametrize(("key", "severity"), [("name", 3), ("chartTitle", 3), ("nameplate", 2)])
def test_a_typo_in_a_title_matters_more(key, severity):
    assert [finding.severity for finding in check({key: "Local goverment debt"})] == [severity]


FRAGMENTS = st.sampled_from(
    ["goverment", "Recieve", "the", "of", " ", " ", "\n", "<b>", "`", "{", "İ", "ß", "\ud800"]
)
TEXTS = st.lists(FRAGMENTS | st.text(max_size=6), max_size=20).map("".join)
VALUES = (
    TEXTS | st.none() | st.integers() | st.lists(TEXTS | st.fixed_dictionaries({"name": TEXTS}), max_size=2)
)


@given(st.dictionaries(FRAGMENTS, VALUES, max_size=3))
def test_findings_quote_the_record_and_add_only_letters_and_spaces(record):
    def rest(text):
        return [char for char in text if char not in f"{ascii_lowercase}{ascii_lowercase.upper()} "]

    original, values = copy.deepcopy(record), dict(leaves(record))
    for finding in check(record):
        assert values[finding.steps] == finding.current != finding.suggested
        remaining = iter(rest(finding.current))
        assert all(char in remaining for char in rest(finding.suggested))
    assert record == original


@pytest.mark.parametrize(
    "unit", ["a", "<a ", "{", "`", "```x", "](", "&a", "goverment-", "<code>", "( ", "é", "a b ", "http://"]
)
def test_a_typo_is_found_in_long_hostile_text(unit):
    finding, *_ = run_checks(["spelling"], {"text": "the goverment " + unit * (300_000 // len(unit))})
    assert finding.suggested.startswith("the government ")


def test_threads_share_one_copy_of_the_lists(monkeypatch):
    def slowly():
        time.sleep(0.05)  # Lets the other threads arrive.
        return object()

    monkeypatch.setattr(word_lists, "_loaded", None)
    monkeypatch.setattr(word_lists, "Lexicon", slowly)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: word_lists.lexicon(), range(4)))) == 1


def test_another_process_loads_lists_on_first_use_and_finds_the_same():
    text = "the contry of the statment and the bettter reveiw of the tabels"
    code = (
        "import sys, reviewfleet.checks as checks\n"
        "assert checks.english.word_lists._loaded is None\n"
        "assert not {'symspellpy', 'spellchecker', 'ftfy', 'chardet'} & set(sys.modules)\n"
        f"print(checks.misspellings({text!r}))"
    )
    assert run_python(code, PYTHONHASHSEED="random").strip() == str(misspellings(text))


def test_the_example_catalogue_has_five_records_with_typos():
    assert [n for n, record in enumerate(read_lines(CATALOGUE), 1) if check(record)] == [1, 3, 4, 7, 9]


def test_a_repeat_is_found_at_the_end_of_a_long_field():
    text = "".join(f"Pier {number} is open.\n" for number in range(8000))
    [finding] = check({"text": text + "It shuts in the the winter."})
    assert finding.suggested == text + "It shuts in the winter."
