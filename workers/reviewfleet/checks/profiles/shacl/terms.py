"""RDF's terms: their short names, whether a literal is one of its datatype, and how two compare."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from reviewfleet.records.statements import PREFIXES, SCHEMA_ORG, XSD, Term, Text

_ZONE = r"(?:Z|[+-]\d\d:\d\d)?"
_YEAR, _MONTH = r"-?\d{4,}", r"-(?:0[1-9]|1[0-2])"
_DATE = rf"{_YEAR}{_MONTH}-\d\d"
_TIME = r"(?:[01]\d|2[0-4]):[0-5]\d:[0-5]\d(?:\.\d+)?"
_DECIMAL = r"[+-]?(?:\d+\.?\d*|\.\d+)"
_NUMBERS = {
    **dict.fromkeys(("integer", "long", "int", "short", "byte"), r"[+-]?\d+"),
    **dict.fromkeys(("nonNegativeInteger", "unsignedLong", "unsignedInt"), r"\+?\d+"),
    **dict.fromkeys(("double", "float"), rf"{_DECIMAL}(?:[eE][+-]?\d+)?|[+-]?INF|NaN"),
    "positiveInteger": r"\+?0*[1-9]\d*",
    "decimal": _DECIMAL,
}
_FORMS = {
    XSD + name: re.compile(form, re.ASCII)
    for name, form in {
        **_NUMBERS,
        "boolean": "true|false|0|1",
        "hexBinary": "(?:[0-9A-Fa-f]{2})*",
        "date": _DATE + _ZONE,
        "dateTime": f"{_DATE}T{_TIME}{_ZONE}",
        "time": _TIME + _ZONE,
        "gYear": _YEAR + _ZONE,
        "gYearMonth": _YEAR + _MONTH + _ZONE,
        "duration": r"-?P(?=.)(?:\d+Y)?(?:\d+M)?(?:\d+W)?(?:\d+D)?(?:T(?=.)(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?)?",
    }.items()
}
_DATED = (f"{XSD}date", f"{XSD}dateTime")
_PREFIX_OF = {iri: prefix for prefix, iri in reversed(PREFIXES.items())}
_SECURE_SCHEMA_ORG = "https://schema.org/"


def canonical(iri: str) -> str:
    """schema.org has two namespaces, and says that they mean the same."""
    return SCHEMA_ORG + iri.removeprefix(_SECURE_SCHEMA_ORG) if iri.startswith(_SECURE_SCHEMA_ORG) else iri


def split(iri: str) -> tuple[str, str]:
    at = max(iri.rfind("#"), iri.rfind("/")) + 1
    return iri[:at], iri[at:]


def short(term: Term) -> str:
    if isinstance(term, Text):
        return term.text
    namespace, local = split(term)
    if namespace == SCHEMA_ORG:
        return local
    return f"{_PREFIX_OF[namespace]}:{local}" if namespace in _PREFIX_OF else term


def kind_of(term: Term) -> str:
    return "Literal" if isinstance(term, Text) else "BlankNode" if term.startswith("_:") else "IRI"


def has_datatype(term: Term, datatype: Term) -> bool:
    if not isinstance(term, Text) or term.datatype not in (datatype, ""):
        return False
    if (form := _FORMS.get(str(datatype))) and not form.fullmatch(text := term.text.strip()):
        return False
    if datatype in _DATED and text[4] == "-" and text[:4] != "0000":
        try:
            date.fromisoformat(text[:10])
        except ValueError:
            return False
    return True


def is_before(one: Term, other: Term, *, or_equal: bool) -> bool:
    """False too if they can't be compared."""
    first, second = _value(one), _value(other)
    if first is None or type(first) is not type(second):
        return False
    return bool(first <= second if or_equal else first < second)


def _value(term: Term) -> Any:
    if not isinstance(term, Text):
        return None
    with suppress(ValueError, ArithmeticError):
        if term.datatype.removeprefix(XSD) in _NUMBERS:
            return None if (number := Decimal(term.text)).is_nan() else number
        if term.datatype in _DATED:
            moment = datetime.fromisoformat(term.text[:10] if term.datatype == _DATED[0] else term.text)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        return term.text
    return None
