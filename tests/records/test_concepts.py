import random
from datetime import date

import pytest

from catalogues import dataset
from reviewfleet.catalogue.concepts import index_concepts
from reviewfleet.records.concepts import CONCEPTS, Described, dialect_of
from reviewfleet.records.concepts.dates import read_date
from reviewfleet.records.concepts.dialects import dialects
from reviewfleet.records.concepts.routes import dead_end, follow, parse_route, route_to
from reviewfleet.records.concepts.values import says_nothing
from reviewfleet.records.paths import nearest, value_at
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import Record

T, D, L, P, U = (
    "Tides",
    "Heights of the tide",
    "CC0-1.0",
    "Harbour Authority",
    "https://example.org/tides.csv",
)


def text(value):
    return {"CharacterString": value}


def field(name, value):
    return {"typeName": name, "multiple": False, "typeClass": "primitive", "value": value}


RECORDS = {
    "ckan": {
        "name": "tides",
        "title": T,
        "notes": D,
        "license_id": L,
        "organization": {"name": "ha", "title": P},
        "resources": [{"url": U}],
    },
    "jkan": {
        "schema": "default",
        "title": T,
        "notes": D,
        "license": L,
        "organization": P,
        "resources": [{"url": U}],
    },
    "dcat": {
        "@type": "dcat:Dataset",
        "dct:title": {"@value": T, "@language": "en"},
        "dct:description": {"en": D},
        "dct:publisher": {"@id": "https://example.org/ha", "foaf:name": P},
        "dcat:distribution": {"dcat:accessURL": {"@id": U}, "dct:license": L},
    },
    "dcat-us": {
        "accessLevel": "public",
        "title": T,
        "description": D,
        "license": L,
        "publisher": {"name": P},
        "distribution": [{"downloadURL": U}],
    },
    "stac": {
        "stac_version": "1.0.0",
        "title": T,
        "description": D,
        "license": L,
        "providers": [{"name": "A Cloud", "roles": ["host"]}, {"name": P, "roles": ["producer"]}],
        "assets": {"data": {"href": U}},
    },
    "datacite": {
        "attributes": {
            "doi": "10.5072/tides",
            "titles": [{"title": T}],
            "descriptions": [{"descriptionType": "Abstract", "description": D}],
            "rightsList": [{"rightsIdentifier": L}],
            "publisher": {"name": P},
            "url": U,
        }
    },
    "dataverse": {
        "persistentUrl": U,
        "publisher": P,
        "latestVersion": {
            "license": {"name": L},
            "files": [{"label": "tides.csv"}],
            "metadataBlocks": {
                "citation": {
                    "fields": [
                        field("title", T),
                        field("dsDescription", [{"dsDescriptionValue": field("dsDescriptionValue", D)}]),
                    ]
                }
            },
        },
    },
    "ddi": {
        "stdyDscr": {
            "citation": {"titlStmt": {"titl": T}, "distStmt": {"distrbtr": {"@abbr": "HA", "#text": P}}},
            "stdyInfo": {"abstract": D},
            "dataAccs": {"useStmt": {"conditions": L}},
        },
        "fileDscr": {"@URI": U, "fileTxt": {"fileName": "tides.csv"}},
    },
    "nada": {
        "series_description": {
            "name": T,
            "definition_long": D,
            "license": [{"name": L}],
            "authoring_entity": [{"name": P}],
        }
    },
    "iso-19139": {
        "contact": {"CI_ResponsibleParty": {"organisationName": text(P)}},
        "identificationInfo": {
            "MD_DataIdentification": {
                "citation": {"CI_Citation": {"title": text(T)}},
                "abstract": text(D),
                "resourceConstraints": {"MD_LegalConstraints": {"otherConstraints": text(L)}},
            }
        },
        "distributionInfo": {
            "MD_Distribution": {
                "transferOptions": {
                    "MD_DigitalTransferOptions": {"onLine": {"CI_OnlineResource": {"linkage": {"URL": U}}}}
                }
            }
        },
    },
    "schema-org": {
        "@type": "Dataset",
        "name": T,
        "description": D,
        "license": L,
        "publisher": {"name": P},
        "distribution": [{"contentUrl": U}],
    },
    "frictionless": {
        "name": "tides",
        "title": T,
        "description": D,
        "licenses": [{"name": L}],
        "contributors": [{"title": P, "role": "publisher"}],
        "resources": [{"path": U}],
    },
}
UNKNOWN = [
    {"Dataset Title": T, "Abstract": D, "Licence type": L, "Owner": P, "Download URL": U},
    {"Titre du jeu de données": T, "Résumé": D, "Licence": L, "Producteur": P, "Fichiers": [{"href": U}]},
    {"metadata": {"titel": T, "beschreibung": D, "lizenz": L, "herausgeber": P, "ressourcen": [{"url": U}]}},
]


def sort_of(*records, given=None):
    return index_concepts([Record(each, "") for each in records], given or {}).sort_of(records[0])


@pytest.mark.parametrize(("name", "record"), [*RECORDS.items(), *(("", each) for each in UNKNOWN)])
def test_each_standard_and_each_language_gives_the_same_concepts(name, record):
    described = Described(record, sort_of(record).mapping)

    assert dialect_of(record).name == name
    assert [described.text(each) for each in ("title", "description", "licence", "publisher")] == [T, D, L, P]
    links = [
        each.text
        for at in described.distributions
        for kind in ("access_url", "download_url")
        for each in described.of_distribution(at, kind)
    ]
    assert links == [U] * (name != "nada")


def test_every_declared_route_is_well_formed():
    for dialect in dialects().values():
        assert {*dialect.concepts, *dialect.needs, *dialect.extras, *dialect.styles} <= CONCEPTS.keys()
        assert all(parse_route(route) for routes in dialect.concepts.values() for route in routes)


def test_real_files_have_their_standard_and_a_title(corpus):
    for folder in ("ckan", "datacite", "dataverse", "dcat-us", "frictionless", "nada", "schema-org"):
        record = next(read_records([str(corpus / "formats" / folder)])).data
        assert dialect_of(record).name == folder
        assert Described(record, dialect_of(record).concepts).has("title")


def test_a_heading_counts_only_if_its_values_fit():
    sort = sort_of(
        {"name": "tides-2020", "updated": "by the clerk", "published": True, "notes": "Heights of the tide"}
    )
    assert sort.inferred == {"description": ["notes"]}


def test_a_lesser_heading_yields_to_a_plain_one():
    assert sort_of(
        {"name": "Tide tables", "notes": "See the clerk", "title": T, "description": D}
    ).inferred == {
        "title": ["title"],
        "description": ["description"],
    }


def test_a_portals_own_fields_are_inferred_beside_the_declared_ones():
    record = RECORDS["ckan"] | {
        "extras": [{"key": "harvester", "value": "x"}, {"key": "update_frequency", "value": "monthly"}]
    }
    assert [each.steps for each in Described(record, sort_of(record).mapping).values("frequency")] == [
        ("extras", 1, "value")
    ]


def test_the_curator_corrects_a_concept_or_says_that_there_is_none():
    record = dataset(1, kept={"by": "Parks Office"})
    described = Described(record, sort_of(record, given={"publisher": ["kept.by"], "licence": []}).mapping)
    assert described.text("publisher") == "Parks Office"
    assert not described.knows("licence")


def test_a_record_that_lost_its_standards_sign_stays_with_its_siblings():
    whole = RECORDS["dcat-us"]
    assert (
        sort_of({key: value for key, value in whole.items() if key != "accessLevel"}, whole, whole).id
        == "dcat-us"
    )


def test_a_publisher_that_is_only_an_address_has_the_name_that_another_record_gives_it():
    records = [RECORDS["dcat"], RECORDS["dcat"] | {"dct:publisher": "https://example.org/ha"}]
    index = index_concepts([Record(each, "") for each in records], {})
    assert [index.organisations.publisher_of(index.describe(each)) for each in records] == [P, P]


def test_a_route_finds_any_key_and_ends_where_one_could_be_added():
    dice = random.Random(5)
    for _ in range(300):
        keys = ["".join(dice.choices('ab .[]"|*?:é', k=dice.randint(0, 4))) for _ in range(3)]
        record = {keys[0]: [{keys[1]: {keys[2]: 7}}]}
        route = route_to(keys[2], route_to(keys[1], route_to(keys[0])))
        assert [value_at(record, steps) for steps, _ in follow(record, route)] == [7]
        record[keys[0]][0][keys[1]] = {"other": 1}
        assert dead_end(record, route, {})[:3] == (keys[0], 0, keys[1])
        assert nearest(record, dead_end(record, route, {})) == ({"other": 1}, False)


@pytest.mark.parametrize(
    "value",
    [
        "No licence",
        "License Not Specified",
        "notspecified",
        "Uncategorised",
        "unknown",
        "N/A",
        "-",
        "<p>&nbsp;</p>",
        "{{title}}",
        "[Insert title here]",
        "keine Angabe",
        "Non renseignée",
        "sin datos",
    ],
)
def test_a_value_can_say_nothing(value):
    assert says_nothing(value)


@pytest.mark.parametrize(
    "value", ["No licence is needed", "Unknown soldiers", "Nonesuch", "0", "<b>Tides</b>", "Todo", "+"]
)
def test_a_value_that_looks_so_can_say_something(value):
    assert not says_nothing(value)


@pytest.mark.parametrize(
    ("written", "first", "last"),
    [
        ("2020-02-03T10:00:00+01:00", (2020, 2, 3), (2020, 2, 3)),
        ("2020-02", (2020, 2, 1), (2020, 2, 29)),
        ("03/02/2020", (2020, 2, 3), (2020, 3, 2)),
        ("13/02/2020", (2020, 2, 13), (2020, 2, 13)),
        ("3.2.2020", (2020, 2, 3), (2020, 2, 3)),
        ("February 3, 2020", (2020, 2, 3), (2020, 2, 3)),
    ],
)
def test_a_date_spans_every_day_that_it_can_mean(written, first, last):
    assert read_date(written) == (date(*first), date(*last))
