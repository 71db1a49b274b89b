import copy
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.checks import misspellings, run_checks, spelling, warm_up
from reviewfleet.checks.lexicon import lexicon
from reviewfleet.records.paths import format_path, leaves

CATALOGUE = Path(__file__).parents[2] / "examples" / "catalogue.jsonl"


def check(record, words=frozenset()):
    return run_checks(["spelling"], record, words)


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
        ("Listed in the TTimetable", "Listed in the Timetable"),
        ("Rates are basedon the census", "Rates are based on the census"),
        ("Members of the pubic sector", "Members of the public sector"),
        ("The Untied States of America", "The United States of America"),
        ("Fishing in inland watersx and lakes", "Fishing in inland waters and lakes"),
    ],
)
def test_a_field_is_repaired(text, fixed):
    assert [finding.suggested for finding in check({"text": text})] == [fixed]


def test_a_doubtful_edit_is_dropped_beside_a_sure_one(monkeypatch):
    margins = {"goverment": ("government", 3.0), "intervew": ("interview", 0.1)}
    monkeypatch.setattr(spelling, "correction", lambda word, *_, **__: margins.get(word, (word, 0)))
    assert misspellings("the intervew") == [("intervew", "interview")]
    assert misspellings("the goverment intervew") == [("goverment", "government")]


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
        "The ANUAL and GOVT tables",
        "See https://example.org/goverment/anual?recieve=1 or www.goverment.example.org",
        "Write to goverment@example.org about goverment.csv in /srv/goverment/anual",
        "The columns goverment_id, govermentName and goverment2",
        'Use `goverment`, <a class="the goverment link">, {{ the goverment }} and <code>a goverment</code>',
        "It wasn't counted, and the agencies' figures didn't say",
        "Taux de chomage des jeunes dans la population active, par groupe et par region",
        "Porcentaje de la poblacion con acceso a servicios de electricidad",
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
VALUES = st.recursive(
    TEXTS | st.none() | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=8,
)


@given(st.dictionaries(TEXTS, VALUES, max_size=4))
def test_findings_quote_the_record_and_add_only_letters_and_spaces(record):
    def rest(text):
        return [char for char in text if char not in f"{ascii_lowercase}{ascii_lowercase.upper()} "]

    original, values = copy.deepcopy(record), dict(leaves(record))
    for finding in check(record):
        assert values[finding.steps] == finding.current != finding.suggested
        remaining = iter(rest(finding.current))
        assert all(char in remaining for char in rest(finding.suggested))
    assert record == original


def test_most_random_slips_in_long_common_words_are_undone():
    rng = random.Random(1)
    words = sorted(word for word, zipf in lexicon().frequency.items() if zipf >= 4 and len(word) >= 8)
    fixed = 0
    for word in rng.sample(words, 500):
        at = rng.randrange(1, len(word) - 2)
        middle = rng.choice([word[at + 1], word[at + 1] + word[at], word[at] + word[at : at + 2]])
        typo = word[:at] + middle + word[at + 2 :]
        fixed += misspellings(f"about the {typo} of this") == [(typo, word)]
    assert fixed >= 425


@pytest.mark.parametrize(
    "unit", ["a", "<a ", "{", "`", "```x", "](", "&a", "goverment-", "<code>", "( ", "é", "a b ", "http://"]
)
def test_hostile_text_is_read_quickly(unit):
    warm_up(["spelling"])
    started = time.process_time()
    check({"text": "the goverment " + unit * (300_000 // len(unit))})
    assert time.process_time() - started < 3


@pytest.mark.parametrize("limit", ["MAX_LOOKED_UP", "MAX_WEIGHED"])
def test_the_work_on_one_record_is_bounded(monkeypatch, limit):
    monkeypatch.setattr(spelling, limit, 2)
    assert len(check({"notes": ["the goverment", "the intervew", "the denominater"]})) == 2


def test_importing_loads_no_word_list():
    run_python(
        "import sys, reviewfleet.checks\n"
        "assert sys.modules['reviewfleet.checks.lexicon']._loaded is None\n"
        "assert not {'symspellpy', 'spellchecker'} & set(sys.modules)"
    )


def test_threads_share_one_copy_of_the_lists(monkeypatch):
    monkeypatch.setattr("reviewfleet.checks.lexicon._loaded", None)
    with ThreadPoolExecutor(4) as pool:
        copies = list(pool.map(lambda _: lexicon(), range(4)))
    assert all(loaded is copies[0] for loaded in copies)


def test_results_do_not_depend_on_the_process():
    code = (
        "from reviewfleet.checks import misspellings\n"
        "print(misspellings('the contry of the statment and the bettter reveiw of the tabels'))"
    )
    assert len({run_python(code, PYTHONHASHSEED=seed) for seed in "12"}) == 1


def test_the_example_catalogue_has_five_records_with_typos():
    assert [n for n, record in enumerate(read_lines(CATALOGUE), 1) if check(record)] == [1, 3, 4, 7, 9]


def findings_on_field(case, value):
    """The findings on a case's field when that field holds `value`."""
    record = copy.deepcopy(case["record"])
    [steps] = [steps for steps, _ in leaves(record) if format_path(steps) == case["path"]]
    parent = record
    for step in steps[:-1]:
        parent = parent[step]
    parent[steps[-1]] = value
    return [finding for finding in check(record) if finding.steps == steps]


def test_real_typos_are_fixed_as_their_maintainers_fixed_them(corpus):
    cases = [case for case in read_lines(corpus / "corrections.jsonl") if case["kind"] == "typo"]
    found = [(case, finding) for case in cases for finding in findings_on_field(case, case["wrong"])]
    assert len(found) >= 62
    assert sum(finding.suggested == case["right"] for case, finding in found) >= 56


def test_corrected_fields_are_seldom_flagged(corpus):
    cases = read_lines(corpus / "corrections.jsonl")
    # These fields still hold a second typo that their maintainers missed.
    assert sum(bool(findings_on_field(case, case["right"])) for case in cases) <= 3


def test_published_indicators_are_seldom_flagged_and_cheap_to_check(corpus):
    path = corpus / "indicators.jsonl"
    records = read_lines(path)
    flagged = [findings for record in records if (findings := check(record))]
    assert len(flagged) <= 10
    assert any("'Wolrd' is a misspelling of 'World'." in f.issue for findings in flagged for f in findings)
    started = time.process_time()
    for record in records:
        check(record)
    assert (time.process_time() - started) / (path.stat().st_size / 2000) < 0.005
