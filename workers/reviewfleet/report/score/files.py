"""Writing the catalogue's page, and beside it a folder with each publisher's page and spreadsheet."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reviewfleet.curation.history import History
from reviewfleet.errors import InputError
from reviewfleet.records.digests import digest
from reviewfleet.records.writing import access_of, write_atomically
from reviewfleet.report.score.groups import Group
from reviewfleet.report.score.pages import catalogue_page, publisher_page
from reviewfleet.report.score.workbook import publisher_workbook

_RESERVED = re.compile(
    r"con|prn|aux|nul|(?:com|lpt)\d|"
)  # By Windows. A name may also have no letters at all.
_LONGEST = 50  # Characters, of up to four bytes each.


def check_output(output: Path) -> None:
    """Refuse before the links are tried, not after."""
    if output.suffix.lower() != ".html":
        raise InputError(f"--output {output}: the name must end in .html")
    if output.is_dir():
        raise InputError(f"--output {output} is a folder")


def folder_of(output: Path) -> Path:
    return output.with_name(f"{output.stem}-publishers")


def file_names(publishers: Sequence[str]) -> dict[str, str]:
    """Without endings. They differ even where case is ignored, and don't depend on the publishers' order."""
    slugs = {name: _slug(name) for name in publishers}
    uses = Counter(slugs.values())
    return {
        name: slug
        if uses[slug] == 1 and not _RESERVED.fullmatch(slug)
        else f"{slug}_{digest(name, length=10)}"
        for name, slug in slugs.items()
    }


def _slug(name: str) -> str:
    letters = (each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", "".join(letters).casefold()))
    return "-".join(words)[:_LONGEST].rstrip("-")


def write_page(
    whole: Group, history: History | None, output: Path, caveat: str, names: dict[str, str] | None = None
) -> None:
    quoted = filter(os.path.exists, history.files.values()) if history else ()
    access = access_of([*(each.record.file for each in whole.records), *quoted], output)
    files = {publisher: f"{folder_of(output).name}/{name}" for publisher, name in (names or {}).items()}
    write_atomically(output, catalogue_page(whole, history, files, caveat), access)


def write_publishers(whole: Group, history: History | None, output: Path, caveat: str) -> dict[str, str]:
    """Returns the names of each publisher's files."""
    groups = [each for each in whole.publishers if each.datasets]
    names = file_names([each.name for each in groups])
    for group in groups:
        page, sheet = (folder_of(output) / f"{names[group.name]}.{ending}" for ending in ("html", "xlsx"))
        access = access_of((each.record.file for each in group.records), page)
        write_atomically(sheet, publisher_workbook(group), access)
        write_atomically(page, publisher_page(group, whole, history, sheet.name, caveat), access)
    return names
