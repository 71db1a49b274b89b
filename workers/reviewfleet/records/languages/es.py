"""Spanish."""

from reviewfleet.records.languages.language import Language, Spelling

SPELLING = Spelling(
    letters="áéíóúüñ",
    keyboards=["qwertyuiop asdfghjklñ zxcvbnm"],
    neighbours="ca gl eu pt it fr",
    prefixes=(
        "anti auto bio co eco geo hidro hiper infra inter intra macro micro mono multi neo pluri poli"
        " post pre re semi socio sub super tele trans ultra agro aero foto meta orto electro extra mega"
        " mini euro ciber des in sobre contra ex pos afro etno psico termo video"
    ),
    endings={
        "s": "-",
        "es": "-",
        "mente": "-",
        "xs": "os",
        "se": "-",
        "lo": "-",
        "la": "-",
        "los": "-",
        "las": "-",
        "le": "-",
        "les": "-",
        "ización": "izar",
        "able": "ar",
        "ables": "ar",
    },
    doubled_after_prefix="r",
    doubles="para como no más es son este esta sobre entre una",
    words=(
        "metadato metadatos georreferenciado georreferenciación georeferenciado georeferenciación"
        " desagregación decil"
    ),
)

LANGUAGE = Language(
    "es",
    "Spanish",
    (
        "el la los las de del y en a al un una por para con que se es son su sus o como según entre sobre"
        " sin este esta estos estas lo no más desde hasta cada ha han fue donde"
    ),
    spelling=SPELLING,
    numbers=(
        "cero/ningún un/uno/una/primer/primero/primera/por dos/segundo/segunda/ambos/doble"
        " tres/tercer/tercero/tercera/tercio cuatro/cuarto/cuarta cinco/quinto/quinta seis/sexto siete"
        " ocho nueve diez/décimo/década once doce trece catorce quince dieciséis diecisiete dieciocho"
        " diecinueve veinte"
    ),
    more_numbers={
        "treinta": 30,
        "cuarenta": 40,
        "cincuenta": 50,
        "sesenta": 60,
        "setenta": 70,
        "ochenta": 80,
        "noventa": 90,
        "cien/ciento": 100,
        "mitad": 50,
    },
    scales={"mil/miles": 1e3, "millón/millones": 1e6, "millardo/millardos": 1e9, "billón/billones": 1e12},
    months=(
        "enero/ene febrero/feb marzo abril/abr mayo junio julio agosto/ago septiembre/setiembre/sep"
        " octubre/oct noviembre/nov diciembre/dic"
    ),
    unknown=[
        "desconocid[oa]|(?:licencia )?no (?:especificad[oa]|disponible|definid[oa]|informad[oa]|consta)",
        "sin (?:especificar|definir|datos|información|licencia|descripción|título|categoría)",
    ],
    none=["ningun[oa]|no aplica(?:ble)?|no procede"],
    placeholder=[r"por (?:definir|completar|determinar)|pendiente de \w+"],
    headings={
        "identifier": "identificador",
        "title": "título",
        "description": "descripción, resumen",
        "licence": "licencia",
        "publisher": "publicador, órgano publicador",
        "contact": "contacto",
        "keywords": "palabras clave, etiquetas",
        "themes": "tema, temas, temática, categoría, categorías",
        "place": "cobertura geográfica, cobertura espacial, ámbito geográfico",
        "period": "cobertura temporal",
        "issued": "fecha de creación, fecha de publicación",
        "modified": "fecha de modificación, fecha de actualización, última actualización",
        "frequency": "frecuencia, frecuencia de actualización, periodicidad",
        "language": "idioma, idiomas",
        "distributions": "distribuciones, recursos",
        "format": "formato",
    },
    lesser_headings={
        "title": "nombre",
        "description": "definición",
        "publisher": "organización, organismo, entidad",
    },
    frequencies={
        "DAILY": "Diaria, Diario",
        "WEEKLY": "Semanal",
        "MONTHLY": "Mensual",
        "QUARTERLY": "Trimestral",
        "ANNUAL_2": "Semestral",
        "ANNUAL": "Anual",
        "IRREG": "Irregular",
    },
    filler="del de la el conjunto datos español spanish es",
)
