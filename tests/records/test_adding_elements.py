"""New elements and statements get the names, places and forms that their standards demand."""

from xml.etree import ElementTree

import pytest

from records.test_adding import added, read
from reviewfleet.errors import InputError

DATACITE = """<resource xmlns="http://datacite.org/schema/kernel-4">
\t<identifier identifierType="DOI">10.5072/a</identifier>
\t<titles><title>A</title></titles> <!-- ours -->
\t<subjects/>
\t<version>1</version>
</resource>"""
ISO = """<gmd:MD_Metadata xmlns:gmd="http://www.isotc211.org/2005/gmd" xmlns:c="http://www.isotc211.org/2005/gco">
 <gmd:identificationInfo>
  <gmd:MD_DataIdentification>
   <gmd:abstract c:nilReason="missing"/>
   <gmd:purpose c:nilReason="missing"><c:CharacterString/></gmd:purpose>
   <gmd:language><c:CharacterString>eng</c:CharacterString></gmd:language>
  </gmd:MD_DataIdentification>
 </gmd:identificationInfo>
</gmd:MD_Metadata>"""
DATA = "identificationInfo.MD_DataIdentification"
DDI = "<codeBook xmlns='ddi:codebook:2_5'><stdyDscr><citation/><method/></stdyDscr></codeBook>"
DC = """<o:dc xmlns:o="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:d="http://purl.org/dc/elements/1.1/">
<d:title>A</d:title>
<d:date>2020</d:date>
</o:dc>"""
CSW = """<Record xmlns="urn:csw" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>A</dc:title><Box/></Record>"""
OWN = """<sets xmlns:x="urn:x" xsi:schemaLocation="urn:x x.xsd">
  <set><id>1</id><x:end/></set>
  <set><id>2</id><x:about><p>B</p></x:about><tags><tag>c</tag></tags><x:end/></set>
</sets>"""
TURTLE = """@prefix dcat: <http://www.w3.org/ns/dcat#> .
@prefix t: <http://purl.org/dc/terms/> .

<urn:a> a dcat:Dataset ;
    t:title "A" ;
    t:rights "" ;
    dcat:distribution [ t:title "File" ] .
<urn:b> a dcat:Dataset ; <urn:own:seeAlso> <urn:c> ; <urn:own:description> "B" .
"""
RDF = """<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcat="http://www.w3.org/ns/dcat#">
  <dcat:Dataset r:about="urn:a">
    <dcat:keyword>a</dcat:keyword>
    <dcat:theme/>
  </dcat:Dataset>
</r:RDF>"""
XSD = "http://www.w3.org/2001/XMLSchema#"


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        (DATACITE, {"publisher": "P"}, "<!-- ours -->\n\t<publisher>P</publisher>\n\t<subjects/>"),
        (
            DATACITE,
            {"subjects": ["a", "b"]},
            "<subjects>\n\t\t<subject>a</subject>\n\t\t<subject>b</subject>\n\t</subjects>",
        ),
        (
            DATACITE,
            {"titles.title[1]": {"@lang": "fr", "#text": "B"}},
            'A</title><title xml:lang="fr">B</title></titles>',
        ),
        (DATACITE, {"titles.title.@lang": "en"}, '<title xml:lang="en">A</title>'),
        (
            DATACITE,
            {"descriptions.description": "a<b\n", "rightsList.rights.@rightsURI": "urn:r"},
            '</version>\n\t<rightsList>\n\t\t<rights rightsURI="urn:r"/>\n\t</rightsList>\n\t<descriptions>\n'
            '\t\t<description descriptionType="Abstract">a&lt;b</description>\n\t</descriptions>\n</resource>',
        ),
        *(
            (
                ISO,
                fields,
                "<gmd:abstract>\n    <c:CharacterString>x</c:CharacterString>\n   </gmd:abstract>\n",
            )
            for fields in (
                {f"{DATA}.abstract": "x"},
                {f"{DATA}.abstract": {"CharacterString": "x"}},
                {f"{DATA}.abstract.CharacterString": "x"},
            )
        ),
        *(
            (ISO, {path: "x"}, "<gmd:purpose><c:CharacterString>x</c:CharacterString></gmd:purpose>")
            for path in (f"{DATA}.purpose", f"{DATA}.purpose.CharacterString")
        ),
        (
            ISO,
            {"dateStamp": "2024-05-31"},
            "\n  <c:Date>2024-05-31</c:Date>\n </gmd:dateStamp>\n <gmd:identificationInfo>",
        ),
        (
            ISO,
            {f"{DATA}.pointOfContact": "An office"},
            'codeListValue="pointOfContact">pointOfContact</gmd:CI_RoleCode>',
        ),
        (
            ISO,
            {
                f"{DATA}.extent.EX_Extent.temporalElement.EX_TemporalExtent.extent.TimePeriod.{edge}Position": "2020"
                for edge in ("end", "begin")
            },
            '<gml:TimePeriod gml:id="period-1">\n         <gml:beginPosition>',
        ),
        (
            DDI,
            {
                "stdyDscr.stdyInfo.abstract": {"@lang": "en", "#text": "x"},
                "stdyDscr.stdyInfo.subject.keyword": ["a", "b"],
            },
            "<citation/><stdyInfo><subject><keyword>a</keyword><keyword>b</keyword></subject>"
            "<abstract xml:lang='en'>x</abstract></stdyInfo><method/>",
        ),
        (
            DC,
            {"subject": ["a", "b"]},
            "</d:title>\n<d:subject>a</d:subject>\n<d:subject>b</d:subject>\n<d:date>",
        ),
        (
            CSW,
            {"abstract": "x"},
            'xmlns:dct="http://purl.org/dc/terms/"><dc:title>A</dc:title><dct:abstract>x</dct:abstract><Box/>',
        ),
        (RDF, {"keyword[1]": "b"}, "a</dcat:keyword>\n    <dcat:keyword>b</dcat:keyword>\n    <dcat:theme/>"),
        (
            RDF,
            {"theme": ["urn:x", "urn:y"]},
            '<dcat:theme r:resource="urn:x"/>\n    <dcat:theme r:resource="urn:y"/>\n',
        ),
        (
            RDF,
            {"issued": "2024-05"},
            f'\n    <dct:issued r:datatype="{XSD}gYearMonth">2024-05</dct:issued>\n  </dcat:D',
        ),
        (RDF, {"publisher": "P"}, "<dct:publisher>\n      <foaf:Agent>\n        <foaf:name>P</foaf:name>\n"),
        (
            f"<record><header><identifier>1</identifier></header><metadata>{RDF}</metadata></record>",
            {"Dataset.license": "urn:l"},
            '<dct:license r:resource="urn:l"/>',
        ),
    ],
)
def test_an_element_has_its_namespace_form_and_place(text, fields, expected):
    result = added(text, "a.xml", fields)
    assert expected in result
    ElementTree.fromstring(result)  # Which refuses a prefix that is not declared.


def test_other_records_show_a_schema_that_is_not_known():
    result = added(OWN, "a.xml", {"tags": ["a", "b"], "about": "A"})
    assert "<id>1</id><x:about><p>A</p></x:about><tags><tag>a</tag><tag>b</tag></tags><x:end/>" in result


def test_iso_keywords_share_one_block_in_their_place():
    result = added(
        ISO, "a.xml", {f"{DATA}.descriptiveKeywords": ["a", "b"], f"{DATA}.topicCategory": "health"}
    )
    data = read(result.encode(), "a.xml")[0].data["identificationInfo"]["MD_DataIdentification"]
    assert list(data) == ["abstract", "purpose", "descriptiveKeywords", "language", "topicCategory"]
    assert data["descriptiveKeywords"] == {
        "MD_Keywords": {"keyword": [{"CharacterString": each} for each in "ab"]}
    }


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"license": "urn:l", "keyword": ["a", "b"]},
            '] ;\n    t:license <urn:l> ;\n    dcat:keyword "a", "b" .\n',
        ),
        ({"issued": "2024-05-31"}, f"terms/> .\n@prefix xsd: <{XSD}> .\n\n"),
        ({"modified": "2024-05-31T10:00:00Z"}, 't:modified "2024-05-31T10:00:00Z"^^xsd:dateTime .'),
        ({"description": {"@lang": "en", "#text": 'a\n"b"'}}, '<urn:own:description> """a\n\\"b\\""""@en .'),
        ({"seeAlso": "urn:d"}, "<urn:own:seeAlso> <urn:d> ."),
        ({"rights": "urn:r"}, "t:rights <urn:r> ;"),
        ({"distribution.accessURL": "urn:u"}, '[ t:title "File" ; dcat:accessURL <urn:u> ] .'),
        (
            {"contactPoint.fn": "C", "contactPoint.hasEmail": "c@example.org"},
            '[ a vcard:Kind ; vcard:fn "C" ; vcard:hasEmail <mailto:c@example.org> ]',
        ),
        ({"publisher": {"@id": "urn:p", "name": "P"}}, '\n<urn:p> a foaf:Agent ; foaf:name "P" .\n'),
    ],
)
def test_a_statement_has_its_predicate_and_its_kind_of_value(fields, expected):
    assert expected in added(TURTLE, "a.ttl", fields)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[] a d:Dataset; d:keyword 'a'.", "[] a d:Dataset; d:keyword 'a'; d:version '1'."),
        ("[ a d:Dataset ; d:keyword 'a' ] .", "[ a d:Dataset ; d:keyword 'a' ; d:version '1' ] ."),
        (
            "<a> a d:Dataset ;\n d:keyword 'a' ; # A\n.",
            "<a> a d:Dataset ;\n d:keyword 'a' ; # A\n d:version '1' ;\n.",
        ),
        (
            "<a> a d:Dataset ;\n d:keyword 'a' . # A",
            "<a> a d:Dataset ;\n d:version '1' ;\n d:keyword 'a' . # A",
        ),
    ],
)
def test_a_statement_follows_the_layout_of_its_subject(before, after):
    prefix = "PREFIX d: <http://www.w3.org/ns/dcat#>\n"
    assert added(prefix + before, "a.ttl", {"version": "1"}) == prefix + after


@pytest.mark.parametrize(
    ("text", "fields", "reason"),
    [
        (DATACITE, {"licence": "x"}, "DataCite has no element 'licence' in resource"),
        (DATACITE, {"dates.date": "2020"}, "needs @dateType"),
        (DATACITE, {"version[1]": "2"}, "only one version"),
        (DATACITE, {"publisher": "\x01"}, "U\\+0001"),
        (ISO, {f"{DATA}.topicCategory": "Buses"}, "takes one of farming"),
        (ISO, {f"{DATA}.citation.CI_Citation.title": "A"}, "needs date too"),
        (ISO, {f"{DATA}.language.LanguageCode": "eng"}, "only one element"),
        (DDI, {"stdyDscr.stdyInfo": "x"}, "holds elements such as"),
        (DC, {"license": "x"}, "simple Dublin Core has no element"),
        (OWN, {"licence": "x"}, "can't be known"),
        ("<r><a>1</a></r>", {"b c": "x"}, "can't be a name"),
        (RDF, {"license": "Open licence"}, "takes an address"),
        (TURTLE, {"issued": "2024-02-31"}, "takes a date"),
        (TURTLE, {"colour": "red"}, "no statement in the file has the property 'colour'"),
        (TURTLE, {"publisher": {"@id": "urn:x> . <urn:y"}}, "not a whole address"),
    ],
)
def test_what_would_be_invalid_is_refused(text, fields, reason):
    with pytest.raises(InputError, match=reason):
        added(text, "a.ttl" if text is TURTLE else "a.xml", fields)
