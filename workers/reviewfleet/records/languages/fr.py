"""French."""

from reviewfleet.records.languages.language import QWERTY, Language, Spelling

SPELLING = Spelling(
    letters="éèêëàâîïôùûüçœ",
    keyboards=["azertyuiop qsdfghjklm wxcvbn", QWERTY],
    neighbours="ca es it de",
    prefixes=(
        "anti auto bio co cyber dé dés éco électro extra géo hydro hyper in infra inter intra macro méga"
        " méta micro mini mono multi néo non ortho para photo pluri poly post pré re ré semi socio sous"
        " sub super supra sur télé trans ultra agro aéro euro"
    ),
    endings={
        "s": "-",
        "ment": "-",
        "er": "e",
        "able": "er",
        "ables": "er",
        "isation": "iser",
        "ée": "é er",
        "ées": "é er",
        "és": "é er",
    },
    variants={"oe": "œ", "œ": "oe", "i": "î", "u": "û"},
    elisions="l d qu n s c j m t jusqu lorsqu puisqu",
    doubles="nous vous en son plus est pas être été un une entre sur pour avec elle",
    words="métadonnée métadonnées géolocalisé géoréférencé jeu requêter requêtage"
    " règlementaire règlementaires règlementation règlementations règlementé règlementée règlementés règlementées",
)

LANGUAGE = Language(
    "fr",
    "French",
    (
        "le la les de des du un une et en à au aux dans par pour sur avec est sont qui que ce cette ces"
        " ou ne pas plus se sa son ses leur leurs selon entre sans sous été être il elle ils nous vous"
        " dont ainsi chaque l d qu"
    ),
    spelling=SPELLING,
    numbers=(
        "zéro/aucun un/une/premier/première/par deux/deuxième/second/seconde/double trois/troisième/tiers"
        " quatre/quatrième cinq/cinquième six/sixième sept huit neuf dix/dixième/décennie onze douze"
        " treize quatorze quinze seize dix-sept dix-huit dix-neuf vingt"
    ),
    more_numbers={
        "trente": 30,
        "quarante": 40,
        "cinquante": 50,
        "soixante": 60,
        "soixante-dix/septante": 70,
        "quatre-vingts/huitante": 80,
        "quatre-vingt-dix/nonante": 90,
        "cent": 100,
        "moitié": 50,
        "quart": 25,
    },
    scales={
        "mille/millier/milliers": 1e3,
        "million/millions/m": 1e6,
        "milliard/milliards/md/mds/mrd": 1e9,
        "billion/billions": 1e12,
    },
    months=(
        "janvier/janv février/févr mars avril/avr mai juin juillet/juil août septembre/sept octobre/oct"
        " novembre/nov décembre/déc"
    ),
    unknown=[
        "inconnue?|indéterminée?|sans (?:titre|description|licence)|(?:licence )?non (?:renseignée?|spécifiée?"
        "|précisée?|disponible|définie?|classée?|communiquée?)",
        "(?:pas de|aucune?) (?:licence|description|titre)(?: (?:disponible|fournie))?",
    ],
    none=[r"aucune?|néant|sans objet|s\. ?o|non applicable"],
    placeholder=["à (?:compléter|venir|renseigner|définir|rédiger)"],
    headings={
        "identifier": "identifiant",
        "title": "titre",
        "description": "résumé",
        "publisher": "éditeur, producteur, diffuseur",
        "keywords": "mots clés, mots clefs",
        "themes": "thème, thèmes, thématique, catégorie",
        "place": "couverture spatiale, couverture géographique, territoire",
        "period": "couverture temporelle, période",
        "issued": "date de création, date de publication",
        "modified": "date de modification, date de mise à jour, dernière mise à jour, dernière modification",
        "frequency": "fréquence, fréquence de mise à jour, périodicité",
        "language": "langue",
        "distributions": "ressources, fichiers",
    },
    lesser_headings={"title": "nom, intitulé", "description": "définition", "publisher": "organisme"},
    frequencies={
        "DAILY": "Quotidienne, Quotidien, Journalière",
        "WEEKLY": "Hebdomadaire",
        "MONTHLY": "Mensuelle, Mensuel",
        "QUARTERLY": "Trimestrielle, Trimestriel",
        "ANNUAL_2": "Semestrielle, Semestriel",
        "ANNUAL": "Annuelle, Annuel",
        "IRREG": "Irrégulière, Irrégulier",
    },
    filler="du de la le des d jeu données français french fr",
)
