"""Files that are never records: reviewfleet's own, known by what they hold, and other tools' settings."""

import io
import json
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.compression import HEAD, head_of, unpacking
from reviewfleet.records.encoding import MARK, encoding_of
from reviewfleet.records.formats import MODULES, type_of
from reviewfleet.records.record import Record

COPIES_LIST = ".reviewfleet-copies"  # In a folder of corrected copies, the list of them.

_CONFIGURATION = "reviewfleet.yml"
_FORMAT = re.compile(r'"format"\s*:\s*"reviewfleet-([a-z]+)"')
_FORMATS = {"decisions": "a decisions file", "eval": "a saved eval run"}
_SARIF = re.compile(r'"driver"\s*:\s*\{\s*"name"\s*:\s*"reviewfleet"')
_MANIFEST = re.compile(r'(?:^|\{\s*)"?agents_manifest"?\s*:', re.MULTILINE)
_HINT = re.compile(r'"(?:record|batch_id|if_clean)"\s*:')
# What has no `format` is known by the keys of its first item.
_KEYS = {
    ("job_id", "batch_id", "record", "findings"): "a report",
    ("record", "source", "status", "findings", "possible"): "a report",
    ("batch_id", "state", "jobs", "usage"): "a report",
    ("records", "if_clean", "if_findings"): "an estimate",
    ("record", "source", "patch"): "a patch",
    ("record", "path", "wrong", "right"): "a file of eval cases",
}
_COLUMNS = ({"record", "job_id", "path", "detected_issue", "suggested"}, {"ME_project", "detected_issues"})
_REFERENCE = re.compile(r"""\$ref["']?\s*:\s*["']?([^#"'\s,}]+)""")
# The TOML files that configure well-known tools.
_TOOLS = {
    *("pyproject", "poetry", "pdm", "hatch", "uv", "pixi", "pylock", "ruff", "tox", "ty", "towncrier"),
    *("cargo", "clippy", "rustfmt", "rust-toolchain", "deny", "juliaproject", "bunfig", "mise"),
    *("config", "hugo", "theme", "book", "zensical", "netlify", "wrangler", "fly"),
    *("typos", "_typos", "taplo", "lychee", "cliff", "reuse", "prek"),
}


def is_settings(file: str) -> bool:
    return PurePath(file.lower()).name.partition(".toml")[0] in _TOOLS and type_of(file) == ".toml"


def own_files(files: Sequence[str]) -> dict[str, str]:
    """Those of `files` that are reviewfleet's own, each with what it is."""
    chosen = Path(os.environ.get("REVIEWFLEET_CONFIG") or _CONFIGURATION)
    configurations = {chosen, *(Path(file) for file in files if Path(file).name == _CONFIGURATION)}
    known = {_identity(path): kind for each in configurations for path, kind in _configured(each)}
    # The shell has made the file in `check . > out.json` before anything is in it.
    known |= {_identity(stream): "this command's output" for stream in (1, 2)}
    known.pop(None, None)
    return {file: kind for file in files if (kind := known.get(_identity(Path(file))) or _kind(Path(file)))}


def corrected_copies(root: Path, files: Sequence[str]) -> list[str]:
    """The copies that `apply` wrote in folders below `root`. Those in `root` itself are what was asked for."""
    paths = {Path(file): file for file in files}
    folders = {path.parent for path in paths}
    below = {folder for each in folders for folder in (each, *each.parents) if root in folder.parents}
    copies: set[Path] = set()
    for folder in below:
        with suppress(OSError, ValueError, LookupError, TypeError):
            copies.update(folder / name for name in json.loads((folder / COPIES_LIST).read_bytes())["copies"])
    return [file for path, file in paths.items() if path in copies]


def _identity(file: Path | int) -> tuple[int, int] | None:
    try:
        found = os.stat(file)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino


def _configured(configuration: Path) -> Iterator[tuple[Path, str]]:
    yield configuration, "the configuration"
    settings = _first_record(configuration, "a.yml") if configuration.is_file() else {}
    waiting = [
        (configuration.parent / name, f"the configuration's {key} file")
        for key in ("words", "schema", "policy")
        if isinstance(name := settings.get(key), str)
    ]
    seen = set()
    while waiting:
        path, kind = waiting.pop()
        if (identity := _identity(path)) and identity not in seen and path.is_file():
            seen.add(identity)
            yield path, kind
            with suppress(OSError):  # A schema may be in several files.
                names = _REFERENCE.findall(path.read_text(errors="replace"))
                waiting += ((path.parent / unquote(name), kind) for name in names)


def _kind(path: Path) -> str | None:
    if path.suffix == ".decisions":
        return _FORMATS["decisions"]
    reader = MODULES.get(type_of(path))
    try:
        if not reader or not path.is_file():  # A pipe can be read only once.
            return None
        if reader == MODULES[".xlsx"]:
            return "a report" if _is_report(path) else None
        raw = head_of(path)
        head = raw.decode(encoding_of(raw, "cp1252").name, "replace").removeprefix(MARK)
    except (OSError, InputError):
        return None  # Reading it will name the cause.
    if reader == MODULES[".csv"]:
        headings = set(re.findall(r"\w+", head.partition("\n")[0]))
        return "a report" if any(columns <= headings for columns in _COLUMNS) else None
    if reader in (MODULES[".json"], MODULES[".yml"]) and "agents_manifest" in head and _MANIFEST.search(head):
        return "a manifest"
    return _json_kind(path, head) if reader == MODULES[".json"] else None


def _json_kind(path: Path, head: str) -> str | None:
    if _SARIF.search(head):
        return "a report"
    found = _FORMAT.search(head)
    if not found and _HINT.search(head):
        first = _first_record(path, path.name)
        found = _FORMAT.search(json.dumps({"format": first.get("format")}))
        if not found:
            return next((kind for keys, kind in _KEYS.items() if first.keys() >= set(keys)), None)
    return _FORMATS.get(found[1], f"a {found[1]} file") if found else None


def _is_report(workbook: Path) -> bool:
    """The names of its sheets spare other workbooks from being loaded twice."""
    try:
        with ZipFile(workbook) as archive, archive.open("xl/workbook.xml") as part:
            sheets = part.read(HEAD)
    except (BadZipFile, KeyError, RuntimeError, zlib.error):
        return False
    if b'name="Causes"' in sheets and b'name="Where to mend"' in sheets:
        return True
    if b'name="Findings"' not in sheets and b'name="Records"' not in sheets:
        return False
    first = _first_record(workbook, workbook.name).keys()
    return first >= {"ME_project", "status"} or first >= {"record", "job_id", "status"}


def _first_record(path: Path, name: str) -> dict[str, object]:
    with suppress(OSError, InputError), path.open("rb") as file:
        stream = io.BufferedReader(unpacking(file), HEAD)  # type: ignore[type-var]
        first = next(formats.read(stream, name, encoding_of(stream.peek())), None)
        return first.data if isinstance(first, Record) else {}
    return {}
