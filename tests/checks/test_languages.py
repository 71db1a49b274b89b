"""Spelling is checked in the language that each sentence is in, and what is right in it passes."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from reviewfleet import ConfigError, Language, Spelling, register_language
from reviewfleet.catalogue.index import Index, build_index
from reviewfleet.checks import run_checks
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.checks.rule import Context
from reviewfleet.checks.unchecked import unchecked
from reviewfleet.records.concepts.values import says_nothing
from reviewfleet.records.languages import LANGUAGES, add
from reviewfleet.records.languages.numbers import differences
from reviewfleet.records.languages.registering import faults
from reviewfleet.records.record import as_record

GERMAN = "Der Datensatz enthält alle Radwege der Stadt und wird jedes Jahr ergänzt."
SPANISH = "El conjunto contiene los carriles de la ciudad y se revisa cada año por el ayuntamiento."
ENGLISH = "The table lists all of the cycle paths in the town."


def fixes(record, *others, **context):
    index = Index.model_validate_json(build_index(map(as_record, [record, *others])).model_dump_json())
    found = run_checks(["spelling"], record, Context(index, **context))
    return [f"{edit.wrong}>{edit.right}" for each in found if each.sure for edit in each.edits]


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        ("Die Tabelle zeigt die Bevölkerng nach Alter.", "Bevölkerng>Bevölkerung"),
        ("Die Daten werden jahrlich von der Stadt erhoben.", "jahrlich>jährlich"),
        (
            "Die Karte zeigt die Fahrradabstellanlgaen der Stadt.",
            "Fahrradabstellanlgaen>Fahrradabstellanlagen",
        ),
        ("Die Werte sind <b>für für</b> alle Bezirke berechnet.", "für für>für"),
        ("Ce fichier décrit l'évoluttion des loyers dans la ville.", "évoluttion>évolution"),
        ("Les donnees sont publiées chaque année par la ville.", "donnees>données"),
        ("La liste des des écoles est publiée par la mairie.", "des des>des"),
        ("La tabla muestra la poblacion de cada barrio por edad.", "poblacion>población"),
        ("Los datos proceden del registro de vivinedas de la ciudad.", "vivinedas>viviendas"),
    ],
)
def test_a_slip_in_a_lone_sentence_is_fixed(text, fixed):
    assert fixes({"notes": text}) == [fixed]


@pytest.mark.parametrize(
    "text",
    [
        "Die Hundekotbeutelspenderstandorte und Gebirgsbachverbauungen werden von der Stadt gepflegt.",
        "Die Strassen sind gemäss der Groesse und der Bevoelkerungsdichte geordnet.",
        "Für Radfahrer*innen, SchülerInnen und Anwohner:innen sind die Ein- und Ausfahrten erfasst.",
        "Gezählt sind die Kinder, die die Schule in der in der Karte markierten Zone besuchen.",
        "Die Messung in Oberpframmern wird von Frau Hinterleitner mit dem Open Data Dashboard betreut.",
        "Nous nous appuyons sur les Etats et sur les élu·e·s pour connaitre le cout de la main d'oeuvre.",
        "Los colectivos y las remiserías de Tlaquepaque se georreferencian con el software del municipio.",
        "Aquest conjunt de dades mostra la població dels barris de la ciutat per edat i sexe.",
        "Os datos amosan a poboación dos concellos segundo a idade e o sexo.",
        "Datu multzo honek udalerriko biztanleria erakusten du, adinaren eta sexuaren arabera.",
        "Dës Lëscht weist all d'Schoulen an der Gemeng a gëtt all Joer aktualiséiert.",
    ],
)
def test_what_is_right_passes(text):
    assert fixes({"notes": text}) == []
    assert fixes({"notes": text, "de": GERMAN, "es": SPANISH}) == []


def test_a_record_that_declares_no_language_is_checked_and_draws_no_message():
    record = json.loads((Path(__file__).parent / "fixtures" / "german-undeclared.json").read_text("utf-8"))
    assert unchecked([as_record(record)], Index(), HouseRules(), ["spelling"]) == []
    assert fixes(record | {"title": "Radwege im Stadtgebeit"})[0] == "Stadtgebeit>Stadtgebiet"


def test_each_sentence_of_a_mixed_text_is_read_in_its_own_language():
    text = "The goverment of the town keeps this list. Le developpement des pistes est suivi par la ville."
    assert fixes({"notes": text}) == ["goverment>government", "developpement>développement"]


def test_a_short_title_is_in_the_language_of_its_key_record_or_catalogue():
    fixed = ["Einwohnerzhal>Einwohnerzahl"]
    assert fixes({"title_de": "Einwohnerzhal", "notes": ENGLISH}) == fixed
    assert fixes({"title": "Einwohnerzhal", "notes": GERMAN}) == fixed
    assert fixes({"title": "Einwohnerzhal"}, {"notes": GERMAN}) == fixed
    assert fixes({"title": "Einwohnerzhal", "notes": ENGLISH}) == []


def test_a_declared_neighbour_is_not_corrected():
    assert fixes({"title": {"es": SPANISH, "ca": "Economia"}, "notes": {"es": "Economia y empleo"}}) == [
        "Economia>Economía"
    ]


def test_the_curators_words_pass():
    assert fixes({"notes": "Die Tabelle zeigt die Bevölkerng."}, words=frozenset({"bevölkerng"})) == []


def test_only_a_language_with_no_check_is_counted_and_named():
    swedish = "Tabellen visar alla cykelvägar i staden och uppdateras av kommunen varje år."
    records = [
        as_record({"notes": each}) for each in (GERMAN, swedish, "Набор данных содержит все дорожки города.")
    ]
    [message] = unchecked(records, build_index(records), HouseRules(), ["spelling"])
    assert "not checked in 2 texts of 2 records" in message
    assert "1 in Swedish, 1 in Cyrillic script" in message


def test_a_short_title_is_counted_under_its_records_language():
    notes = "Tabellen visar alla cykelvägar i staden och uppdateras av kommunen varje år."
    records = [as_record({"title": "Befolkning efter ålder", "notes": notes})]
    [message] = unchecked(records, build_index(records), HouseRules(), ["spelling"])
    assert "language: 2 in Swedish." in message


def test_a_plug_in_replaces_a_language_in_tables_that_are_already_made():
    before = LANGUAGES["sv"]
    assert not says_nothing("okänd") and any(differences("3 dagar", "fem dagar"))
    register_language(Language("sv", "Swedish", "och av till", unknown=["okänt?"], more_numbers={"fem": 3}))
    try:
        assert says_nothing("okänt") and not any(differences("3 dagar", "fem dagar"))
    finally:
        add(before)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"code": "Swedish"}, "written like sv"),
        ({"unknown": "okänd"}, "unknown must be a list"),
        ({"none": ["(inga"]}, "not a regular expression"),
        ({"none": ["(?i)inga"]}, "not a regular expression"),
        ({"headings": {"titel": "titel"}}, "'titel', which is none of identifier, title"),
        ({"headings": {"title": ["titel"]}}, "one string for each key"),
        ({"frequencies": {"yearly": "årligen"}}, "none of DAILY"),
        ({"spelling": Spelling(neighbours=["da"])}, "neighbours must be one string"),
    ],
)
def test_a_slip_in_a_plug_ins_language_is_named(given, said):
    with pytest.raises(ConfigError, match=said):
        register_language(replace(LANGUAGES["sv"], **given))


def test_the_built_in_languages_pass_the_same_examination():
    assert [fault for each in LANGUAGES.values() for fault in faults(each)] == []


@pytest.mark.plain_processes
def test_english_loads_no_other_language():
    record = {"title": "Rainfall in São José dos Campos", "notes": f"{ENGLISH} Made by Piet van der Berg."}
    code = (
        "from reviewfleet.checks import run_checks; from reviewfleet.checks.languages import dictionary;"
        f"run_checks(['spelling'], {record!a}); assert not dictionary._loaded"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "record",
    [
        {"notes": "Les activités de la ville sont classées.", "label": "Entretien réseaux chauffag urbain"},
        {"notes": "La liste donne les gares de la région.", "zone": "Mâcon (12)"},
        {"notes": "A tabela tem uma linha para cada horario da estação.", "columns": [{"name": "horario"}]},
        {"notes": "Les zones règlementées et les limites règlementaires sont dans le plan de la ville."},
        {"id": "populaton", "notes": "The populaton tool counts the people of each town."},
        {"notes": "Made from other tables.", "parts": [{"source": "goverment"}]},
        {"notes": "The search reads the tables raw_text, goverment, and site_code."},
    ],
)
def test_what_is_cut_to_fit_or_names_something_gets_no_sure_fix(record):
    assert fixes(record) == []
