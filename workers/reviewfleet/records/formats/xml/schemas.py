"""What DataCite, DDI, ISO 19139 and Dublin Core allow inside their elements, and in which order.

In a table, `*` marks an element that may repeat, `!` one that is required, and `>` the one that takes any text
which is given for its parent. After a colon come the types that an ISO property may hold.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from reviewfleet.errors import InputError
from reviewfleet.records.formats.properties import NAMESPACES
from reviewfleet.records.formats.xml.inserting import GML, ISO, XLINK, XML, Name, Tag

DC, TERMS = NAMESPACES["dc"], NAMESPACES["dct"]

_DATACITE = {
    "resource": """identifier creators titles publisher publicationYear resourceType subjects contributors dates
        language alternateIdentifiers relatedIdentifiers sizes formats version rightsList descriptions geoLocations
        fundingReferences relatedItems""",
    **{
        f"{name}s": f">{name}*"
        for name in """creator title subject contributor date alternateIdentifier relatedIdentifier size format
            description geoLocation fundingReference""".split()  # noqa: SIM905
    },
    "rightsList": ">rights*",
    "creator": ">creatorName! givenName familyName nameIdentifier* affiliation*",
    "contributor": ">contributorName! givenName familyName nameIdentifier* affiliation*",
    "geoLocation": ">geoLocationPlace geoLocationPoint geoLocationBox geoLocationPolygon*",
    "fundingReference": ">funderName! funderIdentifier awardNumber awardTitle",
}
_DATACITE_4 = {
    "geoLocationPoint": "pointLongitude! pointLatitude!",
    "geoLocationBox": "westBoundLongitude! eastBoundLongitude! southBoundLatitude! northBoundLatitude!",
}
_DDI = {
    "codeBook": "docDscr* stdyDscr* fileDscr* dataDscr* otherMat*",
    "docDscr": "citation guide* docStatus* docSrc* controlledVocabUsed* notes*",
    "stdyDscr": "citation!* studyAuthorization* stdyInfo* studyDevelopment* method* dataAccs* othrStdyMat* notes*",
    "citation": "titlStmt! rspStmt prodStmt distStmt serStmt* verStmt* biblCit* holdings* notes*",
    "titlStmt": ">titl! subTitl* altTitl* parTitl* IDNo*",
    "rspStmt": ">AuthEnty* othId*",
    "prodStmt": "producer* copyright* prodDate* prodPlac* software* fundAg* grantNo*",
    "distStmt": "distrbtr* contact* depositr* depDate* distDate*",
    "serStmt": ">serName* serInfo*",
    "verStmt": ">version* verResp* notes*",
    "stdyInfo": "studyBudget* subject* abstract* sumDscr* qualityStatement notes* exPostEvaluation*",
    "subject": ">keyword* topcClas*",
    "sumDscr": "timePrd* collDate* nation* geogCover* geogUnit* geoBndBox boundPoly* anlyUnit* universe* dataKind*",
    "geoBndBox": "westBL! eastBL! southBL! northBL!",
    "method": "dataColl* notes* anlyInfo stdyClas* dataProcessing* codingInstructions*",
    "dataColl": """timeMeth* dataCollector* collectorTraining* frequenc* sampProc* sampleFrame targetSampleSize*
        deviat* collMode* resInstru* instrumentDevelopment* sources collSitu* actMin* ConOps* weight* cleanOps*""",
    "dataAccs": "setAvail* useStmt* notes*",
    "setAvail": "accsPlac* origArch* avlStatus* collSize* complete* fileQnty* notes*",
    "useStmt": "confDec* specPerm* restrctn* contact* citReq* deposReq* conditions* disclaimer*",
    "fileDscr": "fileTxt* locMap notes*",
    "fileTxt": """fileName* fileCitation fileCont fileStrc dimensns fileType* format* filePlac* dataChck* ProcStat
        dataMsng* software* verStmt*""",
    "dataDscr": "varGrp* nCubeGrp* var* nCube* notes*",
    "var": """location* labl* imputation* security* embargo* respUnit* anlysUnit* qstn* valrng* invalrng* undocCod*
        universe* TotlResp* sumStat* txt* stdCatgry* catgryGrp* catgry* codInstr* verStmt* concept* derivation
        varFormat geoMap* catLevel* notes*""",
    "catgry": "catValu labl* txt* catStat* mrow",
}
_PARTY, _CONSTRAINTS = "CI_ResponsibleParty", "MD_LegalConstraints|MD_Constraints|MD_SecurityConstraints"
_METADATA = f"""fileIdentifier language:CharacterString|LanguageCode characterSet:MD_CharacterSetCode
    parentIdentifier hierarchyLevel*:MD_ScopeCode hierarchyLevelName* contact!*:{_PARTY} dateStamp!:Date|DateTime
    metadataStandardName metadataStandardVersion dataSetURI locale*:PT_Locale spatialRepresentationInfo*:?
    referenceSystemInfo*:? metadataExtensionInfo*:? identificationInfo!*:MD_DataIdentification contentInfo*:?
    distributionInfo:MD_Distribution dataQualityInfo*:? portrayalCatalogueInfo*:? metadataConstraints*:{_CONSTRAINTS}
    applicationSchemaInfo*:? metadataMaintenance:MD_MaintenanceInformation"""
_IDENTIFICATION = f"""citation!:CI_Citation abstract! purpose credit* status*:MD_ProgressCode
    pointOfContact*:{_PARTY} resourceMaintenance*:MD_MaintenanceInformation graphicOverview*:?
    resourceFormat*:MD_Format descriptiveKeywords*:MD_Keywords resourceSpecificUsage*:?
    resourceConstraints*:{_CONSTRAINTS} aggregationInfo*:?"""
_ISO = {
    "MD_Metadata": _METADATA,
    "MI_Metadata": _METADATA,
    "SV_ServiceIdentification": _IDENTIFICATION,
    "MD_DataIdentification": f"""{_IDENTIFICATION} spatialRepresentationType*:MD_SpatialRepresentationTypeCode
        spatialResolution*:? language!*:CharacterString|LanguageCode characterSet*:MD_CharacterSetCode
        topicCategory*:MD_TopicCategoryCode environmentDescription extent*:EX_Extent supplementalInformation""",
    "CI_Citation": f"""title! alternateTitle* date!*:CI_Date edition editionDate:Date|DateTime
        identifier*:MD_Identifier citedResponsibleParty*:{_PARTY} presentationForm*:CI_PresentationFormCode series:?
        otherCitationDetails collectiveTitle ISBN ISSN""",
    "CI_Date": ">date!:Date|DateTime dateType!:CI_DateTypeCode",
    _PARTY: "individualName >organisationName positionName contactInfo:CI_Contact role!:CI_RoleCode",
    "CI_Contact": "phone:CI_Telephone address:CI_Address onlineResource:CI_OnlineResource hoursOfService "
    "contactInstructions",
    "CI_Telephone": ">voice* facsimile*",
    "CI_Address": "deliveryPoint* city administrativeArea postalCode country electronicMailAddress*",
    "CI_OnlineResource": ">linkage!:URL protocol applicationProfile name description function:CI_OnLineFunctionCode",
    "MD_Identifier": "authority:CI_Citation >code!",
    "MD_Keywords": ">keyword!* type:MD_KeywordTypeCode thesaurusName:CI_Citation",
    "MD_Constraints": ">useLimitation*",
    "MD_LegalConstraints": """>useLimitation* accessConstraints*:MD_RestrictionCode
        useConstraints*:MD_RestrictionCode otherConstraints*""",
    "MD_MaintenanceInformation": f""">maintenanceAndUpdateFrequency!:MD_MaintenanceFrequencyCode
        dateOfNextUpdate:Date|DateTime userDefinedMaintenanceFrequency:? updateScope*:MD_ScopeCode
        updateScopeDescription*:? maintenanceNote* contact*:{_PARTY}""",
    "MD_Distribution": "distributionFormat*:MD_Format distributor*:? transferOptions*:MD_DigitalTransferOptions",
    "MD_DigitalTransferOptions": "unitsOfDistribution transferSize:Real onLine*:CI_OnlineResource offLine:?",
    "MD_Format": "name! version! amendmentNumber specification fileDecompressionTechnique formatDistributor*:?",
    "EX_Extent": """>description geographicElement*:EX_GeographicDescription|EX_GeographicBoundingBox
        temporalElement*:EX_TemporalExtent verticalElement*:?""",
    "EX_GeographicDescription": "extentTypeCode:Boolean >geographicIdentifier!:MD_Identifier",
    "EX_GeographicBoundingBox": """extentTypeCode:Boolean westBoundLongitude!:Decimal eastBoundLongitude!:Decimal
        southBoundLatitude!:Decimal northBoundLatitude!:Decimal""",
    "EX_TemporalExtent": "extent!:TimePeriod",
    "TimePeriod": "beginPosition! endPosition!",
}
_ISO_NAMESPACES = {
    **dict.fromkeys(("CharacterString", "Date", "DateTime", "Decimal", "Real", "Boolean"), f"{ISO}gco"),
    "Anchor": f"{ISO}gmx",
}
_ISO_ATTRIBUTES = {"nilReason": f"{ISO}gco", "href": XLINK, "title": XLINK}
_ISO_ATTRIBUTES |= dict.fromkeys(
    ("codeList", "codeListValue", "codeSpace", "id", "uuid", "indeterminatePosition"), ""
)
_CODE_LISTS = "http://standards.iso.org/iso/19139/resources/gmxCodelists.xml#"
_TOPICS = """farming biota boundaries climatologyMeteorologyAtmosphere economy elevation environment
    geoscientificInformation health imageryBaseMapsEarthCover intelligenceMilitary inlandWaters location oceans
    planningCadastre society structure transportation utilitiesCommunication""".split()  # noqa: SIM905
_DAY, _TIME = r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?)?", r"T\d\d:\d\d:\d\d[\d.:Z+-]*"
_FORMS = {
    "publicationYear": (r"\d{4}", "a year"),
    "Date": (_DAY, "a date, such as 2024-05-31"),
    "DateTime": (_DAY + _TIME, "a date and time, such as 2024-05-31T12:00:00"),
    **dict.fromkeys(("beginPosition", "endPosition"), (f"{_DAY}(?:{_TIME})?", "a date, such as 2024-05-31")),
    **dict.fromkeys(("Decimal", "Real"), (r"-?\d+(?:\.\d+)?", "a number")),
    "Boolean": ("true|false", "true or false"),
    "MD_TopicCategoryCode": ("|".join(_TOPICS), f"one of {', '.join(_TOPICS)}"),
}
_DATACITE_NEEDS = {
    **{name: f"{name}Type" for name in ("date", "contributor", "identifier", "alternateIdentifier")},
    **{"resourceType": "resourceTypeGeneral", "relatedIdentifier": "relationType"},
}
_ELEMENTS = """title creator subject description publisher contributor date type format identifier source language
    relation coverage rights""".split()  # noqa: SIM905
_TERMS = """alternative abstract created issued modified available valid spatial temporal license accessRights
    rightsHolder provenance accrualPeriodicity conformsTo references isPartOf hasPart extent""".split()  # noqa: SIM905
_PART = re.compile(r"(>?)(\w+)(!?)(\*?)(?::(\S+))?")


class Part(NamedTuple):
    name: str
    is_main: bool = False
    is_required: bool = False
    repeats: bool = False
    types: str = ""
    is_choice: bool = False  # Its parent holds only one of its parts.


@cache
def _parts(row: str) -> dict[str, Part]:
    found = _PART.findall(row)
    return {
        name: Part(name, bool(main), bool(need), bool(many), types) for main, name, need, many, types in found
    }


class Schema:
    def __init__(self, title: str, table: Mapping[str, str]) -> None:
        self.title, self._table = title, table

    def parts(self, above: str, name: str) -> dict[str, Part] | None:
        """What an element may hold, in order. It is empty for one that holds text, and None if it is not known."""
        return _parts(self._table[name]) if name in self._table else None

    def name_of(self, parent: Name, key: str) -> Name:
        return Name(parent.namespace, key)

    def attribute(self, element: Name, key: str) -> Name:
        return Name(XML if key == "lang" else "", key)

    def defaults(self, tag: Tag, unique: Iterator[str]) -> dict[Name, str]:
        """The attributes that an element needs. `unique` gives names that nothing else in the file has."""
        return {}

    def implied(self, above: str, name: str) -> dict[str, str]:
        """Required parts that follow from where an element stands."""
        return {}

    def check(self, tag: Tag, attributes: Collection[str]) -> None:
        form, meaning = _FORMS.get(tag.name.local, ("", ""))
        if form and tag.text and not re.fullmatch(form, tag.text, re.ASCII):
            raise InputError(f"in {self.title}, {tag.name.local} takes {meaning}")


class _DataCite(Schema):
    def defaults(self, tag: Tag, unique: Iterator[str]) -> dict[Name, str]:
        return {Name("", "descriptionType"): "Abstract"} if tag.name.local == "description" else {}

    def check(self, tag: Tag, attributes: Collection[str]) -> None:
        super().check(tag, attributes)
        if (needed := _DATACITE_NEEDS.get(tag.name.local)) and needed not in attributes:
            raise InputError(f"in DataCite, {tag.name.local} needs @{needed} too")


class _Iso(Schema):
    def __init__(self, gml: str) -> None:
        super().__init__("ISO 19139", _ISO)
        self._gml = gml

    def parts(self, above: str, name: str) -> dict[str, Part] | None:
        if name in _ISO:
            return _parts(_ISO[name])
        if name in (*_ISO_NAMESPACES, "URL", *_parts(_ISO["TimePeriod"])) or re.match(r"[A-Z]\w+Code$", name):
            return {}
        if (part := _parts(_ISO.get(above, "")).get(name)) is None or part.types == "?":
            return None
        types = (part.types or "CharacterString|Anchor").split("|")
        return {each: Part(each, is_main=each == types[0], is_choice=True) for each in types}

    def name_of(self, parent: Name, key: str) -> Name:
        if "TimePeriod" in (key, parent.local):
            return Name(self._gml if key == "TimePeriod" else parent.namespace, key)
        return Name(_ISO_NAMESPACES.get(key, f"{ISO}gmd"), key)

    def attribute(self, element: Name, key: str) -> Name:
        if key not in _ISO_ATTRIBUTES:
            raise InputError(f"ISO 19139 has no attribute {key!r} that is known for {element.local}")
        is_gml = key == "id" and element.namespace.startswith(GML)
        return Name(element.namespace if is_gml else _ISO_ATTRIBUTES[key], key)

    def defaults(self, tag: Tag, unique: Iterator[str]) -> dict[Name, str]:
        name = tag.name.local
        if name == "TimePeriod":
            return {Name(tag.name.namespace, "id"): next(unique)}
        if not re.match(r"[A-Z]\w+Code$", name) or name == "MD_TopicCategoryCode":
            return {}
        codes = "http://www.loc.gov/standards/iso639-2/" if name == "LanguageCode" else _CODE_LISTS + name
        return {Name("", "codeList"): codes, Name("", "codeListValue"): tag.text}

    def implied(self, above: str, name: str) -> dict[str, str]:
        return {"role": "pointOfContact"} if name == _PARTY and above in ("contact", "pointOfContact") else {}


class _DublinCore(Schema):
    def __init__(self, holder: Name, used: Collection[str]) -> None:
        is_simple = holder.local == "dc"  # OAI-PMH's and SRU's take only the fifteen elements.
        names = _ELEMENTS if is_simple and TERMS not in used else _ELEMENTS + _TERMS
        row = " ".join(f"{name}*" for name in names)
        super().__init__("simple Dublin Core" if is_simple else "Dublin Core", {holder.local: row})
        self._has_elements = DC in used or TERMS not in used

    def name_of(self, parent: Name, key: str) -> Name:
        return Name(DC if key in _ELEMENTS and self._has_elements else TERMS, key)


def schema_of(line: list[Name], used: Collection[str], declared: Collection[str]) -> Schema | None:
    """For the last element of a `line` from the root. `used` are the namespaces of its children."""
    own = line[-1]
    if own.namespace.startswith("http://datacite.org/schema/kernel"):
        return _DataCite("DataCite", _DATACITE | (_DATACITE_4 if "kernel-4" in own.namespace else {}))
    if own.namespace.startswith(("ddi:codebook:", "http://www.icpsr.umich.edu/DDI")) or (
        not own.namespace and Name("", "codeBook") in line
    ):
        return Schema("DDI", _DDI)
    if any(each.namespace.startswith(ISO) for each in line):
        return _Iso(next((each for each in declared if each.startswith(GML)), f"{GML}/3.2"))
    is_holder = own.local == "dc" and own.namespace.endswith("/oai_dc/")
    is_foreign = own.namespace not in used or own.local.endswith("Record")  # CSW's has elements of its own.
    if is_holder or (is_foreign and {DC, TERMS} & {*used}):
        return _DublinCore(own, used)
    return None
