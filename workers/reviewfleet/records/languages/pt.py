"""Portuguese."""

from reviewfleet.records.languages.language import Language, Spelling

SPELLING = Spelling(
    letters="áàâãéêíóôõúç",
    keyboards=["qwertyuiop asdfghjklç zxcvbnm"],
    neighbours="gl es it fr ca",
    prefixes=(
        "anti auto bio co eco geo hidro hiper infra inter intra macro micro mono multi neo pluri poli"
        " post pre re semi socio sub super tele trans ultra agro aero foto meta orto eletro electro extra"
        " mega mini euro ciber des in sobre contra afro psico termo video"
    ),
    endings={"s": "-", "es": "-", "mente": "-", "ização": "izar", "ável": "ar", "áveis": "ar"},
    doubled_after_prefix="rs",
    variants={"ct": "t", "cç": "ç", "pt": "t", "ü": "u"},
    doubles="para como se não mais são este esta sobre entre a o nos segundo",
    words="metadado metadados microdados georreferenciado georreferenciação",
)

LANGUAGE = Language(
    "pt",
    "Portuguese",
    (
        "o a os as de do da dos das e em no na nos nas um uma por para com que se é são ao aos à às pelo"
        " pela pelos pelas ou como não mais seu sua seus suas entre sobre sem este esta foi segundo cada"
        " até também"
    ),
    spelling=SPELLING,
    numbers=(
        "zero/nenhum um/uma/primeiro/primeira/por dois/duas/segundo/segunda/ambos três/terceiro/terço"
        " quatro/quarto cinco/quinto seis/sexto sete oito nove dez/décimo/década onze doze treze"
        " catorze/quatorze quinze dezasseis/dezesseis dezassete/dezessete dezoito dezanove/dezenove vinte"
    ),
    more_numbers={
        "trinta": 30,
        "quarenta": 40,
        "cinquenta": 50,
        "sessenta": 60,
        "setenta": 70,
        "oitenta": 80,
        "noventa": 90,
        "cem/cento": 100,
        "metade": 50,
    },
    scales={
        "mil/milhares": 1e3,
        "milhão/milhões": 1e6,
        "bilhão/bilhões": 1e9,
        "bilião/biliões/trilhão/trilhões": 1e12,
    },
    months=(
        "janeiro/jan fevereiro/fev março abril/abr maio junho julho agosto/ago setembro/set outubro/out"
        " novembro/nov dezembro/dez"
    ),
    unknown=[
        "desconhecid[oa]|(?:licença )?não (?:especificad[oa]|disponível|definid[oa]|informad[oa])",
        "sem (?:licença|descrição|título|categoria|informação)",
    ],
    none=["nenhuma?|não (?:se aplica|aplicável)"],
    placeholder=["a (?:definir|preencher|completar)"],
    headings={
        "description": "descrição, resumo",
        "licence": "licença",
        "contact": "contato",
        "keywords": "palavras chave",
        "period": "período de referência",
        "issued": "data de criação, data de publicação",
        "modified": "data de modificação, data de atualização, última atualização",
        "frequency": "frequência, frequência de atualização, periodicidade",
        "distributions": "distribuições",
    },
    lesser_headings={"publisher": "organização, órgão"},
    frequencies={
        "DAILY": "Diária, Diário",
        "WEEKLY": "Semanal",
        "MONTHLY": "Mensal",
        "QUARTERLY": "Trimestral",
        "ANNUAL_2": "Semestral",
        "ANNUAL": "Anual",
        "IRREG": "Irregular",
    },
    filler="dos dados português",
)
