"""A cell's value as the sheet shows it. Under a format not known here, the value is given plainly."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

from openpyxl.utils.escape import unescape

from reviewfleet.records.text import one_line_end

_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_NUMBER_TOKEN = re.compile(rf"{_LITERAL}|[#0][#0,]*(?:\.[#0]*)?(?:E[+-]0+)?|.", re.IGNORECASE)
_DATE_TOKEN = re.compile(rf"{_LITERAL}|AM/PM|y+|m+|d+|h+|s+|.", re.IGNORECASE)
# These two follow the reader's locale, so the file doesn't say which of day and month comes first.
_LOCAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, pattern: str | None) -> str:
    pattern = pattern or "General"
    if isinstance(value, str):
        return one_line_end(unescape(value))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, pattern)
    if isinstance(value, time):
        value = datetime.combine(date.min, value)
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time.min)
        return _date(moment, _LOCAL.get(pattern, pattern).split(";")[0])
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in pattern else "")
    return "" if value is None else str(value)


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]  # A currency sign, then a locale.
    if token[0] in "[_*":
        return ""
    return token[1:-1] if token[0] == '"' else token.removeprefix("\\")


def _number(value: float, pattern: str) -> str:
    plain = f"{value:.15g}" if isinstance(value, float) else str(value)
    sections = pattern.split(";")
    own_sign = value < 0 and len(sections) > 1
    tokens = _NUMBER_TOKEN.findall(sections[1 if own_sign else 0])
    masks = [token for token in tokens if token[0] in "#0"]
    number = abs(Decimal(plain)) * (100 if "%" in tokens else 1)
    if not masks or "?" in tokens or "[<" in pattern or "[>" in pattern or not number.is_finite():
        return plain
    if len(masks) == 1:
        parts = [_digits(number, masks[0])]
    elif set(zeros := "".join(masks)) == {"0"} and len(digits := f"{number:0{len(zeros)}.0f}") == len(zeros):
        each = iter(digits)  # A code such as 000-000.
        parts = ["".join(next(each) for _ in mask) for mask in masks]
    else:
        return plain
    text = "".join(parts.pop(0) if token[0] in "#0" else _literal(token) for token in tokens).strip()
    return f"-{text}" if value < 0 and not own_sign else text


def _digits(number: Decimal, mask: str) -> str:
    mask, _, exponent = mask.upper().partition("E")
    whole, _, fraction = mask.partition(".")
    if exponent:
        return f"{float(number):.{len(fraction)}E}"
    number /= 1000 ** (len(whole) - len(whole.rstrip(",")))
    rounded = number.quantize(Decimal(1).scaleb(-min(len(fraction), 30)), context=_ROUNDING)
    left, _, right = format(rounded, ",f" if "," in whole.rstrip(",") else "f").partition(".")
    right = right.rstrip("0").ljust(fraction.count("0"), "0")
    return left.zfill(whole.count("0")) + (f".{right}" if right else "")


def _date(moment: datetime, pattern: str) -> str:
    tokens = _DATE_TOKEN.findall(pattern)
    kinds = [token[0].lower() for token in tokens]
    hour = (moment.hour % 12 or 12) if "am/pm" in pattern.lower() else moment.hour
    names = {"mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p", "yy": "%y"}
    numbers = {"y": moment.year, "m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    fields = [index for index, kind in enumerate(kinds) if kind in numbers]
    if not fields:
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    parts = []
    for index, (token, kind) in enumerate(zip(tokens, kinds, strict=True)):
        if token.lower() in names:
            parts.append(moment.strftime(names[token.lower()]))
        elif kind in numbers:
            at = fields.index(index)
            after_hour = at > 0 and kinds[fields[at - 1]] == "h"
            before_second = at + 1 < len(fields) and kinds[fields[at + 1]] == "s"
            minute = kind == "m" and (after_hour or before_second)
            parts.append(str(moment.minute if minute else numbers[kind]).zfill(min(len(token), 2)))
        else:
            parts.append(_literal(token))
    return "".join(parts)
