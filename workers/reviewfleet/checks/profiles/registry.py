"""The profiles that have a name, and the questions that other parts ask of one."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from reviewfleet.checks.profiles.profile import Profile
from reviewfleet.errors import ConfigError
from reviewfleet.findings.finding import Finding
from reviewfleet.plugins import REGISTERED
from reviewfleet.records.concepts import dialect_of
from reviewfleet.records.concepts.dialects import PART
from reviewfleet.records.record import Record
from teamgate.documents import unknown

_BUNDLED = Path(__file__).with_name("bundled")
# Each is read on demand. `register_profile` adds a plug-in's.
PROFILES: dict[str, Path] = {path.stem: path for path in sorted(_BUNDLED.glob("*.yml"))}
_OF_DIALECT = {"dcat": "dcat-ap", "nada": "worldbank"}  # The others have their dialect's name.
_SAMPLE = 100


def register_profile(name: str, file: str | Path) -> None:
    """Gives a name to a profile's file, a JSON Schema or SHACL shapes."""
    if name in PROFILES and PROFILES[name].parent == _BUNDLED:
        raise ConfigError(f"there is a profile named {name} already; give yours another name")
    if not Path(file).is_file():
        raise ConfigError(f"the profile {name}: {file} is not a file")
    REGISTERED.append(f"the profile {name}")
    PROFILES[name] = Path(file).resolve()


def load_profile(name: str, folder: Path = Path()) -> Profile:
    """`name` is a registered one, or a file's path from `folder`."""
    from reviewfleet.checks.profiles.reading import read_profile  # Slow to load.

    if name in PROFILES:
        return read_profile(PROFILES[name])
    if (path := folder / name).is_file():
        return read_profile(path)
    if path.suffix or Path(name).name != name:
        raise ConfigError(f"the profile {path} is not a file")
    raise ConfigError(unknown("profile", name, PROFILES))


def violations(record: Record, name: str = "dcat-ap") -> list[Finding]:
    """The demands of a named profile that the record breaches. A record of another kind breaches one."""
    profile = _named(name)
    return profile.judge(record.data, profile.surroundings(record)).violations


def suggested(records: Sequence[Record]) -> tuple[str, str] | None:
    """The standard that most of the records are plainly of, and the name of its profile."""
    sample = records[:: len(records) // _SAMPLE + 1]
    dialects = [each for record in sample if (each := dialect_of(record.data)).name != PART]
    for name, count in Counter(each.name for each in dialects).most_common(1):
        if count * 2 > len(dialects) and (profile := _OF_DIALECT.get(name, name)) in PROFILES:
            return next(each.title.split()[0] for each in dialects if each.name == name), profile
    return None


@cache
def _named(name: str) -> Profile:
    return load_profile(name)
