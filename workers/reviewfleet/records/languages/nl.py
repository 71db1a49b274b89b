"""Dutch."""

from reviewfleet.records.languages.language import Language, Spelling

SPELLING = Spelling(
    letters="ëïéèöü",
    neighbours="de fr",
    joints=["", "s", "en", "e"],
    prefixes=(
        "aan af be bij bio eco ge geo her in mee na on ont op over sub toe uit ver voor anti inter multi"
        " micro macro hydro ortho meta"
    ),
    endings={
        "s": "-",
        "e": "-",
        "en": "- e",
        "ing": "en",
        "ingen": "en",
        "baar": "en",
        "je": "-",
        "jes": "-",
    },
    variants={"é": "e", "ó": "o"},
    doubles=(
        "het een van in op voor met is zijn wordt worden door aan bij naar uit over te dat die deze dit"
        " om er kan kunnen of als heeft hebben waar binnen tussen"
    ),
    words="metadata geodata dataset datasets",
)

LANGUAGE = Language(
    "nl",
    "Dutch",
    (
        "de het een en van in op voor met is zijn wordt worden door aan bij naar uit over te dat die deze"
        " dit of niet als ook om tot per er kan kunnen zoals tussen binnen bevat waar heeft hebben"
    ),
    spelling=SPELLING,
    numbers=(
        "nul/geen een/één/eerste/per twee/tweede/beide drie/derde vier/vierde vijf/vijfde zes/zesde zeven"
        " acht negen tien/tiende elf twaalf dertien veertien vijftien zestien zeventien achttien negentien"
        " twintig"
    ),
    more_numbers={
        "dertig": 30,
        "veertig": 40,
        "vijftig": 50,
        "zestig": 60,
        "zeventig": 70,
        "tachtig": 80,
        "negentig": 90,
        "honderd": 100,
        "helft": 50,
        "kwart": 25,
    },
    scales={"duizend": 1e3, "miljoen/mln": 1e6, "miljard/mld": 1e9, "biljoen": 1e12},
    months=(
        "januari/jan februari/feb maart/mrt april/apr mei juni juli augustus/aug september/sep"
        " oktober/okt november/nov december/dec"
    ),
    unknown=[
        "onbekend|niet (?:bekend|opgegeven|beschikbaar|gespecificeerd|ingevuld)",
        "geen (?:licentie|beschrijving|omschrijving|titel|categorie)(?: (?:opgegeven|beschikbaar))?",
    ],
    none=[r"geen|n\.?v\.?t|niet van toepassing|leeg"],
    placeholder=["nog (?:in te vullen|aan te vullen|te bepalen)|(?:tekst |beschrijving )?volgt(?: nog)?"],
    headings={
        "identifier": "identificatie",
        "title": "titel",
        "description": "beschrijving, omschrijving, samenvatting",
        "licence": "licentie",
        "publisher": "uitgever, verstrekker",
        "contact": "contactpunt, contactpersoon",
        "keywords": "trefwoorden, sleutelwoorden",
        "themes": "thema, categorie",
        "place": "geografische dekking",
        "period": "dekking in tijd",
        "issued": "publicatiedatum, aanmaakdatum",
        "modified": "wijzigingsdatum, laatst gewijzigd, laatst bijgewerkt",
        "frequency": "wijzigingsfrequentie, updatefrequentie",
        "language": "taal",
        "distributions": "distributies, bestanden",
        "format": "bestandsformaat, formaat",
    },
    lesser_headings={"title": "naam", "publisher": "organisatie, eigenaar"},
    frequencies={
        "DAILY": "Dagelijks",
        "WEEKLY": "Wekelijks",
        "MONTHLY": "Maandelijks",
        "QUARTERLY": "Per kwartaal, Driemaandelijks",
        "ANNUAL_2": "Halfjaarlijks",
        "ANNUAL": "Jaarlijks",
        "IRREG": "Onregelmatig",
    },
    filler="van het gegevens nederlands nl",
)
