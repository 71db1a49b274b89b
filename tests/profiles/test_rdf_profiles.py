import pytest

from reviewfleet.checks.profiles.registry import load_profile, violations
from reviewfleet.records.reading import read_records
from reviewfleet.records.statements import DCAT, PREFIXES

HEAD = (
    "@prefix : <https://example.org/> ."
    + "".join(f"@prefix {k}: <{v}> ." for k, v in PREFIXES.items())
    + "\n"
)
DCT, EU = PREFIXES["dct"], "http://publications.europa.eu/resource/authority"
XML = f'<rdf:RDF xmlns:rdf="{PREFIXES["rdf"]}" xmlns:dcat="{DCAT}" xmlns:dct="{DCT}">\n{{}}</rdf:RDF>'
NAMED = 'dct:title "Tides" ; dct:description "By the hour."'


def test_namespaces_datatypes_and_kinds_of_value_count(hold):
    found = hold(
        "dcat-ap",
        HEAD
        + f""":a a dcat:Dataset ; <http://purl.org/dc/elements/1.1/title> "Tides" ; dct:description "By the hour." ;
        dcat:landingPage :home, "https://example.org/b" ;
        dct:accrualPeriodicity <{EU}/frequency/annual> ;
        dcat:distribution [ a dcat:Distribution ; dcat:byteSize 12 ; dct:issued "31/03/2024"^^xsd:date ] .""",
        "ttl",
    )
    assert {path: (each.line, each.suggestion and each.suggested) for path, each in found.items()} == {
        "dct:title": (2, None),
        "landingPage[1]": (3, None),
        "accrualPeriodicity": (4, f"{EU}/frequency/ANNUAL"),
        "distribution.accessURL": (5, None),
        "distribution.byteSize": (5, None),
        "distribution.issued": (5, "2024-03-31"),
    }
    assert found["distribution.accessURL"].issue == "DCAT-AP requires dcat:accessURL for a Distribution."


@pytest.mark.parametrize(
    ("suffix", "content", "path"),
    [
        ("nt", f'<a:a> <{PREFIXES["rdf"]}type> <{DCAT}Dataset> .\n<a:a> <{DCT}title> "T" .\n', "description"),
        ("rdf", XML.format("<dcat:Dataset><dct:title>T</dct:title></dcat:Dataset>"), "description"),
        (
            "rdf",
            XML.format('<dcat:DataService><dcat:endpointURL rdf:resource="a:a"/></dcat:DataService>'),
            "DataService.title",
        ),
        ("jsonld", {"@context": {"d": DCT}, "@type": f"{DCAT}Dataset", "d:title": "T"}, "d:description"),
        (
            "jsonld",
            {"@type": "dcat:Dataset", "dct:title": "T", "dcat:landingPage": "https://a.org"},
            "dct:description",
        ),
        (
            "jsonld",
            [{"@id": "a:a", "@type": [f"{DCAT}Dataset"], f"{DCT}title": "T"}],
            f'["{DCT}description"]',
        ),
        (
            "jsonld",
            {
                "@context": {
                    "@vocab": DCT,
                    "Dataset": f"{DCAT}Dataset",
                    "title": {"@container": "@language"},
                },
                "@graph": [
                    {"@id": "a:a", "@type": "Dataset", "title": {"en": "T"}, "description": "D"},
                    {"@id": "a:b", "@type": "Dataset", "title": {"en": "T"}},
                ],
            },
            "description",
        ),
    ],
)
def test_a_missing_property_is_named_as_the_file_would_write_it(hold, suffix, content, path):
    assert list(hold("dcat-ap", content, suffix)) == [path]


def test_a_context_on_the_web_is_named_and_gives_no_false_findings(hold):
    [finding] = hold(
        "dcat-ap", {"@context": "https://example.org/c", "@type": "dcat:Dataset", "title": "T"}
    ).values()
    assert "https://example.org/c" in finding.evidence[0].text


def test_a_mistyped_class_does_not_pass_unseen(hold):
    [finding] = hold("dcat-ap", f"{HEAD} :a a dcat:dataset ; {NAMED} .", "ttl", advice=True).values()
    assert (finding.path, "such as dcat:Dataset" in finding.issue) == ("@type", True)


def test_a_shared_node_is_known_to_every_dataset_and_reported_once(hold, tmp_path):
    data = HEAD + "".join(f":d{n} a dcat:Dataset ; {NAMED} ; dct:publisher :p .\n" for n in range(3))
    data += ":p a foaf:Agent ; foaf:mbox <mailto:a@example.org> ."
    assert list(hold("dcat-ap", data, "ttl")) == ["publisher.name"]
    assert [len(violations(each)) for each in read_records([str(tmp_path / "records.ttl")])] == [1, 0, 0]
    shape = "[ sh:path dct:publisher ; sh:class foaf:Agent ; sh:node [ sh:path foaf:mbox ; sh:minCount 1 ] ]"
    (tmp_path / "own.ttl").write_text(f"{HEAD} :S sh:targetClass dcat:Dataset ; sh:property {shape} .")
    assert hold(str(tmp_path / "own.ttl"), data, "ttl") == {}
    # Too large to go with every record, and its mailbox comes last.
    large = data.replace("foaf:mbox", "".join(f'foaf:nick "{n}" ; ' for n in range(200)) + "foaf:mbox")
    assert hold(str(tmp_path / "own.ttl"), large, "ttl") == {}
    last = list(read_records([str(tmp_path / "records.ttl")]))[-1]
    assert len(load_profile(str(tmp_path / "own.ttl")).surroundings(last).triples) < 10


@pytest.mark.parametrize(
    ("constraint", "good", "bad"),
    [
        ("sh:path :p ; sh:maxCount 1", ":p 1, 1", ":p 1, 2"),
        ("sh:path :p ; sh:datatype xsd:date", ':p "2024-02-29"^^xsd:date', ':p "2023-02-29"^^xsd:date'),
        ("sh:path :p ; sh:minExclusive 1", ":p 1.5", ":p 1"),
        ("sh:path :p ; sh:maxLength 2", ':p "ab"', ':p "abc"'),
        ('sh:path :p ; sh:pattern "^a" ; sh:flags "i"', ':p "Ab"', ':p "b"'),
        ('sh:path :p ; sh:languageIn ("en")', ':p "a"@en-GB', ':p "a"'),
        ("sh:path :p ; sh:uniqueLang true", ':p "a"@en, "b"@fr', ':p "a"@en, "b"@en'),
        ("sh:path :p ; sh:in (:a 1)", ":p :a", ':p "1"'),
        ("sh:path :p ; sh:hasValue :a", ":p :a, :b", ":p :b"),
        ("sh:path :p ; sh:lessThan :q", ":p 2 ; :q 10", ":p 10 ; :q 2"),
        ("sh:path :p ; sh:disjoint :q", ":p 1 ; :q 2", ":p 1 ; :q 1"),
        ("sh:path :p ; sh:class :A", ":p [ a :B ] . :B rdfs:subClassOf :A", ":p [ a :B ]"),
        ("sh:path :p ; sh:not [ sh:nodeKind sh:IRI ]", ":p 1", ":p :a"),
        ("sh:path :p ; sh:xone ([ sh:minLength 1 ] [ sh:minLength 2 ])", ':p "a"', ':p "ab"'),
        ("sh:path :p ; sh:qualifiedValueShape [ sh:in (1) ] ; sh:qualifiedMinCount 1", ":p 1, 2", ":p 2"),
        ("sh:path (:p :q) ; sh:minCount 1", ":p [ :q 1 ]", ":p [ :r 1 ]"),
        ("sh:path [ sh:oneOrMorePath :p ] ; sh:maxCount 1", ":p :x", ":p [ :p 1 ]"),
        (
            "sh:path :p ; sh:node [ sh:closed true ; sh:property [ sh:path :q ] ]",
            ":p [ :q 1 ]",
            ":p [ :r 1 ]",
        ),
    ],
)
def test_shacl_core(hold, tmp_path, constraint, good, bad):
    (own := tmp_path / "own.ttl").write_text(f"{HEAD} :S sh:targetClass :T ; sh:property [ {constraint} ] .")
    assert hold(str(own), f"{HEAD} :x a :T ; {good} .", "ttl") == {}
    [path] = hold(str(own), f"{HEAD} :x a :T ; {bad} .", "ttl")
    assert path.startswith("p")


def test_what_is_not_core_is_named(tmp_path):
    (tmp_path / "own.ttl").write_text(
        f'{HEAD} :S sh:targetClass :T ; sh:sparql [ sh:select "" ] ; sh:mincount 1 .'
    )
    assert load_profile("own.ttl", tmp_path).ignored() == ["sh:sparql", "sh:mincount"]


@pytest.mark.parametrize("context", ["https://schema.org", {"@vocab": "https://schema.org/"}])
def test_schema_org(hold, context):
    whole = {"@type": "Dataset", "name": "The sea", "description": "All about it. " * 5}
    record = whole | {
        "@context": context,
        "description": "Short.",
        "isPartOf": whole,
        "distribution": [{"name": "a"}],
    }
    assert set(hold("schema-org", record)) == {"description", "distribution[0].contentUrl"}
    advice = hold("schema-org", record, advice=True)
    assert "license" in advice and not any(path.startswith("isPartOf") for path in advice)


@pytest.mark.parametrize(
    ("name", "demands", "advice"),
    [
        ("dcat-ap-3.0.1/html/examples/example-bee-population.ttl", 0, 6),
        ("dcat-ap-3.0.1/html/examples/example-bee-population-dataset-frequency.ttl", 2, 7),
        ("dcat-ap-3.0.1/html/examples/example-bee-population-dataset-series.ttl", 5, 16),
        ("dcat-ap-2.1.1/examples/example1.nt", 0, 16),
        ("dcat-ap-2.1.1/examples/example2.nt", 0, 15),
    ],
)
def test_the_official_examples_get_as_many_findings_as_from_pyshacl(corpus, name, demands, advice):
    profile, records = load_profile("dcat-ap"), read_records([str(corpus.parent / "standards" / name)])
    verdicts = [profile.judge(each.data, profile.surroundings(each)) for each in records]
    assert [sum(map(len, kind)) for kind in zip(*verdicts, strict=True)] == [demands, advice]
