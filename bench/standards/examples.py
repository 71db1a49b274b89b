"""Records to mutate, for standards whose official examples are few or use few of their fields."""

DCAT_AP = """
@prefix : <https://example.org/> . @prefix dcat: <http://www.w3.org/ns/dcat#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix spdx: <http://spdx.org/rdf/terms#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@base <http://publications.europa.eu/resource/authority/> .
:portal a dcat:Catalog ; dct:title "Harbour data"@en ; dct:description "All of it."@en ; dct:publisher :office ;
  dct:issued "2020-01-01"^^xsd:date ; foaf:homepage :home ; dcat:dataset :tides, :ships ;
  dcat:service :api ; dcat:record :entry .
:office a foaf:Agent ; foaf:name "Harbour office" .
:tides a dcat:Dataset ; dct:title "Tides"@en, "Marées"@fr ; dct:description "By the hour."@en ; dct:publisher :office ;
  dcat:keyword "sea", "tide" ; dcat:theme <data-theme/ENVI>, :water ; dct:accrualPeriodicity <frequency/DAILY> ;
  dct:language <language/ENG> ; dct:modified "2024-03-31"^^xsd:date ; dct:temporal :years ; dct:spatial :port ;
  dcat:temporalResolution "PT1H"^^xsd:duration ; dcat:spatialResolutionInMeters 2.5 ; dcat:distribution :csv ;
  dcat:inSeries :sea .
:ships a dcat:Dataset ; dct:title "Ships" ; dct:description "Arrivals." ; dct:publisher :office ;
  dct:identifier "s1" ; dcat:version "2" .
:sea a dcat:DatasetSeries ; dct:title "The sea" ; dct:description "Measurements." ; dct:issued "2020"^^xsd:gYear .
:csv a dcat:Distribution ; dcat:accessURL :page ; dcat:downloadURL :file ; dct:format <file-type/CSV> ; dct:license :open ;
  dcat:mediaType <https://www.iana.org/assignments/media-types/text/csv> ; dcat:byteSize "512"^^xsd:nonNegativeInteger ;
  dct:issued "2024-03-31T09:00:00Z"^^xsd:dateTime ; spdx:checksum :sum .
:sum a spdx:Checksum ; spdx:algorithm spdx:checksumAlgorithm_sha1 ; spdx:checksumValue "0fb7"^^xsd:hexBinary .
:years a dct:PeriodOfTime ; dcat:startDate "2020-01-01"^^xsd:date ; dcat:endDate "2024-01-01"^^xsd:date .
:port a dct:Location ; dcat:centroid "POINT(4 52)" .
:water a skos:Concept ; skos:prefLabel "Water"@en .
:api a dcat:DataService ; dct:title "API" ; dcat:endpointURL :v1 ; dcat:servesDataset :tides .
:entry a dcat:CatalogRecord ; foaf:primaryTopic :ships ; dct:modified "2024-03-31"^^xsd:date .
"""

_PERSON = {
    "name": "Okafor, Ada",
    "nameType": "Personal",
    "affiliation": [{"name": "Harbour office"}],
    "nameIdentifiers": [{"nameIdentifier": "0000-0000-0000-0001", "nameIdentifierScheme": "ORCID"}],
}
_LEAST = {
    "creators": [{"name": "Harbour office"}],
    "titles": [{"title": "Tides"}],
    "publisher": {"name": "Harbour office"},
    "publicationYear": "2024",
    "types": {"resourceTypeGeneral": "Dataset"},
    "schemaVersion": "http://datacite.org/schema/kernel-4",
}
DATACITE = [
    _LEAST,
    _LEAST
    | {
        "doi": "10.1234/tides",
        "url": "https://example.org/tides",
        "creators": [_PERSON],
        "contributors": [_PERSON | {"contributorType": "Editor"}],
        "titles": [{"title": "Tides", "lang": "en"}, {"title": "By the hour", "titleType": "Subtitle"}],
        "subjects": [{"subject": "Sea", "valueUri": "https://example.org/sea"}],
        "dates": [{"date": "2020/2024", "dateType": "Collected"}],
        "descriptions": [{"description": "Levels.", "descriptionType": "Abstract"}],
        "relatedIdentifiers": [
            {"relatedIdentifier": "10.1234/a", "relatedIdentifierType": "DOI", "relationType": "Cites"}
        ],
        "relatedItems": [
            {"titles": [{"title": "Ports"}], "relatedItemType": "Journal", "relationType": "IsPublishedIn"}
        ],
        "rightsList": [{"rights": "Open", "rightsUri": "https://example.org/open"}],
        "geoLocations": [
            {"geoLocationPlace": "Port", "geoLocationPoint": {"pointLongitude": 4.1, "pointLatitude": 52}}
        ],
        "fundingReferences": [{"funderName": "The city", "funderIdentifierType": "ROR", "awardNumber": "7"}],
        "sizes": ["2 MB"],
        "language": "en",
    },
]
WORLD_BANK_DOCUMENT = {
    "metadata_information": {"title": "About the report", "producers": [{"name": "Harbour office"}]},
    "document_description": {
        "title_statement": {"idno": "R-1", "title": "Ports and trade"},
        "authors": [{"first_name": "Ada", "last_name": "Okafor"}],
        "date_published": "2024-03",
        "abstract": "How ports grew.",
        "languages": [{"name": "English", "code": "en"}],
        "ref_country": [{"name": "Ghana", "code": "GHA"}],
        "url": ["https://example.org/report"],
        "relations": [{"name": "Trade", "type": "isPartOf"}],
    },
    "tags": [{"tag": "ports"}],
}
