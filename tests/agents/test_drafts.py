"""What code makes of a filler's answer: the catalogue's shapes, and the checks on sources."""

import pytest

from reviewfleet.agents.assets import Assets
from reviewfleet.agents.drafts.checking import checked
from reviewfleet.agents.drafts.draft import Draft
from reviewfleet.agents.drafts.facts import states_date
from reviewfleet.findings.grades import Untrusted
from reviewfleet.records.record import Record
from reviewfleet.store.profile import Profile
from reviewfleet.submission.estimate import drafting_tasks
from reviewfleet.submission.plan import plan
from reviewfleet.submission.submitter import batch_index

SPEC = plan(None, Assets().load("fill.yml"), preset=None, instructions=None, model=None, fill=True)
CKAN = {"license_id": "cc-by", "title": "Rain"}
DCAT_US = {
    "accessLevel": "public",
    "title": "Rain",
    "publisher": {"name": "Met"},
    "description": "Daily rain.",
}


def task_of(record, sibling=None):
    records = [Record(each, "") for each in (record, *(map(sibling, range(9)) if sibling else ()))]
    tasks = drafting_tasks(SPEC, records[:1], batch_index(SPEC, records), Profile(), None)
    return tasks[0] if tasks else None


def drafted(record, sibling, **wanted):
    task = task_of(record, sibling)
    for concept, values in wanted.items():
        task.keep(concept, Draft(values=values, language="fr", evidence=[]), "model")
    task.suggest("filler")
    return {each.path: each.suggested for each in task.slice.findings() if each.fix == "guess"}


def iso(**fields):
    citation = {"CI_Citation": {"title": {"CharacterString": "Rain"}}}
    return {"identificationInfo": {"MD_DataIdentification": {"citation": citation, **fields}}}


def field(name, value, kind="primitive"):
    return {"typeName": name, "multiple": isinstance(value, list), "typeClass": kind, "value": value}


def dataverse(*fields):
    return {"metadataBlocks": {"citation": {"fields": [field("title", "Rain"), *fields]}}}


def compound(name, inner, *texts):
    return field(name, [{inner: field(inner, each)} for each in texts], "compound")


def ckan(number):
    return CKAN | {
        "tags": [{"id": f"{number}{each}", "name": each, "vocabulary_id": "v"} for each in "xy"],
        "groups": [{"id": "7", "name": "env", "title": "Environment"}],
        "extras": [
            {"key": "spatial_coverage", "value": "Fife"},
            {"key": "temporal", "value": "2001 to 2003"},
        ],
    }


ISO, FIELDS = "identificationInfo.MD_DataIdentification", "metadataBlocks.citation.fields[1]"
ROW = {"title": "Rain", "description": "Daily rain."}
SHAPES = {
    "ckan": (
        CKAN | {"tags": [{"id": "1", "name": "unknown"}], "groups": []},
        ckan,
        {"keywords": ["a", "b"], "themes": ["Environment"], "period": ["2019-05", "2020"]},
        {
            "tags": [{"name": "a"}, {"name": "b"}],
            "groups": [{"name": "env", "title": "Environment"}],
            "extras[0]": {"key": "temporal", "value": "2019 to 2020"},
        },
    ),
    "table": (
        ROW | {"keywords": ""},
        lambda number: ROW | {"keywords": f"x{number}|y"},
        {"keywords": ["a", "b"]},
        {"keywords": "a|b"},
    ),
    "tagged": (
        {"title": "Pluie"},
        lambda _: {"title": "Rain", "description": {"@lang": "en", "#text": "Daily rain."}},
        {"description": ["Texte."]},
        {"description": {"@lang": "fr", "#text": "Texte."}},
    ),
    "iso": (
        iso(abstract={"@nilReason": "missing"}),
        lambda _: iso(
            abstract={"CharacterString": "Daily."},
            descriptiveKeywords={"MD_Keywords": {"keyword": [{"CharacterString": each} for each in "xy"]}},
        ),
        {"description": ["Text."], "keywords": ["a", "b"]},
        {
            f"{ISO}.abstract": {"CharacterString": "Text."},
            f"{ISO}.descriptiveKeywords": {
                "MD_Keywords": {"keyword": [{"CharacterString": each} for each in "ab"]}
            },
        },
    ),
    "lone iso": (iso(), None, {"description": ["Text."]}, {f"{ISO}.abstract": {"CharacterString": "Text."}}),
    "dataverse": (
        dataverse(),
        lambda _: dataverse(compound("keyword", "keywordValue", "x", "y")),
        {"keywords": ["a", "b"]},
        {FIELDS: compound("keyword", "keywordValue", "a", "b")},
    ),
    "lone dataverse": (
        dataverse(),
        None,
        {"description": ["Text."]},
        {FIELDS: compound("dsDescription", "dsDescriptionValue", "Text.")},
    ),
    "dcat-us": (
        DCAT_US | {"description": "{{description}}"},
        lambda _: DCAT_US | {"temporal": "2000-01-15T00:45:00Z/2010-01-15T00:06:00Z"},
        {"period": ["2019", "2020-02"], "keywords": ["a"], "description": ["Text."]},
        {"temporal": "2019-01-01T00:00:00Z/2020-02-29T23:59:59Z", "keyword": ["a"], "description": "Text."},
    ),
    "a period that goes on has no such form": (
        DCAT_US,
        lambda _: DCAT_US | {"temporal": "2000-01-15/2010-01-15"},
        {"period": ["2019"]},
        {},
    ),
    "a period in two columns": (
        ROW | {"Start date": "", "End date": ""},
        lambda _: ROW | {"Start date": "2000-01-15", "End date": "2010-01-15"},
        {"period": ["2019", "2020"]},
        {"Start date": "2019-01-01", "End date": "2020-12-31"},
    ),
    "a period in two columns that goes on": (
        ROW | {"licence": "MIT"},
        lambda _: ROW | {"temporal_start": "2000", "temporal_end": "2010"},
        {"period": ["2019"]},
        {"temporal_start": "2019"},
    ),
    "few words": (ROW, None, {"description": ["Text."]}, {"description": "Text."}),
    "thin": (
        ROW | {"description": "rain"},
        lambda _: ROW,
        {"description": ["Text."]},
        {"description": "Text."},
    ),
}


@pytest.mark.parametrize(("record", "sibling", "wanted", "expected"), SHAPES.values(), ids=SHAPES)
def test_a_draft_takes_the_catalogues_shape(record, sibling, wanted, expected):
    assert drafted(record, sibling, **wanted) == expected


def test_a_files_name_may_give_only_the_month():
    assert states_date("rain202308.zip", "2023-08") and not states_date("rain202308.zip", "2023-08-01")


def test_two_gaps_that_lack_one_parent_each_add_their_own_item():
    task = task_of(CKAN, ckan)
    place, period = (
        task.wanted[concept].mended(Draft(values=values, evidence=[]), task.examples)[0]
        for concept, values in (("place", ["Oban"]), ("period", ["2019", "2020"]))
    )
    assert (place.path, place.suggested) == ("extras[0]", {"key": "spatial_coverage", "value": "Oban"})
    assert (period.path, period.suggested["key"]) == ("extras[0]", "temporal")


def test_no_model_is_asked_for_a_place_that_the_catalogue_gives_as_a_box():
    record = DCAT_US | {"keyword": ["a"], "description": "Rain on each day, by gauge."}
    assert task_of(record, lambda _: DCAT_US | {"spatial": "-3.1,55.2,-2.0,56.0"}) is None


@pytest.mark.parametrize("extras", [[], [{"key": "spatial_coverage", "value": "Oban"}]])
def test_a_period_in_two_of_ckans_extras_gets_both_ends(extras):
    def ends(start, end):
        return [
            {"key": "temporal_coverage-from", "value": start},
            {"key": "temporal_coverage-to", "value": end},
        ]

    place = {"key": "spatial_coverage", "value": "Fife"}
    task = task_of(CKAN | {"extras": extras}, lambda _: CKAN | {"extras": [place, *ends("2001", "2003")]})
    found = task.wanted["period"].mended(Draft(values=["2019", "2020"], evidence=[]), task.examples)
    assert [each.suggested for each in found] == ends("2019", "2020")
    assert {each.path for each in found} == {f"extras[{len(extras)}]"}


def test_a_description_of_few_words_is_a_sure_finding_only_with_a_fuller_draft():
    task = task_of(ROW | {"method": "read from gauges"})
    assert [(each.rule, each.sure) for each in task.slice.findings()] == [("thin_description", False)]

    def check(text):
        raw = {"values": [text], "quotes": [{"source": "record", "text": "gauges"}]}
        return checked(raw, task.wanted["description"], task.sources, [], "en")

    with pytest.raises(Untrusted, match="says no more"):
        check("Gauges.")
    task.keep("description", check("Daily rain, read from gauges."), "model")
    task.suggest("filler")
    assert [(each.fix, each.sure) for each in task.slice.findings()] == [("guess", True)]
    for text in ("See <a href='/rain'>this</a>", "市内の十四か所の観測所で測った毎日の降水量"):
        assert task_of(ROW | {"description": text}) is None


RECORD = {
    "title": "Rain in Oban",
    "modified": "2024-03-01",
    "publisher": "Met",
    "licence": "cc-by",
    "method": "Read at 14 gauges, from May 2019 to 2021/22.",
}
OWN, SIBLING = ("record", "at 14 Gauges, from May 2019 to 2021/22"), ("s1", "Leith in 1998")


@pytest.fixture(scope="module")
def answer():
    sibling = {"description": "Rain at Leith in 1998.", "keywords": ["x"], "theme": ["Weather"]}
    task = task_of(RECORD, lambda _: RECORD | sibling | {"spatial": "Leith", "temporal": "1998/1999"})

    def check(concept, values, *quotes):
        raw = {"values": values, "quotes": [{"source": name, "text": text} for name, text in quotes]}
        return checked(raw, task.wanted[concept], task.sources, task.examples.listed["themes"], "en")

    return check


def test_a_sound_draft_keeps_its_quotes_as_the_source_has_them(answer):
    draft = answer("description", ["Rain at 14 gauges in Oban since 2019."], OWN)
    assert [(each.path, each.text) for each in draft.evidence] == [
        ("method", "method says: at 14 gauges, from May 2019 to 2021/22")
    ]
    assert answer("period", ["2019-05", "2022"], OWN).values == ["2019-05", "2022"]
    assert answer("themes", ["weather", "Sport"], OWN).values == ["Weather"]
    assert answer("keywords", ["rain", "glasgow", "Oban", "1998", "Rain"], OWN, SIBLING).values == [
        "Rain",
        "Oban",
    ]


@pytest.mark.parametrize(
    ("concept", "values", "quotes", "reason"),
    [
        ("description", ["Rain."], [], "quotes no source"),
        ("description", ["Rain."], [OWN, ("record", "at 15 gauges")], "does not say"),
        ("description", ["Rain."], [("record", "4 gauges")], "does not say"),
        ("description", ["Rain."], [("p1", "rain")], "no source 'p1'"),
        ("description", ["Rain."], [SIBLING], "only other records"),
        ("description", ["Rain at 41 gauges."], [OWN], "lack '41'"),
        ("description", ["Rain at twelve gauges."], [OWN], "lack 'twelve'"),
        ("description", ["Rain in 1998."], [OWN, SIBLING], "lack '1998'"),
        ("description", ["Rain at Leith."], [OWN], "lack 'Leith'"),
        ("description", ["Glasgow has rain."], [OWN], "lack 'Glasgow'"),
        ("description", ["See www.example.org."], [OWN], "lack 'www.example.org'"),
        ("description", ["Rain in Oban."], [OWN], "repeats the title"),
        ("description", ["<script>rain</script>"], [OWN], "not plain text"),
        ("description", ["unknown"], [OWN], "says nothing"),
        ("themes", ["Sport"], [OWN], "not one of the catalogue's"),
        ("place", ["Oban, Scotland"], [OWN], "lack 'Scotland'"),
        ("period", ["1998", "1998"], [OWN, SIBLING], "has the date 1998"),
        ("period", ["2024", "2024"], [("record", "2024-03-01")], "has the date 2024"),
        ("period", ["2019-06", "2021"], [OWN], "has the date 2019-06"),
        ("period", ["2021", "2019"], [OWN], "first and a last"),
    ],
)
def test_a_draft_without_support_is_refused(answer, concept, values, quotes, reason):
    with pytest.raises(Untrusted, match=reason):
        answer(concept, values, *quotes)


@pytest.mark.parametrize("text", ["31.12.2003", "31 décembre 2003", "rain_20031231.csv", "Dec 31, 2003"])
def test_a_date_may_be_written_in_any_way(text):
    assert states_date(text, "2003-12-31") and not states_date(text, "2003-11-30")
