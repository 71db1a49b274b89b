"""The languages that catalogues name most. ISO's whole table takes too long to load for every run."""

from functools import cache

from reviewfleet.records.vocabularies.terms import EU, Term, Vocabulary, in_each_case

# ISO 639's codes of two and of three letters, the English name, and the language's own.
_LANGUAGES = """
ar ara Arabic العربية, bg bul Bulgarian Български, ca cat Catalan Català, cs ces|cze Czech Čeština, cy cym|wel Welsh Cymraeg,
da dan Danish Dansk, de deu|ger German Deutsch, el ell|gre Greek Ελληνικά, en eng English English, es spa Spanish Español,
et est Estonian Eesti, eu eus|baq Basque Euskara, fi fin Finnish Suomi, fr fra|fre French Français, ga gle Irish Gaeilge,
gl glg Galician Galego, hi hin Hindi हिन्दी, hr hrv Croatian Hrvatski, hu hun Hungarian Magyar, is isl|ice Icelandic Íslenska,
it ita Italian Italiano, ja jpn Japanese 日本語, ko kor Korean 한국어, lt lit Lithuanian Lietuvių, lv lav Latvian Latviešu,
mt mlt Maltese Malti, nl nld|dut Dutch Nederlands, no nor Norwegian Norsk, pl pol Polish Polski, pt por Portuguese Português,
ro ron|rum Romanian Română, ru rus Russian Русский, sk slk|slo Slovak Slovenčina, sl slv Slovenian Slovenščina,
sv swe Swedish Svenska, tr tur Turkish Türkçe, uk ukr Ukrainian Українська, zh zho|chi Chinese 中文
"""


@cache
def languages() -> Vocabulary[Term]:
    return Vocabulary(_language(*each.split()) for each in _LANGUAGES.split(","))


def _language(two: str, threes: str, name: str, own: str) -> Term:
    three = tuple(threes.split("|"))
    forms = {
        "two letters": (two,),
        "two letters, upper": (two.upper(),),
        "three letters": three,
        "three letters, upper": tuple(map(str.upper, three)),
        "eu": (f"{EU}language/{three[0].upper()}",),
        "library of congress": (f"http://id.loc.gov/vocabulary/iso639-1/{two}",),
    }
    return Term(
        name, forms | in_each_case(name, style="words in en") | in_each_case(own, style="words in its own")
    )
