"""The terms of DCAT, Dublin Core and the vocabularies that they borrow from, and what each takes as its value."""

from typing import NamedTuple

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "dcat": "http://www.w3.org/ns/dcat#",
    "dct": "http://purl.org/dc/terms/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "schema": "http://schema.org/",
}
PREFIXES = {namespace: prefix for prefix, namespace in NAMESPACES.items()}
SCHEMA_ORG = ("http://schema.org/", "https://schema.org/")

_TEXTS = """dct:title dct:description dct:abstract dct:alternative dct:identifier dct:bibliographicCitation
    dcat:keyword dcat:version foaf:name vcard:fn vcard:organization-name skos:prefLabel rdfs:label rdfs:comment"""
_ADDRESSES = """dct:license dct:accessRights dct:language dct:accrualPeriodicity dct:conformsTo dct:format dct:type
    dct:source dct:relation dct:references dct:isPartOf dct:hasPart dct:isReferencedBy dct:subject dcat:theme
    dcat:themeTaxonomy dcat:landingPage dcat:accessURL dcat:downloadURL dcat:mediaType dcat:endpointURL
    dcat:inSeries foaf:homepage foaf:page foaf:mbox vcard:hasEmail vcard:hasURL vcard:hasTelephone"""
_DATES = "dct:issued dct:modified dct:created dct:date dct:available dcat:startDate dcat:endDate"
# A property, the class of its value, and the property that gives such a thing its name.
_THINGS = (
    *(
        (f"dct:{each}", "foaf:Agent", "name")
        for each in ("publisher", "creator", "contributor", "rightsHolder")
    ),
    ("dcat:contactPoint", "vcard:Kind", "fn"),
    ("dct:spatial", "dct:Location", "prefLabel"),
    ("dct:rights", "dct:RightsStatement", "label"),
    ("dct:provenance", "dct:ProvenanceStatement", "label"),
    ("dct:temporal", "dct:PeriodOfTime", ""),
    ("dcat:distribution", "dcat:Distribution", ""),
)
_TYPED = (("dcat:byteSize", "xsd:nonNegativeInteger"), ("dcat:spatialResolutionInMeters", "xsd:decimal"))
SCHEMA_TEXTS = frozenset(("name", "description", "keywords", "identifier", "version", "email", "inLanguage"))
SCHEMA_TEXTS |= {"temporalCoverage", "spatialCoverage", "encodingFormat"}
SCHEMA_ADDRESSES = frozenset(("license", "url", "sameAs", "contentUrl"))
SCHEMA_DATES = frozenset(("datePublished", "dateModified", "dateCreated", "startDate", "endDate"))


class Property(NamedTuple):
    iri: str
    takes: str = "text"  # Or "address", "date" or "number".
    kind: str = ""  # The class or the datatype of its value.
    naming: str = ""  # The key under which a value that is no address can stand as the thing's name.


def expanded(name: str) -> str:
    prefix, _, local = name.partition(":")
    return NAMESPACES[prefix] + local if prefix in NAMESPACES else name


def split(iri: str) -> tuple[str, str]:
    """Its namespace and its local name."""
    at = max(map(iri.rfind, "#/:")) + 1
    return iri[:at], iri[at:]


def schema_property(namespace: str, key: str) -> Property | None:
    if key in ("publisher", "creator"):
        return Property(namespace + key, "address", f"{namespace}Organization", "name")
    if key in SCHEMA_TEXTS or key in SCHEMA_ADDRESSES or key in SCHEMA_DATES:
        takes = "date" if key in SCHEMA_DATES else "address" if key in SCHEMA_ADDRESSES else "text"
        return Property(namespace + key, takes)
    return None


PROPERTIES = {
    each.iri: each
    for each in (
        *(Property(expanded(name)) for name in _TEXTS.split()),
        *(Property(expanded(name), "address") for name in _ADDRESSES.split()),
        *(Property(expanded(name), "date") for name in _DATES.split()),
        *(Property(expanded(name), "address", expanded(kind), naming) for name, kind, naming in _THINGS),
        *(Property(expanded(name), "number", expanded(kind)) for name, kind in _TYPED),
    )
}
BY_KEY = {split(iri)[1]: each for iri, each in PROPERTIES.items()}
