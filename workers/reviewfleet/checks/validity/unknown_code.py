"""Finds a country, language or currency code that ISO doesn't list, since filters and joins drop it.

Example: "KNY" in `country_code`.
"""

import re

from reviewfleet.checks.common import iso_codes
from reviewfleet.checks.common.field_kinds import CODE_WORDS, last_keys
from reviewfleet.checks.validity import Problem, in_each_text
from reviewfleet.records.paths import Steps

_KINDS: dict[str, iso_codes.Kind] = {
    **dict.fromkeys(["country", "countries", "nation"], "country"),
    **dict.fromkeys(["language", "languages", "lang"], "language"),
    **dict.fromkeys(["currency", "currencies"], "currency"),
}
# Codes that statistical agencies give to regions, income groups and territories that ISO leaves out.
_AGGREGATES = re.compile(
    "WLD|AFE|AFW|ARB|CEB|CHI|CSS|EA[PRS]|EC[AS]|EMU|EUU?|FCS|HIC|HPC|IB[DT]|ID[ABX]|INX|LAC|LCN|LDC|LIC|LM[CY]"
    "|LTE|MEA|MIC|MNA|NAC|OED|OSS|PRE|PS[ST]|SAS|SS[AFT]|TE[AC]|TLA|TMN|TS[AS]|UMC|EA|EL|X[A-Z]{1,2}|ZZZ?"
)
_CODE = re.compile(r"([A-Za-z]{2,3})(?:[-_][A-Za-z0-9]{2,8}){0,3}")


@in_each_text
def find(steps: Steps, text: str) -> Problem | None:
    if not (code := _CODE.fullmatch(text)):
        return None
    parent, key = last_keys(steps)
    named = [word for word in key if word not in CODE_WORDS] or (list(parent) if key else [])
    if len(named) != 1 or not (kind := _KINDS.get(named[0])):
        return None
    if kind != "language" and (code[1] != text or _AGGREGATES.fullmatch(text.upper())):
        return None
    # A field that may hold a name is judged only when its value is written as such codes are.
    written_as_code = code[1].islower() if kind == "language" else text.isupper() and kind == "currency"
    written_as_code = written_as_code and text not in ("sql", "cpp", "php", "js", "py")
    if (
        not (CODE_WORDS.intersection(key) or written_as_code)
        or text == "LCU"
        or iso_codes.by_code(kind, code[1])
    ):
        return None
    return f"'{text}' is not a current ISO {kind} code.", None
