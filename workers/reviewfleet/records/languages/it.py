"""Italian."""

from reviewfleet.records.languages.language import Language, Spelling

SPELLING = Spelling(
    letters="àèéìòù",
    neighbours="es fr ca pt de",
    prefixes=(
        "anti auto bio co de eco elettro extra foto geo idro in infra inter intra iper macro mega meta"
        " micro mini mono multi neo orto pluri poli post pre ri semi socio sotto sovra sub super tele"
        " trans ultra agro aero euro"
    ),
    endings={
        "mente": "- e",
        "si": "e",
        "lo": "e",
        "la": "e",
        "li": "e",
        "le": "e",
        "ne": "e",
        "izzazione": "izzare",
        "abile": "are",
        "abili": "are",
        "zioni": "zione",
    },
    elisions="l d un dell nell all dall sull quest quell c",
    doubles="come sono su e a non che",
    words="metadato metadati dataset georeferenziato georeferenziazione",
)

LANGUAGE = Language(
    "it",
    "Italian",
    (
        "il lo la i gli le di del dello della dei degli delle dell e ed in nel nella nei nelle nell a al"
        " alla ai alle all da dal dalla dai per con su sul sulla che è sono un una non o come tra anche"
        " questo questa si ogni l"
    ),
    spelling=SPELLING,
    numbers=(
        "zero/nessun un/uno/una/primo/prima/per due/secondo/seconda/entrambi tre/terzo/terza"
        " quattro/quarto cinque/quinto sei/sesto sette otto nove dieci/decimo undici dodici tredici"
        " quattordici quindici sedici diciassette diciotto diciannove venti"
    ),
    more_numbers={
        "trenta": 30,
        "quaranta": 40,
        "cinquanta": 50,
        "sessanta": 60,
        "settanta": 70,
        "ottanta": 80,
        "novanta": 90,
        "cento": 100,
        "metà": 50,
    },
    scales={"mille/mila/migliaia": 1e3, "milione/milioni/mln": 1e6, "miliardo/miliardi/mld": 1e9},
    months=(
        "gennaio/gen febbraio/feb marzo aprile/apr maggio/mag giugno/giu luglio/lug agosto/ago"
        " settembre/set ottobre/ott novembre/nov dicembre/dic"
    ),
    unknown=[
        "sconosciut[oa]|(?:licenza )?non (?:specificat[oa]|disponibile|definit[oa]|indicat[oa])",
        "(?:senza|nessuna?) (?:licenza|descrizione|titolo|categoria)",
    ],
    none=["nessun[oa]|non applicabile"],
    placeholder=["da (?:definire|completare|compilare|inserire)"],
    headings={
        "identifier": "identificativo",
        "title": "titolo",
        "description": "descrizione",
        "licence": "licenza",
        "publisher": "editore, titolare",
        "contact": "contatto, punto di contatto",
        "keywords": "parole chiave",
        "themes": "temi, categoria",
        "place": "copertura geografica",
        "period": "copertura temporale, estensione temporale",
        "issued": "data di rilascio, data di pubblicazione, data di creazione",
        "modified": "data di modifica, ultima modifica, ultimo aggiornamento",
        "frequency": "frequenza, frequenza di aggiornamento",
        "language": "lingua",
        "distributions": "distribuzioni, risorse",
    },
    lesser_headings={"title": "nome", "publisher": "organizzazione, ente"},
    frequencies={
        "DAILY": "Giornaliera, Giornaliero",
        "WEEKLY": "Settimanale",
        "MONTHLY": "Mensile",
        "QUARTERLY": "Trimestrale",
        "ANNUAL_2": "Semestrale",
        "ANNUAL": "Annuale",
        "IRREG": "Irregolare",
    },
    filler="di della dei dati italiano",
)
