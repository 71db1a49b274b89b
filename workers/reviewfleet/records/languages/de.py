"""German."""

from reviewfleet.records.languages.language import Language, Spelling

SPELLING = Spelling(
    letters="äöüß",
    keyboards=["qwertzuiopü asdfghjklöä yxcvbnm"],
    neighbours="lb nl fr it",
    capital_nouns=True,
    joints=["", "s", "es", "n", "en"],
    prefixes=(
        "ab an auf aus be bei bio ein ent geo mit nach neu öko ober um un unter ur ver vor zu über anti"
        " inter multi mikro makro sozio hydro ortho sub meta"
    ),
    endings={
        "innen": "-",
        "in": "-",
        "s": "-",
        "e": "- en",
        "en": "- e",
        "er": "- e en",
        "es": "- e en",
        "em": "e en",
        "ung": "en",
        "ungen": "en ung",
        "bar": "en",
        "weise": "-",
    },
    variants={"ae": "ä", "oe": "ö", "ue": "ü", "ss": "ß", "ß": "ss"},
    doubles=(
        "der die das den dem des ist sind wird werden wurde wurden ein eine einer eines einem einen an"
        " auf aus zu mit nach um durch über unter bei als kann können diese dieser dieses sich"
    ),
    words=("metadaten geodaten disaggregation disaggregiert georeferenziert georeferenzierung kartierung"),
)

LANGUAGE = Language(
    "de",
    "German",
    (
        "der die das den dem des und in im von vom zu zur zum mit für auf aus bei nach über unter ist"
        " sind wird werden wurde wurden ein eine einer eines einem einen nicht oder als auch sich sowie"
        " durch an am diese dieser dieses je nur zwischen bis um ohne gegen dass kann können enthält"
    ),
    spelling=SPELLING,
    numbers=(
        "null/kein/keine ein/eins/eine/einer/einem/einen/eines/erste/ersten/einmal/je/pro"
        " zwei/zweite/zweiten/beide/beiden/zweimal drei/dritte/dritten/drittel vier/vierte/vierten"
        " fünf/fünfte/fünften sechs/sechsten sieben acht neun zehn/zehnten/jahrzehnt elf zwölf dreizehn"
        " vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn zwanzig"
    ),
    more_numbers={
        "dreißig/dreissig": 30,
        "vierzig": 40,
        "fünfzig": 50,
        "sechzig": 60,
        "siebzig": 70,
        "achtzig": 80,
        "neunzig": 90,
        "hundert/einhundert": 100,
        "hälfte": 50,
        "viertel": 25,
    },
    scales={
        "tausend/tsd": 1e3,
        "million/millionen/mio/mill": 1e6,
        "milliarde/milliarden/mrd/mia": 1e9,
        "billion/billionen/bio": 1e12,
    },
    months=(
        "januar/jänner/jan februar/feb märz april/apr mai juni juli august/aug september/sep/sept"
        " oktober/okt november/nov dezember/dez"
    ),
    unknown=[
        r"unbekannt|ohne angabe|keine angaben?|k\. ?a|nicht (?:angegeben|bekannt|vorhanden|verfügbar|definiert"
        r"|zugeordnet)",
        "(?:keine?|ohne) (?:lizenz|beschreibung|titel|kategorie)(?: (?:angegeben|vorhanden|verfügbar))?"
        "|lizenz nicht angegeben",
    ],
    none=["keine?|entfällt|nicht zutreffend|leer"],
    placeholder=[
        r"platzhalter|(?:text |beschreibung )?folgt(?: noch)?|wird (?:noch )?ergänzt"
        r"|(?:\w+ )?hier (?:\w+ )?(?:eingeben|einfügen)"
    ],
    headings={
        "identifier": "kennung, identifikator",
        "title": "titel",
        "description": "beschreibung, kurzbeschreibung, zusammenfassung",
        "licence": "lizenz",
        "publisher": "herausgeber, veröffentlichende stelle",
        "contact": "kontakt, ansprechpartner, kontakt email",
        "keywords": "schlagworte, schlagwörter, stichworte, stichwörter, schlüsselwörter",
        "themes": "kategorie, kategorien, thema, themen",
        "place": "räumliche abdeckung, geografische abdeckung, geographische abdeckung, raumbezug",
        "period": "zeitraum, zeitliche abdeckung, zeitbezug",
        "issued": (
            "erstellt, erstellt am, veröffentlicht, veröffentlicht am, veröffentlichungsdatum,"
            " erstellungsdatum"
        ),
        "modified": (
            "geändert, geändert am, zuletzt geändert, aktualisiert, zuletzt aktualisiert, änderungsdatum,"
            " letzte änderung"
        ),
        "frequency": "aktualisierungsintervall, aktualisierungszyklus, aktualisierungshäufigkeit, periodizität",
        "language": "sprache",
        "distributions": "ressourcen, dateien",
        "format": "dateiformat",
    },
    lesser_headings={
        "title": "bezeichnung",
        "licence": "nutzungsbedingungen",
        "publisher": "behörde, amt, bereitsteller",
    },
    frequencies={
        "DAILY": "Täglich",
        "WEEKLY": "Wöchentlich",
        "MONTHLY": "Monatlich",
        "QUARTERLY": "Vierteljährlich, Quartalsweise",
        "ANNUAL_2": "Halbjährlich",
        "ANNUAL": "Jährlich",
        "IRREG": "Unregelmäßig",
    },
    filler="der des datensatz datensatzes daten deutsch de",
)
