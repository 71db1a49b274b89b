"""How often a dataset is said to change."""

from dataclasses import dataclass

from reviewfleet.records.languages import LANGUAGES, from_languages
from reviewfleet.records.vocabularies.terms import EU, Term, Vocabulary, in_each_case

# By the Publications Office's code: the most days between two changes, ISO 8601's form, and Dublin Core's.
# "Biannual", "bimonthly" and "biweekly" are left out of the words, since each has two meanings.
FREQUENCIES = {
    "DAILY": (1, "P1D", "daily"),
    "WEEKLY": (7, "P1W|P7D", "weekly"),
    "BIWEEKLY": (14, "P2W|P14D", "biweekly"),
    "MONTHLY": (31, "P1M", "monthly"),
    "BIMONTHLY": (62, "P2M", "bimonthly"),
    "QUARTERLY": (92, "P3M", "quarterly"),
    "ANNUAL_2": (184, "P6M", "semiannual"),
    "ANNUAL": (366, "P1Y|P12M", "annual"),
    "BIENNIAL": (731, "P2Y", "biennial"),
    "TRIENNIAL": (1096, "P3Y", "triennial"),
    "IRREG": (0, "", "irregular"),
}


@dataclass(frozen=True, eq=False)
class Frequency(Term):
    days: int  # 0 if no date follows from it.


@from_languages
def frequencies() -> Vocabulary[Frequency]:
    return Vocabulary(_frequency(code, *facts) for code, facts in FREQUENCIES.items())


def _frequency(code: str, days: int, durations: str, dublin_core: str) -> Frequency:
    forms: dict[str, tuple[str, ...]] = {
        "duration": tuple(f"R/{each}" for each in durations.split("|")) if durations else ("irregular",),
        "eu": (f"{EU}frequency/{code}",),
        "dublin core": (f"http://purl.org/cld/freq/{dublin_core}",),
    }
    forms |= {"period": tuple(durations.split("|"))} if durations else {}
    for language in LANGUAGES.values():
        if words := language.frequencies.get(code):
            forms |= in_each_case(*words.split(", "), style=f"words in {language.code}")
    return Frequency(dublin_core, forms, days)
