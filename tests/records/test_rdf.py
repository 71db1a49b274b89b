import io
import random
import re
from itertools import pairwise
from pathlib import Path

import pytest

from reviewfleet.checks.common.texts import every_passage
from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.locations import Locator
from reviewfleet.records.paths import leaves, value_at
from reviewfleet.records.reading import read_records

INPUTS = Path(__file__).parent / "inputs"
DCAT = "http://www.w3.org/ns/dcat#"
PREFIXES = f"@prefix dcat: <{DCAT}> .\nPREFIX dct: <http://purl.org/dc/terms/>\n@prefix : <urn:x:> .\n"


def rdf(body):
    return (
        f'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:d="{DCAT}"\n'
        f' xmlns="http://purl.org/dc/terms/">\n{body}</r:RDF>'
    )


# One catalogue, as different programs write it.
CATALOGUES = {
    "nested.rdf": rdf("""<d:Catalog r:about="urn:x:c" title="Town mark"><d:dataset>
<d:Dataset r:about="urn:x:1"><identifier>one</identifier><title xml:lang="fr">Une mark</title>
 <d:distribution><d:Distribution><title>File &amp; mark</title></d:Distribution></d:distribution>
 <publisher><r:Description r:about="urn:x:p"><title>Office mark</title></r:Description></publisher>
</d:Dataset></d:dataset><d:dataset><d:Dataset r:about="urn:x:2"><title>Two mark</title>
 <publisher r:resource="urn:x:p"/></d:Dataset></d:dataset></d:Catalog>"""),
    "side-by-side.xml": rdf("""<d:Distribution r:nodeID="f"><title><![CDATA[File & mark]]></title></d:Distribution>
<d:Dataset r:about="urn:x:1" xml:lang="fr"><identifier xml:lang="">one</identifier><title>Une mark</title>
 <d:distribution r:nodeID="f"/><publisher r:resource="urn:x:p"/></d:Dataset>
<d:Catalog r:about="urn:x:c"><title>Town mark</title><d:dataset r:resource="urn:x:1"/></d:Catalog>
<d:Dataset r:about="urn:x:2"><title>Two mark</title><publisher r:resource="urn:x:p"/></d:Dataset>
<r:Description r:about="urn:x:p" title="Office mark"/>"""),
    "descriptions.rdf": rdf(f"""<r:Description r:about="urn:x:1"><r:type r:resource="{DCAT}Dataset"/>
 <d:distribution r:parseType="Resource"><r:type r:resource="{DCAT}Distribution"/>
  <title>File &#38; mark</title></d:distribution>
 <publisher r:resource="urn:x:p" title="Office mark"/></r:Description>
<r:Description r:about="urn:x:2" r:type="{DCAT}Dataset"><title>Two mark</title>
 <publisher r:resource="urn:x:p"/></r:Description>
<r:Description r:about="urn:x:c"><r:type r:resource="{DCAT}Catalog"/><title>Town mark</title></r:Description>
<r:Description r:about="urn:x:1"><identifier>one</identifier><title xml:lang="fr">Une mark</title></r:Description>
"""),
    "grouped.ttl": PREFIXES
    + r'''
:c a dcat:Catalog ; dct:title 'Town mark' ; dcat:dataset :1, :2 .  # A "comment".
:1 a dcat:Dataset ; dct:identifier "one"^^:text ; dct:title """Une mark"""@fr ;;
   dcat:distribution [ a dcat:Distribution ; dct:title "File \u0026 mark" ; ] ; dct:publisher :p.
:2 a dcat:Dataset ; dct:title "Two mark" ; dct:publisher <urn:x:p> .
:p dct:title "Office mark" .''',
    "scattered.ttl": PREFIXES
    + """_:f dct:title "File & mark" . :1 dct:title "Une mark"@fr . :2 dct:title '''Two mark''' .
:p dct:title "Office mark" . :1 dcat:distribution _:f . _:f a dcat:Distribution . :2 a dcat:Dataset .
:1 dct:publisher :p . :c dct:title "Town mark" . :2 dct:publisher :p . :1 a dcat:Dataset .
:c a dcat:Catalog . :1 dct:identifier "one" .""",
}
RECORDS = [
    {
        "@id": "urn:x:1",
        "@type": f"{DCAT}Dataset",
        "identifier": "one",
        "title": {"@lang": "fr", "#text": "Une mark"},
        "distribution": {"@type": f"{DCAT}Distribution", "title": "File & mark"},
        "publisher": {"@id": "urn:x:p", "title": "Office mark"},
        "@catalog": [{"@id": "urn:x:c", "@type": f"{DCAT}Catalog", "title": "Town mark"}],
    },
    {"@id": "urn:x:2", "@type": f"{DCAT}Dataset", "title": "Two mark", "publisher": "urn:x:p"},
]


def entries(raw, name="a.ttl"):
    raw = raw.encode() if isinstance(raw, str) else raw
    return list(formats.read(io.BytesIO(raw), name, encoding_of(raw)))


def changed(text, steps, value, name="a.ttl"):
    change, raw = Change(entries(text, name)[0].source, steps, value), text.encode()
    return formats.rewrite(raw, name, encoding_of(raw), [change]).decode()


def everywhere(raw, name, wrong, right):
    changes = [
        Change(record.source, steps, value.replace(wrong, right))
        for record in entries(raw, name)
        for steps, value in leaves(record.data)
        if wrong in value
    ]
    return formats.rewrite(raw, name, encoding_of(raw), changes)


@pytest.mark.parametrize(
    ("file", "name", "labels"),
    [
        ("dcat-catalog.rdf", "a.rdf", ["residents", "budget"]),
        ("dcat-catalog.rdf", "a.xml", ["residents", "budget"]),
        ("dcat-dataset.ttl", "a.ttl", ["Resident populaton by ward"]),
    ],
)
def test_an_export_gives_its_datasets_and_is_fixed_in_place(file, name, labels):
    raw = (INPUTS / file).read_bytes()
    assert [record.label for record in entries(raw, name)] == labels
    assert everywhere(raw, name, "populaton", "population") == raw.replace(b"populaton", b"population")


@pytest.mark.parametrize(("newline", "codec"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r", "utf-8-sig")])
@pytest.mark.parametrize("name", CATALOGUES)
def test_a_catalogue_gives_the_same_records_however_it_is_written(tmp_path, name, newline, codec):
    text, path = CATALOGUES[name], tmp_path / name
    path.write_bytes(raw := text.replace("\n", newline).encode(codec))
    records, locator = list(read_records([str(path)])), Locator(str(path))
    assert [record.data for record in records] == RECORDS
    assert [record.label for record in records] == ["one", "Two mark"]
    found = [
        locator.locate(record.source, record.data, steps, word.span())
        for record in records
        for steps, value in leaves(record.data)
        for word in re.finditer("mark", value)
    ]
    assert sorted((at.line, at.column) for at in found) == [
        (number, word.start() + 1)
        for number, line in enumerate(text.split("\n"), 1)
        for word in re.finditer("mark", line)
    ]
    assert everywhere(raw, name, "mark", "fix") == raw.decode(codec).replace("mark", "fix").encode(codec)


def test_only_text_that_may_be_english_is_checked():
    (record,) = entries(PREFIXES + ':1 :t "plain", "fr"@fr, "en"@en-GB, "made"@de-t-en, "into"@en-t-de .')
    texts = [
        each.text
        for each in every_passage(record.data)
        if each.may_be_english and each.steps[-1] not in ("@id", "@lang")
    ]
    assert texts == ["plain", "en", "into"]


def test_what_no_dataset_refers_to_is_still_reviewed():
    first, second = entries(
        PREFIXES + ':c a dcat:Catalog ; dcat:dataset :1, :2 ; dcat:record :r . :1 :t "a" . :2 :t "b" . '
        ':r :about :2 ; :t "entry" . :x :t "loop" ; :to :y . :y :to :x .'
    )
    assert first.data["@related"] == [
        {"@id": "urn:x:x", "t": "loop", "to": {"@id": "urn:x:y", "to": "urn:x:x"}}
    ]
    assert second.data["@related"] == [{"@id": "urn:x:r", "about": "urn:x:2", "t": "entry"}]


def test_every_text_of_any_graph_is_in_exactly_one_record():
    chance = random.Random(3)
    for _ in range(60):
        nodes = [f"{chance.choice((':', '_:'))}n{number}" for number in range(chance.choice((4, 30)))]
        lines = [f"{a} :next {b} ." for a, b in pairwise(nodes) if chance.random() < 0.9]
        lines += [f'{node} :name "any" .' for node in nodes]
        for number in range(20):
            a, b = chance.choices(nodes, k=2)
            forms = ('"#"', f'[ :t "#" ; :to {b} ]', f'( {b} ( "#" ) )', '[ a dcat:Dataset ; :t "#" ]')
            extra = chance.choice(
                ("a dcat:Dataset", "a dcat:Catalog", f"dcat:dataset {b}", *[f":to {b}"] * 9)
            )
            lines.append(f"{a} {extra} ; :p {chance.choice(forms).replace('#', f'text {number}')} .")
        chance.shuffle(lines)
        values = [
            value for record in entries(PREFIXES + "\n".join(lines)) for _, value in leaves(record.data)
        ]
        assert sorted(int(value[5:]) for value in values if str(value).startswith("text ")) == list(range(20))


def test_one_page_of_a_catalogue_says_so():
    hydra = "http://www.w3.org/ns/hydra/core#"
    view = f'<r:Description><totalItems xmlns="{hydra}">COUNT</totalItems></r:Description></r:RDF>'
    for name, text in {
        "a.ttl": CATALOGUES["grouped.ttl"] + f"[] <{hydra}totalItems> COUNT .",
        "a.rdf": CATALOGUES["nested.rdf"].replace("</r:RDF>", view),
    }.items():
        assert [each.label for each in entries(text.replace("COUNT", "2"), name)] == ["one", "Two mark"]
        assert "only 2 of its 900 records" in entries(text.replace("COUNT", "900"), name)[2].error


def test_turtle_values_stay_as_typed():
    (record,) = entries(
        "@base <http://a.example/b/> . @prefix : <ns#> . @prefix o: <urn:o:> .\n"
        r'<../c> :n 1.10, -2e3, true; :list ("a" (007) []); :t "\uD83D\uDE00\U0001F600\t\""; o:t :a\,b.c.'
    )
    assert record.data == {
        "@id": "http://a.example/c",
        "n": ["1.10", "-2e3", "true"],
        "list": ["a", ["007"]],
        ":t": '😀😀\t"',
        "o:t": "http://a.example/b/ns#a,b.c",
    }


def test_markup_and_stray_text_in_rdf_are_kept_and_other_rdf_reads_as_xml():
    body = """<d:Dataset>loose<a r:parseType="Literal">x <b>y</b></a><c lang="fr">z</c>
    <e r:parseType="Collection"><r:Description r:about="urn:1" title="t"/></e></d:Dataset>"""
    assert entries(rdf(body), "a.rdf")[0].data == {
        "@type": f"{DCAT}Dataset",
        "#text": "loose",
        "a": {"@parseType": "Literal", "#content": ["x ", {"b": "y"}]},
        "c": {"@lang": "fr", "#text": "z"},
        "e": [{"@id": "urn:1", "title": "t"}],
    }
    other = rdf("<r:Description><title>t</title></r:Description>")
    assert entries(other, "a.rdf")[0].data == {"Description": {"title": "t"}}


@pytest.mark.parametrize("name", ["side-by-side.xml", "grouped.ttl"])
def test_refuses_to_break_a_link_or_change_the_structure(name):
    text = CATALOGUES[name]
    with pytest.raises(InputError, match="other statements depend on it"):
        changed(text, ("publisher", "@id"), "urn:x:q", name)
    for steps, value in [(("title",), "x"), (("identifier",), None)]:
        with pytest.raises(InputError, match="can't be removed"):
            changed(text, steps, value, name)
    whole = {**RECORDS[0]["distribution"], "title": "Files & mark"}
    assert changed(text, ("distribution",), whole, name) == text.replace("File", "Files")


def test_addresses_numbers_and_tags_keep_their_kind():
    text = PREFIXES + ':1 :url <htp://a.example> ; :n 12 ; :t "x"@en .'
    assert changed(text, ("url",), "http://a.example") == text.replace("htp", "http")
    assert changed(text, ("n",), 1.5) == text.replace("12", "1.5")
    for steps, value in [(("url",), "a> :b <c"), (("n",), "1, 2"), (("t", "@lang"), "en, 1")]:
        with pytest.raises(InputError, match="can't change"):
            changed(text, steps, value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        (':1 :t "a"\n:2 :t "b" .', "line 5: not valid Turtle at column 1: expected a comma"),
        (':1 :t "a" ;', "is the file cut off?"),
        (':1 :t "a\nb" .', "line 4: not valid Turtle at column 7: this quote is never closed"),
        (':1 :t """a .', "never closed"),
        (r':1 :t "C:\data" .', "unknown escape"),
        (r':1 :t "\uD800" .', "unknown escape"),
        (':1 foaf:name "a" .', "the prefix foaf: is not declared"),
        (':g { :1 :t "a" }', "named graphs"),
        (":1 :t " + "[ :t " * 500, "nested deeper"),
    ],
    ids=range(10),
)
def test_broken_turtle_says_what_is_wrong(text, message):
    (entry,) = entries(PREFIXES + text)
    assert message in entry.error


@pytest.mark.parametrize("quotes", ['"', "'", '"""', "'''"])
def test_any_new_text_reads_back_and_changes_no_other_value(quotes):
    chance = random.Random(quotes)
    inner = "a\r\n\"\"b''c" if len(quotes) == 3 else ""
    text = PREFIXES + f":1 :a {quotes}x\\u00e9 {inner} \\\\n{quotes}@en ; :b {quotes}{quotes} ."
    for _ in range(60):
        expected = entries(text)[0].data
        steps = chance.choice([("a", "#text"), ("b",)])
        old = value_at(expected, steps)
        start, end = sorted(chance.choices(range(len(old) + 1), k=2))
        new = old[:start] + "".join(chance.choices("\"'\\ \n\r\tné😀\0#", k=chance.randrange(4))) + old[end:]
        text = changed(text, steps, new)
        assert dict(leaves(entries(text)[0].data)) == dict(leaves(expected)) | {steps: new}
