"""ISO codes of countries, languages and currencies. Each table loads on first use."""

from functools import cache
from typing import Literal

Kind = Literal["country", "language", "currency"]
Entry = dict[str, str]

MAX_MATCHES = 8


def by_code(kind: Kind, code: str) -> Entry | None:
    return _codes(kind).get(code.strip().casefold())


def by_name(kind: Kind, name: str) -> list[Entry]:
    wanted = name.strip().casefold()
    found = [entry for entry in _table(kind) if wanted and wanted in entry["name"].casefold()]
    return sorted(found, key=lambda entry: len(entry["name"]))[:MAX_MATCHES]


@cache
def _codes(kind: Kind) -> dict[str, Entry]:
    return {code.casefold(): entry for entry in _table(kind) for key, code in entry.items() if key != "name"}


@cache
def _table(kind: Kind) -> list[Entry]:
    if kind == "country":
        from iso3166 import countries

        return [_entry(c.name, alpha2=c.alpha2, alpha3=c.alpha3, numeric=c.numeric) for c in countries]
    if kind == "currency":
        from iso4217 import Currency

        return [_entry(c.currency_name, alpha3=c.code, numeric=f"{c.number:03}") for c in Currency]
    from iso639 import ALL_LANGUAGES

    current = sorted((each for each in ALL_LANGUAGES if each.status == "A"), key=lambda each: each.part3)
    return [
        _entry(each.name, alpha2=each.part1, alpha3=each.part3, bibliographic=each.part2b) for each in current
    ]


def _entry(name: str, **codes: str | None) -> Entry:
    return {"name": name} | {key: code for key, code in codes.items() if code}
