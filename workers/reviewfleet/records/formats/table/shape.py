"""How a table's first rows are laid out: under one row of headings, under two, or as fields and values.

Only the cells' text decides, so a sheet and the CSV file that is saved from it read alike.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reviewfleet.errors import InputError

SAMPLE_ROWS = 50
Filled = Mapping[int, str]  # A row's cells that hold something, by column from 0.

_WORD = re.compile(r"[^\W\d_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"(?:19|20)\d\d")
# What metadata's fields are usually called, from Dublin Core, DCAT and DDI.
_FIELD_WORDS = frozenset(
    """abstract author category code comment contact contributor coverage created creator date definition
    description email format frequency id identifier idno indicator issued keyword label language licence
    license method methodology modified name note organisation organization owner period periodicity publisher
    question right source subject summary tag text theme title topic type unit updated url value variable
    version year""".split()  # noqa: SIM905
)
_NAME_HEADINGS = frozenset(("field", "key", "property", "attribute", "element", "item", "metadata"))
_VALUE_HEADINGS = frozenset(("value", "content", "entry", "answer"))
_NOTE_HEADINGS = frozenset(("note", "comment", "remark", "guidance", "instruction", "help"))
_LONGEST_NAME = 6  # In words.
_PHRASE = 4


@dataclass(frozen=True)
class Shape:
    start: int  # The first row of data, among the rows given.
    names: Filled  # By column.
    fields: tuple[int, int] | None = None  # If all is one record: the column of names, and that of values.


def shape_of(rows: Sequence[Filled], two_columns: str | None) -> Shape:
    """`two_columns` is the user's choice. Raises InputError if it is needed and missing."""
    index = _header_index(rows)
    row = rows[index]
    if two_columns != "rows" and (shape := _as_fields(rows, index, two_columns == "fields")):
        return shape
    below = rows[index + 1 : index + 3]
    if len(below) == 2 and _is_grouped(row, *below):
        return Shape(index + 2, _joined(row, below[0]))
    above = rows[index - 1] if index else {}
    is_title = len(above) == 1 and min(above) <= min(row)
    return Shape(index + 1, row if is_title else _joined(above, row))


def _header_index(rows: Sequence[Filled]) -> int:
    """Which of the first rows is the header. Above it are titles and notes, which fill fewer cells."""
    counts = sorted(len(row) for row in rows if row)
    width = counts[-2] if len(counts) > 2 else counts[-1]  # One overfull row doesn't set the width.
    for index, row in enumerate(rows):
        if not row:
            continue
        stands_apart = index + 1 < len(rows) and not rows[index + 1]
        if len(row) >= width or (len(row) > 1 and 2 * len(row) >= width and not stands_apart):
            return index
    raise AssertionError("the widest row always qualifies")


def _is_grouped(upper: Filled, lower: Filled, data: Filled) -> bool:
    """Whether `lower` holds headings, and is not the first record under a header with gaps."""
    groups = _groups(upper, lower)
    spans = [size for size in Counter(groups.values()).values() if size > 1]
    if not spans:
        return False
    known = sum(map(_is_field, lower.values()))
    if known > max(1, sum(map(_is_field, data.values()))) and 2 * known >= len(lower):
        return True
    if not all(_is_name(text) or _YEAR.fullmatch(text) for text in lower.values()):
        return False
    if lower.keys() <= upper.keys():  # A repeated heading, such as keyword, proves nothing.
        return False
    # Headings that are merged downwards leave gaps in the lower row, which a record then fills.
    if min(upper) < min(lower) and min(upper) in data:
        return True
    return len(spans) > 1 and _has_only_names(lower) and not _has_only_names(data)


def _has_only_names(row: Filled) -> bool:
    return all(_YEAR.fullmatch(text) or (_is_name(text) and not _DIGIT.search(text)) for text in row.values())


def _groups(upper: Filled, lower: Filled) -> dict[int, str]:
    """The group over each lower heading. A merged cell's text is in its first column, or repeated in all."""
    groups, group = {}, None
    for column in sorted({*upper, *lower}):
        group = upper.get(column, group) if column in lower else None
        if group:
            groups[column] = group.strip()
    return groups


def _joined(upper: Filled, lower: Filled) -> Filled:
    """A group's name is used only where it tells equal headings apart."""
    groups = _groups(upper, lower)
    under: dict[str, set[str | None]] = {}
    for column, name in lower.items():
        under.setdefault(name.strip(), set()).add(groups.get(column))
    names = dict(upper) | dict(lower)
    for column, group in groups.items():
        if len(under[lower[column].strip()]) > 1:
            names[column] = f"{group}: {lower[column]}"
    return dict(sorted(names.items()))


def _as_fields(rows: Sequence[Filled], index: int, chosen: bool) -> Shape | None:
    columns = sorted({column for row in rows[index:] for column in row})
    if len(columns) < 2 or not rows[index].keys() >= {*columns[:2]}:
        return None
    left, right, *others = columns
    beside = [rows[index][column] for column in others if column in rows[index]]
    if any(_is_usual_heading(text) and not _heads_notes(text) for text in beside):
        return None
    (name, value), *rest = [(row[left], row[right]) for row in rows[index:] if left in row and right in row]
    names = [name, *(each for each, _ in rest)]
    is_unique = 4 * len(set(names)) >= 3 * len(names)  # A field such as Keyword may come twice.
    heading = [word for word in _words(name) if word != "name"]
    if heading and {*heading} <= _NAME_HEADINGS and " ".join(_words(value)) in _VALUE_HEADINGS:
        if not all(map(_heads_notes, beside)):
            return None
        return Shape(index + 1, {}, (left, right)) if chosen or (rest and is_unique) else None
    if _is_usual_heading(value):
        return None
    shape = Shape(index, {}, (left, right))
    if chosen and not others:
        return shape
    if heading and {*heading} <= {*_NAME_HEADINGS, "variable", "column"}:  # A data dictionary.
        return None
    if not rest or not is_unique or sum(map(_is_name, names)) < 0.8 * len(names):
        return None
    known = sum(_is_field(each) or each.rstrip().endswith(":") for each in names[1:])
    are_fields = 2 * known >= len(rest)
    is_value = len(value.split()) >= _PHRASE or not _is_name(value)
    could_be_headings = bool(beside) and all(map(_is_name, beside))
    if are_fields and (name.rstrip().endswith(":") or (is_value and not could_be_headings)):
        return shape
    are_figures = not any(_WORD.search(each) for _, each in rest)
    are_codes = all(_DIGIT.search(each) for each in names[1:])
    heads_a_list = (
        are_figures or are_codes or (_is_field(name) and not known) or (bool(beside) and not are_fields)
    )
    if not _is_field(value) and ((are_fields and _is_field(name)) or (is_value and not heads_a_list)):
        if chosen:
            return shape
        raise InputError(
            f"{value[:60]!r} could be a column's heading, or the value of the field {name[:60]!r}; give "
            "--two-columns rows if each row is a record, or --two-columns fields if each row is a field"
        )
    return None


def _words(text: str) -> list[str]:
    words = _WORD.findall(_CAMEL.sub(" ", text[:200]).lower())
    return [word.removesuffix("s") for word in words]


def _is_name(text: str) -> bool:
    return 0 < len(_words(text)) <= _LONGEST_NAME and "://" not in text and not text.endswith(".")


def _is_usual_heading(text: str) -> bool:
    return _is_name(text) and _FIELD_WORDS.issuperset(_words(text))


def _heads_notes(text: str) -> bool:
    return " ".join(_words(text)) in _NOTE_HEADINGS


def _is_field(text: str) -> bool:
    """Such as `Data source` and `Unit of measure`."""
    words = _words(text)
    return _is_name(text) and not _FIELD_WORDS.isdisjoint((words[0], words[-1]))
