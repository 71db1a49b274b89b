"""The cells of a workbook. Text is never a formula, and always fits."""

import re
from collections.abc import Iterator
from typing import Any

MAX_CELL = 32_767  # Excel's limit, in UTF-16 units.
_CUT = " […cut to fit a cell; the JSON report has it all]"
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def fill(sheet: Any, columns: dict[str, int], rows: Iterator[list[Any]]) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        made = WriteOnlyCell(sheet, fit(value) if isinstance(value, str) else value)
        made.data_type = "s" if isinstance(value, str) else made.data_type
        return made

    for number, width in enumerate(columns.values(), 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.freeze_panes = "A2"
    titles = [cell(title) for title in columns]
    for title in titles:
        title.font = Font(bold=True)
    sheet.append(titles)
    for row in rows:
        sheet.append([cell(value) for value in row])


def escaped(text: str) -> str:
    return _ILLEGAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def fit(text: str) -> str:
    text = escaped(text)
    if units(text) <= MAX_CELL:
        return text
    return text.encode("utf-16-le")[: 2 * (MAX_CELL - len(_CUT))].decode("utf-16-le", errors="ignore") + _CUT
