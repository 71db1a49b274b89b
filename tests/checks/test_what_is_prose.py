"""Markup, code, data and broken lines, none of which a fix may damage."""

import random
import re
from pathlib import Path

import pytest

from reviewfleet.catalogue.index import build_index
from reviewfleet.checks import CHECKS, run_checks
from reviewfleet.checks.rule import Context
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import as_record

FIXTURES = Path(__file__).parent / "fixtures"


def check(record, catalogue=()):
    return run_checks(list(CHECKS), record, Context(build_index(map(as_record, catalogue))))


def edits(record):
    return [(edit.wrong, edit.right) for finding in check(record) for edit in finding.edits]


def fixed(text):
    sure = [each for each in check({"notes": text}) if (each.confidence, each.fix) == ("sure", "exact")]
    assert len(sure) <= 1
    return sure[0].suggested if sure else text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("html-inside-words.json", ["environment"]),
        ("dbt-sql-in-fields.yml", ["delivered"]),
        ("data-key-values.json", ["population"]),
        ("pdf-line-end-hyphens.json", ["population", "government", "financial"]),
    ],
)
def test_only_the_typos_of_a_file_are_fixed(name, expected):
    found = [each for record in read_records([str(FIXTURES / name)]) for each in check(record.data)]
    assert [edit.right for each in found for edit in each.edits] == expected
    assert {(each.confidence, each.fix) for each in found} == {("sure", "exact")}


@pytest.mark.parametrize(
    "text",
    [
        "The **O**bservation and _N_etwork of the ~~b~~oundaries",
        "The [O](https://example.org/o)bservation of the tide",
        "The <a href='/o?a=1'><u>O</u></a>bservation of the tide",
        "The &lt;b&gt;O&lt;/b&gt;bservation of the tide",
        "The obser<!-- cut -->vation and the popu<wbr/>lation of the port",
        "The popu&shy;lation and the govern&#173;ment and the depart\u00adment",
        "The Universit&#233; and the Universit&#xE9; and the Universit&eacute; of the port",
        "The Universit{\\'e} and the Universite\u0301 of the port",
        "The &#79;bservation of the &Eacute;cole and its r&eacute;sum&eacute;",
        "It doesn&rsquo;t flood, and it couldn&#39;t, and wouldn&apos;t",
        "The survey data<sup>a</sup> and the population<sub>t</sub> of the port",
        "Rows are `filter`ed by the {{ unit }}ment of the port",
        "<span>based</span><span>on</span> the census",
        '<p title="a > the goverment">The port</p>',
        '&lt;p class="the goverment link"&gt;The port&lt;/p&gt;',
        "A <o:p>m</o:p>ajority of the <emphasis>b</emphasis>oundaries",
    ],
)
def test_markup_ends_no_word(text):
    assert edits({"notes": text}) == []


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("The local <b>g</b>overment pays", "The local <b>g</b>overnment pays"),
        ("Towns <i>reci</i><i>eve</i> a grant", "Towns <i>recei</i><i>ve</i> a grant"),
        ("The local enviro&shy;ment suffers", "The local environ&shy;ment suffers"),
        ("<li>local goverment</li><li>ports</li>", "<li>local government</li><li>ports</li>"),
        ("The local goverment<br>pays", "The local government<br>pays"),
        ("The local&nbsp;goverment&rsquo;s debt", "The local&nbsp;government&rsquo;s debt"),
        ("The local goverment<sup>1</sup> pays", "The local government<sup>1</sup> pays"),
        ("<b>The local goverment</b><b>Ports</b>", "<b>The local government</b><b>Ports</b>"),
        ("See [the local goverment](https://example.org)", "See [the local government](https://example.org)"),
    ],
)
def test_a_typo_in_or_beside_markup_is_fixed_and_the_markup_stays(text, right):
    assert fixed(text) == right


def test_an_xml_element_ends_no_word(tmp_path):
    path = tmp_path / "tides.xml"
    path.write_text("<r><p>Each <b>O</b>bservation of the <i>boundarie</i>s by the local goverment</p></r>")
    [record] = read_records([str(path)])
    assert edits(record.data) == [("goverment", "government")]


def test_inline_markup_anywhere_changes_no_fix():
    chance = random.Random(1)
    marks = ["<b>", "</b>", '</span><span class="a">', "<wbr>", "&shy;", "<!-- x -->"]
    for _ in range(300):
        letters = list("The observation network maps the boundaries of the local goverment every year")
        for _ in range(4):
            letters.insert(chance.randrange(len(letters)), chance.choice(marks))
        text = "".join(letters)
        mended = fixed(text)
        assert re.findall("<.*?>|&.*?;", mended) == re.findall("<.*?>|&.*?;", text)
        assert re.sub("<.*?>|&.*?;", "", mended) in {
            f"The observation network maps the boundaries of the local {word} every year"
            for word in ("government", "goverment")
        }


@pytest.mark.parametrize(
    "code",
    [
        "SELECT adress, recieved FROM parcels WHERE lenght > 3",
        "select adress from parcels",
        "select p.id, count(*) as lenght\nfrom parcels p\njoin depots d on d.id = p.depot\norder by lenght desc",
        "with recieved as (select * from parcels) select adress from recieved",
        "update parcels set recieved = 1 where adress is null",
        "insert into parcels (adress, lenght) values (1, 2)",
        "CREATE TABLE parcels (adress text, lenght integer not null)",
        "state = 'done' and lenght is not null",
        "lenght >= 3 && adress != ''",
        "\n\n    for parcel in recieved:\n        print(parcel)\n",
        "\n~~~\nthe recieved parcels\n~~~\n",
        "\n```sql\nthe recieved parcels",
        "``the recieved `parcels` here``",
        "<pre><code><span>get</span> the recieved parcels</code></pre>",
        "<kbd>show the recieved parcels</kbd>",
        "{ parcels { depot { name } recieved adress } }",
        "{% if the recieved parcels %} and ${the adress}",
        "\n>>> recieved = parcels.count()",
        "\nrecieved <- read.csv(path)",
        "\nfrom parcels import recieved",
        "\n$ parcels list recieved",
        "We run select recieved from parcels to get it.",
        "Rows where recieved > 0 and lenght < 5 are kept.",
        "case when recieved then lenght else 0 end",
        "Run it with --sort recieved to see them.",
        "Example::\n\n  for each in recieved:\n      print(each)\n",
        "\n\n    # keep the rows\n    show recieved\n",
        "parcels export --column recieved --sort adress",
    ],
)
def test_code_in_a_text_is_left_alone(code):
    assert edits({"notes": f"Kept by the local goverment. Use this: {code}"}) == [("goverment", "government")]


@pytest.mark.parametrize(
    "record",
    [
        {"sql": "recieved parcels"},
        {"compiled_code": "load recieved from parcels"},
        {"filter": "recieved and not lost"},
        {"expression": "lenght * width"},
        {"config": {"post-hook": "analyze recieved"}},
        {"query": "the_depot:north AND recieved"},
        {"row": {"attendence": 3}, "shown": "attendence"},
        {"extra": '{"attendence": 3}', "shown": "attendence"},
        {"order_by": ["attendence"], "chart": {"y": "lenght"}},
        {"tests": [{"accepted_values": {"values": ["refered", "Refered to clinic"]}}]},
        {"columns": [{"name": "outcome", "values": ["Refered to clinic"]}], "usual": "Refered to clinic"},
        {"categories": [{"value": "refered", "label": "Sent on"}]},
        {"sort": "recieved desc", "rename": {"date": "lenght"}},
        {"variables": [{"codes": {"1": "refered"}, "categories": ["recieved", "treated"]}]},
        {"sample_rows": [{"remark": "parcel was recieved late"}]},
        {
            "resources": [
                {"name": "Goverment Spending 2020.xlsx", "href": "data/Annual Enviroment Report.pdf"}
            ]
        },
        {"path": "Shared Documents/Goverment Spending", "otherMat": {"@URI": "docs/Enviroment Report"}},
        {"bucket": "goverment-data", "username": "goverment", "layer_name": "enviroment"},
        {"extras": [{"key": "Update Frequncy", "value": "yearly"}]},
        {"onLine": {"name": {"CharacterString": "enviroment"}}},
        {"notes": 'The figures are in "Goverment Spending 2020.xlsx", and the sign reads enviroment [sic].'},
    ],
)
def test_a_field_of_code_or_data_is_left_alone(record):
    assert edits(record) == []


@pytest.mark.parametrize("key", ["notes", "url", "table"])
def test_a_sentence_is_read_whatever_its_key_or_its_last_word(key):
    assert edits({key: "The goverment publishes the figures in rates.csv"})


def test_a_key_that_prose_names_is_no_sure_typo():
    [finding] = check({"row": {"attendence": 3}, "notes": "Sort the rows by attendence first."})
    assert finding.confidence == "possible"


@pytest.mark.parametrize(
    "record",
    [
        {"notes": "Select a region from the list of the local goverment."},
        {"notes": "Users select towns from local goverment lists where they live."},
        {"notes": "Select goverment reports from 2010 onwards."},
        {"notes": "Run SELECT * FROM towns to list the local goverment areas."},
        {"notes": "Codes: 1 = local goverment, 2 = private"},
        {"notes": "The local goverment is null if the town is unknown."},
        {"notes": "Two sources:\n\n    The local goverment and the port."},
        {"notes": "\n    Kept for ports\n    by local goverment\n"},
        {"filter": "Households that work for the local goverment (AGE > 15)"},
        {"condition": "Only local goverment staff"},
        {"extras": [{"key": "owner", "value": "local goverment"}]},
        {"examples": [{"title": "Debts of local goverment"}]},
        {"variables": [{"name": "a", "label": "Works for local goverment"}]},
    ],
)
def test_prose_that_resembles_code_is_read(record):
    assert edits(record) == [("goverment", "government")]


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Each house-\r\n  hold gave in- formation", "Each household gave information"),
        ("Unemploy- ment in non-govern- mental work", "Unemployment in non-governmental work"),
        ("The popu- la- tion, per thous- and", "The population, per thousand"),
        ("THE POPU- LATION and its den\u00ad\nsity", "THE POPULATION and its density"),
        ("<p>The resident popu\u2010 lation.</p>", "<p>The resident population.</p>"),
    ],
)
def test_a_word_that_a_line_end_broke_is_joined(text, right):
    assert fixed(text) == right


@pytest.mark.parametrize(
    "text",
    [
        "The L- and S-band, pre- or post-war, in- to out-patients, and sector- or firm-level rows",
        "Staff re- sign the form- at the long- term co- operation desk",
        "Tests of hetero- scedasticity and popu- laton and popu-<br>lation",
        "See https://example.org/popu- lation and `popu- lation`",
    ],
)
def test_other_hyphens_stay_and_no_piece_is_corrected(text):
    assert fixed(text) == text
    assert not {wrong for wrong, _ in edits({"notes": text})} & {"lation", "laton", "popu", "scedasticity"}


@pytest.mark.parametrize(
    "text",
    [
        "If if doubt, use the later one.",
        "The list is is alphabetical order.",
        "Where data are missing is is the mean of the region.",
        "In some years is is higher.",
        "It it a survey of ports.",
        "This this a list of ports.",
        "Ports closed as as result.",
    ],
)
def test_a_doubled_word_that_may_be_another_word_is_no_exact_fix(text):
    assert [(each.rule, each.fix) for each in check({"notes": text})] == [("repeated_words", "guess")]


@pytest.mark.parametrize(
    "text",
    [
        "What it is is a list of ports.",
        "Sign in in the hall.",
        "Tasks carried out out of hours.",
        "The clerk spoken to to confirm it.",
    ],
)
def test_a_word_that_grammar_may_double_is_only_possible(text):
    assert [each.confidence for each in check({"notes": text})] == ["possible"]


def premises(**changes):
    rows = [record.data for record in read_records([str(FIXTURES / "quantity-unrelated-years.csv")])]
    rows[0] |= changes
    return {
        row["id"]: [(each.confidence, each.fix) for each in check(row, rows)] for row in rows[:1] + rows[28:]
    }


def test_the_year_of_a_law_or_in_a_link_is_not_changed():
    doubted = [("possible", "unknown")]
    assert {name: own for name, own in premises().items() if own} == {"P29": doubted, "P32": doubted}


@pytest.mark.parametrize(
    "text",
    [
        "The lizard Anolis scriptus lives on the island.",
        "Scans were taken with a Philips Achieva in the clinic.",
        "YEAR OF SALE YEAR OF SALE is the first column.",
        "We use TO to describe the traits.",
        "Le groupe d'âge et la limite d'âge.",
    ],
)
def test_a_name_a_species_or_a_heading_is_no_sure_slip(text):
    assert [each for each in check({"notes": text}) if each.sure] == []


@pytest.mark.parametrize(
    "text",
    [
        "See https://example.org/wiki/War_(1945-1939) for more",
        "See https://example.org/cafÃ©/menu for more",
        "Run `count (2019-2012)` first",
        "```\n# TODO: add a filter.\nrun()\n```",
    ],
)
def test_no_rule_about_wording_changes_a_link_or_code(text):
    assert [(each.confidence, each.suggested) for each in check({"notes": text})] == [("possible", text)]


def test_the_words_beside_a_link_are_still_mended():
    assert fixed("The cafÃ© at https://example.org/cafÃ©") == "The café at https://example.org/cafÃ©"


def test_a_variant_of_a_columns_name_is_not_sure():
    catalogue = [{"columns": [{"name": "Post code"}], "theme": "Post code"}] * 40
    odd = {"columns": [{"name": "Postcode"}], "theme": "Postcode"}
    found = check(odd, [*catalogue, odd])
    assert [(each.path, each.confidence) for each in found] == [
        ("columns[0].name", "possible"),
        ("theme", "sure"),
    ]
