"""Which elements of an XML document are its records, and what each is called."""

from collections.abc import Iterator
from dataclasses import dataclass

from reviewfleet.records.formats.xml.rdf import datasets_in
from reviewfleet.records.formats.xml.tree import Element
from reviewfleet.records.labels import own_label
from reviewfleet.records.paths import Steps

_RECORDS = {"codeBook", "resource", "MD_Metadata", "MI_Metadata", "dc"}
_STUDY = ("stdyDscr", "citation", "titlStmt")
_LABELS = (  # Best first.
    (*_STUDY, "IDNo"),
    (*_STUDY, "titl"),
    ("fileIdentifier",),
    ("metadataIdentifier", "*", "code"),
    ("identificationInfo", "*", "citation", "*", "title"),
    ("identifier",),
    ("titles", "title"),
    ("title",),
    ("idinfo", "citation", "citeinfo", "title"),
    ("dataset", "title"),
    ("titleInfo", "title"),
)


@dataclass(frozen=True)
class Found:
    element: Element
    steps: Steps = ()
    name: str | None = None  # What its envelope calls it.
    problem: str | None = None


def records_in(root: Element) -> Iterator[Found]:
    if root.local == "OAI-PMH":
        yield from _harvest(root)
    elif _is_harvested(root):
        yield from _harvested(root, ())
    elif root.local == "GetRecordsResponse":  # A CSW catalogue's answer.
        for results in root.find("SearchResults")[:1]:
            yield from _members(results, ("SearchResults",))
    elif root.local == "html":
        yield Found(root, problem="this is a web page, not a metadata record; download the file again")
    elif root.local == "GetRecordByIdResponse" or _is_collection(root):
        yield from _members(root, ())
    elif datasets := datasets_in(root):
        yield from (Found(*dataset) for dataset in datasets)
    else:
        yield Found(_payload(root))


def label_of(element: Element) -> str | None:
    for path in _LABELS:
        for found in element.find(*path):
            if label := own_label({"id": found.text().strip()}):
                return label
    return None


def _is_harvested(element: Element) -> bool:
    parts = {child.local for child in element.children}
    return (
        element.local == "record"
        and parts <= {"header", "metadata", "about"}
        and bool(element.find("header", "identifier"))
    )


def _is_collection(root: Element) -> bool:
    return (
        root.local not in _RECORDS
        and bool(root.children)
        and all(
            (child.local in _RECORDS and child.children) or _is_harvested(child) for child in root.children
        )
    )


def _members(parent: Element, steps: Steps) -> Iterator[Found]:
    for index, child in enumerate(parent.children):
        if _is_harvested(child):
            yield from _harvested(child, (*steps, index))
        else:
            yield Found(child, (*steps, index))


def _harvest(root: Element) -> Iterator[Found]:
    for error in root.find("error"):
        code, text = error.attributes.get("code", "error"), " ".join(error.text().split())
        yield Found(error, problem=f"the OAI-PMH server answered with an error: {f'{code}: {text}'[:300]!r}")
    for verb in ("GetRecord", "ListRecords"):
        for index, record in enumerate(root.find(verb, "record")):
            yield from _harvested(record, (verb, "record", index))


def _harvested(record: Element, steps: Steps) -> Iterator[Found]:
    headers = record.find("header")
    if headers and headers[0].attributes.get("status") == "deleted":
        return
    name = label_of(headers[0]) if headers else None
    if content := record.find("metadata", "*"):
        yield Found(_payload(content[0] if len(content) == 1 else record.find("metadata")[0]), steps, name)
    else:
        yield Found(record, steps, name, "this OAI-PMH record has no metadata")


def _payload(element: Element) -> Element:
    """DataCite's own OAI-PMH format wraps the record once more."""
    inner = element.find("payload", "*") if element.local == "oai_datacite" else []
    return inner[0] if len(inner) == 1 else element
