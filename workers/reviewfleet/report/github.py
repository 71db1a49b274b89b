"""Diagnostics as the workflow commands that GitHub Actions shows as annotations."""

from functools import cache
from pathlib import Path

from reviewfleet.report.diagnostics import Diagnostic
from reviewfleet.report.terminal import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(diagnostic: Diagnostic) -> str:
    at = diagnostic.location
    properties: dict[str, object] = {"file": repository_path(Path(at.file).absolute()).as_posix()}
    if at.sheet is None:
        properties |= {"line": at.line, "endLine": at.end_line}
        if at.line == at.end_line:  # GitHub takes columns only within one line, and counts the last one in.
            properties |= {"col": at.column, "endColumn": max(at.column, at.end_column - 1)}
    properties["title"] = diagnostic.rule
    listed = ",".join(f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    level = "notice" if diagnostic.level == "note" else diagnostic.level
    # The job's log shows only the message.
    return printable(f"::{level} {listed}::{f'{at}: {diagnostic.message}'.translate(_IN_MESSAGE)}")


@cache
def repository_path(file: Path) -> Path:
    """From the top of the file's repository, or else from the working folder. Absolute if it is in neither."""
    path = file.parent.resolve() / file.name
    root = next((folder for folder in path.parents if (folder / ".git").exists()), Path.cwd())
    return path.relative_to(root) if path.is_relative_to(root) else path
