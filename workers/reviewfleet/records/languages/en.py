"""English. Its spelling has a check of its own, in `checks/english`."""

from reviewfleet.records.languages.language import Language

LANGUAGE = Language(
    "en",
    "English",
    (
        "the of and to for is are with by from that this which or at in on a an as be it not has have was"
        " were their these than all per who been its no other each such between about into may can will"
        " under over use used"
    ),
    numbers=(
        "zero/no one/first/once/single/a/an/per two/second/twice/both/double three/third/triple"
        " four/fourth five/fifth six/sixth seven/seventh eight/eighth nine/ninth ten/tenth/decade"
        " eleven/eleventh twelve/twelfth/dozen thirteen fourteen fifteen sixteen seventeen eighteen"
        " nineteen/nineteenth twenty/twentieth"
    ),
    more_numbers={
        "thirty": 30,
        "forty": 40,
        "fifty": 50,
        "sixty": 60,
        "seventy": 70,
        "eighty": 80,
        "ninety": 90,
        "hundred/century": 100,
        "half": 50,
        "quarter": 25,
    },
    scales={
        "thousand/thousands/k": 1e3,
        "million/millions/mn/m": 1e6,
        "billion/billions/bn": 1e9,
        "trillion/trillions/tn": 1e12,
    },
    months=(
        "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sep/sept"
        " october/oct november/nov december/dec"
    ),
    unknown=[
        r"unknown|unspecified|undefined|uncategori[sz]ed|untitled(?: dataset)?|missing|not? data|null|nan|\?{1,2}",
        "(?:(?:licen[cs]e|description|information) )?not[ _-]?(?:yet )?(?:specified|provided|available|known|set"
        "|stated|given|defined|supplied)",
        r"no (?:licen[cs]e|description|abstract|summary|title|keywords?|tags?|category|theme|publisher|contact"
        r"|information|format|file ?type)(?: (?:is |was |has been )?(?:specified|provided|available|given|stated"
        r"|supplied|found))?(?: for this \w+)?",
        r"unknown (?:licen[cs]e|publisher|author|organi[sz]ation)|licen[cs]e unknown"
        r"|https?://\S+/unknown-license/?",
    ],
    none=[r"none|nil|n/?a|n\.a|not applicable|blank|empty"],
    placeholder=[
        r"todo|tb[acd]|fixme|x{3,}|\?{3,}|placeholder|changeme|asdf\w*|to be (?:added|completed|written)"
        r"|lorem ipsum(?: dolor.*)?",
        r"(?:please )?(?:add|enter|insert|type|write|put) (?:an? |the |your )?(?:[\w-]+ ){1,3}here",
        "(?:your )?(?:title|description|name|text|abstract) (?:goes )?here",
    ],
    headings={
        "identifier": "identifier, id, idno, uuid, doi",
        "title": "title",
        "description": "description, abstract, long description, short description, summary",
        "licence": (
            "licence, license, licenses, licences, license id, licence id, license type, licence type,"
            " license name, licence name, license title, license url, licence url"
        ),
        "publisher": "publisher, publisher name, published by, publishing organisation, publishing organization",
        "contact": (
            "contact, contacts, contact point, point of contact, contact email, contact name, maintainer"
            " email"
        ),
        "keywords": "keywords, keyword, tags, tag, key words",
        "themes": "themes, theme, category, categories, topic, topics",
        "place": "spatial, spatial coverage, geographic coverage, geographical coverage, geography",
        "box": "bbox, bounding box",
        "period": (
            "temporal, temporal coverage, time period, time periods, time coverage, temporal extent, temporal"
            " start, temporal coverage from"
        ),
        "issued": (
            "issued, created, date created, created date, creation date, created at, date published,"
            " published date, publication date, date issued, metadata created"
        ),
        "modified": (
            "modified, updated, date modified, modified date, date updated, updated at, last modified, last"
            " updated, last update, metadata modified"
        ),
        "frequency": (
            "accrual periodicity, update frequency, frequency of update, frequency, periodicity, update"
            " cycle, publishing frequency"
        ),
        "language": "language, languages, in language",
        "landing_page": "landing page, homepage, home page, website",
        "access_rights": "access rights, access level",
        "rights": "rights, copyright",
        "distributions": "distributions, distribution, resources, files, downloads",
        "access_url": "access url",
        "download_url": "download url, download link, download, content url, file url",
        "format": "format, file format, formats, file type",
        "media_type": "media type, mime type, content type, encoding format",
        "size": "byte size, file size, content size, size in bytes",
    },
    lesser_headings={
        "identifier": "code, slug",
        "title": "name, label",
        "description": "long definition, definition, notes, about, overview, #text",
        "licence": "terms of use",
        "publisher": (
            "organization, organisation, organization name, organisation name, owner, managed by, provider,"
            " providers, agency, department, institution, custodian, author"
        ),
        "contact": "maintainer, email, author email",
        "keywords": "subjects, subject",
        "themes": "groups, sector, domain",
        "place": "country, countries, region, location",
        "period": "period, coverage start, start date",
        "issued": "release date, published",
        "landing_page": "url, link",
        "access_url": "url, link, href, path",
        "size": "size, bytes",
    },
    frequencies={
        "DAILY": "Daily, Every day",
        "WEEKLY": "Weekly, Every week",
        "BIWEEKLY": "Fortnightly, Every two weeks",
        "MONTHLY": "Monthly, Every month",
        "BIMONTHLY": "Every two months",
        "QUARTERLY": "Quarterly, Every quarter",
        "ANNUAL_2": "Semiannual, Semiannually, Semi-annual, Semi-annually, Half-yearly, Twice a year, Six-monthly",
        "ANNUAL": "Annual, Annually, Yearly, Every year",
        "BIENNIAL": "Biennial, Biennially, Every two years",
        "TRIENNIAL": "Triennial, Triennially, Every three years",
        "IRREG": "Irregular, Irregularly",
    },
    filler=("the of dataset data set series indicator package dc dct dcterms dcat translated english en"),
)
