"""Which elements of an XML document are its records, and what each is called."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from reviewfleet.records.formats.pages import Paging, SavedPage, count_in, page_at, paging_in, paging_of
from reviewfleet.records.formats.server_errors import server_error
from reviewfleet.records.formats.xml.rdf import graph_of, records_of
from reviewfleet.records.formats.xml.tree import Element, local_name
from reviewfleet.records.formats.xml.values import to_json
from reviewfleet.records.labels import own_label
from reviewfleet.records.paths import Steps, value_or_none
from reviewfleet.records.record import Source
from reviewfleet.records.statements import Surroundings

RECORDS = {"codeBook", "resource", "MD_Metadata", "MI_Metadata", "dc"}
# Parts of one record.
_PARTS = {"field", "property", "attribute", "element", "variable", "var", "column", "section"}
_HYDRA = {"totalItems", "next", "nextPage", "previous", "previousPage"}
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
    portal_id: str | None = None
    graph: Callable[[], Surroundings] | None = None


def records_in(root: Element) -> Iterator[Found]:
    if root.local == "OAI-PMH":
        yield from _harvest(root)
    elif _is_harvested(root):
        yield from _harvested(root, ())
    elif root.local == "GetRecordsResponse":  # A CSW catalogue's answer.
        for results in root.find("SearchResults")[:1]:
            yield from _members(results, ("SearchResults",))
    elif found := _search(root):
        yield from (Found(each, (index,)) for index, each in enumerate(found[0]))
    elif root.local in ("ExceptionReport", "ServiceExceptionReport"):
        yield Found(root, problem=server_error("; ".join(map(_said, root.children))))
    elif root.local == "html":
        yield Found(root, problem="this is a web page, not a metadata record; download the file again")
    elif root.local == "GetRecordByIdResponse" or _is_collection(root):
        yield from _members(root, ())
    elif (graph := graph_of(root)) and graph.datasets:
        yield from (Found(element, steps, name, graph=own) for element, steps, name, own in records_of(graph))
    elif not graph and _is_list(root):
        yield from _members(root, ())
    else:
        yield Found(_payload(root))


def record_finder(root: Element) -> Callable[[Steps], Element | None]:
    """Gives the record at some steps. Of a server's list, only those that are asked for are built."""
    lists: dict[Steps, list[Element]] = {}
    if root.local == "OAI-PMH":
        lists["ListRecords", "record"] = root.find("ListRecords", "record")
    elif root.local == "GetRecordsResponse":
        lists["SearchResults",] = root.find("SearchResults", "*")

    every = cache(lambda: {found.steps: found for found in records_in(root)})

    @cache
    def find(steps: Steps) -> Element | None:
        member = value_or_none(lists.get(steps[:-1]), steps[-1:])
        found = next(_member(member, steps), None) if member else every().get(steps)
        return found.element if found and not found.problem else None

    return find


def page_of(root: Element, source: Source) -> SavedPage | None:
    """The page that this answer is, unless it is surely the whole list."""
    if root.local == "OAI-PMH" and root.find("ListRecords"):
        members = root.find("ListRecords", "record")  # The total counts deleted records too.
        request = next(iter(root.find("request")), None)
        asked = (request and request.attributes.get("resumptionToken")) or None
        is_first = request and "metadataPrefix" in request.attributes and not asked
        paging = Paging("oai", asked=asked, place=0 if is_first else None, query=_text(root, "request") or "")
        tokens = root.find("ListRecords", "resumptionToken")
        for token in tokens:
            total = count_in(token.attributes.get("completeListSize")) or None
            paging = replace(paging, total=total, next=token.text().strip() or None)
        ends_a_list = tokens and (paging.total is None or len(members) < paging.total)
        is_page = bool(paging.asked or paging.next or ends_a_list)
    elif root.local == "GetRecordsResponse" and (results := root.find("SearchResults")):
        members = results[0].children
        said = results[0].attributes
        total, place = count_in(said.get("numberOfRecordsMatched")), count_in(said.get("nextRecord"))
        paging = Paging("csw", total, place=place if members else None, query=said.get("recordSchema", ""))
        is_page = paging.has_more_than(len(members))
    elif found := _search(root):
        members, paging = found
        is_page = paging.has_more_than(len(members))
    else:
        graph = graph_of(root) if _is_paged(root) else None
        return graph.page(source, to_json) if graph else None
    return page_at(source, paging, (hash(each.built().text()) for each in members)) if is_page else None


def label_of(element: Element) -> str | None:
    for path in _LABELS:
        for found in element.find(*path):
            if label := own_label({"id": found.text().strip()}):
                return label
    return None


def _search(root: Element) -> tuple[list[Element], Paging] | None:
    """The records and the paging of an answer from SRU or Solr, or of a paged Atom or RSS feed."""
    if root.local == "searchRetrieveResponse":
        total, place = count_in(_text(root, "numberOfRecords")), _text(root, "nextRecordPosition")
        query = _text(root, "echoedSearchRetrieveRequest", "query") or ""
        members = root.find("records", "record", "recordData", "*")
        return members, Paging(total=total, place=place, query=query)
    if root.local == "response" and (result := root.find("result")) and "numFound" in result[0].attributes:
        said = result[0].attributes
        return result[0].children, Paging(total=count_in(said["numFound"]), place=said.get("start"))
    for feed in [root] if root.local == "feed" else root.find("channel") if root.local == "rss" else ():
        links = {each.attributes.get("rel"): each.attributes.get("href") for each in feed.find("link")}
        total, before = count_in(_text(feed, "totalResults")), links.get("previous") or links.get("prev")
        if total is not None or before or "next" in links:
            paging = paging_of(total, links.get("self"), before, links.get("next"), _text(feed, "startIndex"))
            return feed.find("entry") or feed.find("item"), paging
    if (paging := paging_in([root.attributes], len(root.children))).total is not None and _is_list(root, 1):
        return root.children, paging
    return None


def _text(parent: Element, *path: str) -> str | None:
    return next((each.text().strip() for each in parent.find(*path)), None)


def _is_paged(root: Element) -> bool:
    """A quick look, so that the graph of a whole catalogue is not built twice."""
    return any(local_name(name) in _HYDRA for name in (root.name, *root.attributes)) or any(
        map(_is_paged, root.children)
    )


def _is_harvested(element: Element) -> bool:
    parts = {child.local for child in element.children}
    return (
        element.local == "record"
        and parts <= {"header", "metadata", "about"}
        and bool(element.find("header", "identifier"))
    )


def _is_collection(root: Element) -> bool:
    return (
        root.local not in RECORDS
        and bool(root.children)
        and all(
            (child.local in RECORDS and child.children) or _is_harvested(child) or child.is_masked
            for child in root.children
        )
    )


def _is_list(root: Element, least: int = 2) -> bool:
    """An export's elements of one name, each with an id or a title, under a root that says nothing itself."""
    names = {child.local for child in root.children}
    if len(root.children) < least or len(names) != 1 or root.local in RECORDS or names & _PARTS:
        return False
    first = root.children[0]
    return bool(label_of(first) or first.find("id") or ("id" in first.attributes and first.children))


def _members(parent: Element, steps: Steps) -> Iterator[Found]:
    for index, child in enumerate(parent.children):
        yield from _member(child, (*steps, index))


def _member(element: Element, steps: Steps) -> Iterator[Found]:
    element = element.built()
    if "record" in steps or _is_harvested(element):
        yield from _harvested(element, steps)
    else:
        yield Found(element, steps)


def _said(error: Element) -> str:
    code = error.attributes.get("code") or error.attributes.get("exceptionCode")
    return ": ".join(filter(None, (code, error.text().strip())))


def _harvest(root: Element) -> Iterator[Found]:
    for error in root.find("error"):
        yield Found(error, problem=server_error(_said(error), "OAI-PMH server"))
    for verb in ("GetRecord", "ListRecords"):
        for index, record in enumerate(root.find(verb, "record")):
            yield from _member(record, (verb, "record", index))


def _harvested(record: Element, steps: Steps) -> Iterator[Found]:
    headers = record.find("header")
    if headers and headers[0].attributes.get("status") == "deleted":
        return
    name = label_of(headers[0]) if headers else None
    if content := record.find("metadata", "*"):
        inner = content[0] if len(content) == 1 else record.find("metadata")[0]
        yield Found(_payload(inner), steps, name, portal_id=name)
    else:
        yield Found(record, steps, name, "this OAI-PMH record has no metadata")


def _payload(element: Element) -> Element:
    """DataCite's own OAI-PMH format wraps the record once more."""
    inner = element.find("payload", "*") if element.local == "oai_datacite" else []
    return inner[0] if len(inner) == 1 else element
