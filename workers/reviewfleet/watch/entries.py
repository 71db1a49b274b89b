"""The entries under `watch:` in the configuration file."""

import re
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from celery import Celery
from celery.schedules import ParseException, crontab
from pydantic import AfterValidator, Field, PositiveInt, field_validator, model_validator

from reviewfleet.agents.assets import Assets, load_manifest, read_words
from reviewfleet.checks.profiles.registry import load_profile
from reviewfleet.config import WATCH_KEY, Settings, config_path, fleet_url, home, load_config
from reviewfleet.connectors import Connector, Selection, connect
from reviewfleet.errors import ConfigError, ReviewfleetError
from reviewfleet.records.digests import digest
from reviewfleet.watch.outbox import services_in
from teamgate.documents import Document, DocumentError, unknown

_EXAMPLE = 'watch: {portal: {source: "ckan+https://data.example.org", schedule: "0 6 * * mon"}}'


def _is_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):  # It may be a secret, so it is not repeated.
        raise ValueError("write the name of a variable that holds the Apprise URL, and not the URL itself")
    return name


Variables = tuple[Annotated[str, AfterValidator(_is_variable)], ...]


class Publisher(Settings):
    notify_env: Variables


class Entry(Settings):
    source: Annotated[str, Field(min_length=1)]
    schedule: str | None = None  # `--once` needs none.
    timezone: str = "UTC"
    notify_env: Variables = ()
    publishers: dict[str, Publisher] = Field(default={})
    output: str | None = None
    url: str | None = None
    max_hours: Annotated[float, Field(gt=0)] = 12
    # These are as in `pull`.
    organisation: str | None = None
    query: str | None = None
    set_name: str | None = Field(default=None, alias="set")
    record_schema: str | None = Field(default=None, alias="schema")
    # These are as in `review`.
    links: bool = False
    profile: str | None = None
    no_advice: bool = False
    model: str | None = None
    manifest: str | None = None
    instructions: str | None = None
    words: str | None = None
    max_tokens: PositiveInt | None = None
    max_cost: Annotated[float, Field(ge=1e-9, le=1_000_000)] | None = None  # US dollars.
    patience: Annotated[float, Field(ge=0)] = 45
    encoding: str | None = None
    two_columns: Literal["rows", "fields"] | None = None

    @field_validator("schedule")
    @classmethod
    def _is_cron(cls, text: str | None) -> str | None:
        if text is not None:
            cron(text)
        return text

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (LookupError, ValueError, OSError):
            raise ValueError(f"unknown time zone {name!r}; write one such as Europe/Lisbon") from None
        return name

    @field_validator("url")
    @classmethod
    def _is_address(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^\s?#@]+", url):
            raise ValueError(
                "write the address at which `output` is served, such as https://example.org/quality"
            )
        return url

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not all(map(str.strip, self.publishers)):  # An empty name would hear of every record.
            raise ValueError("each of the publishers needs a name")
        if self.publishers and not self.notify_env:
            raise ValueError("add notify_env, since publishers are not told when a run fails")
        if not self.is_portal and self.selection != Selection():
            raise ValueError(
                "organisation, query, set and schema are for a portal, and this source is a path"
            )
        return self

    @property
    def is_portal(self) -> bool:
        return "://" in self.source

    @property
    def selection(self) -> Selection:
        return Selection(self.organisation, self.query, self.set_name, self.record_schema)

    def connect(self) -> Connector:
        return connect(self.source, self.selection)


class Watch(Settings):
    """An entry with its name, and with paths that hold in any folder."""

    name: str
    id: str  # The same for all watchers of the entry, whatever its schedule and options.
    entry: Entry

    @property
    def folder(self) -> Path:
        return home() / "watch" / f"{self.name}-{self.id}"

    @property
    def page(self) -> Path:
        return Path(self.entry.output or self.folder) / f"{self.name}.html"


def cron(text: str, app: Any = None) -> Any:
    advice = 'write minute, hour, day of the month, month and day of the week, such as "0 6 * * mon"'
    if len(fields := text.lower().split()) != 5:
        raise ValueError(f"{text!r} does not have five fields; {advice}")
    minute, hour, day, month, weekday = fields
    if "*" not in (day[0], weekday[0]):
        raise ValueError(
            "give a day of the month or a day of the week; of both, cron takes either and Celery needs the two"
        )
    weekday = re.sub(r"(?<![\d/])7\b", "0", weekday.replace("0-7", "0-6"))  # Cron has two numbers for Sunday.
    try:
        schedule = crontab(minute, hour, weekday, day, month, app=app or Celery(set_as_current=False))
        schedule.remaining_estimate(schedule.now() - timedelta(days=1))
    except (ValueError, LookupError, RuntimeError, ParseException) as error:
        raise ValueError(f"{text!r} is no schedule ({str(error).strip().rstrip('.')}); {advice}") from None
    return schedule


def load_watches(*, scheduled: bool) -> list[Watch]:
    """Whatever can be known to be wrong is refused now, and not at six on Monday."""
    load_config()
    path = config_path()
    try:
        document = Document.read(path) if path else Document("reviewfleet.yml", None)
        given = (document.data or {}).get(WATCH_KEY)
        if not (path and given and isinstance(given, dict)):
            raise document.error((WATCH_KEY,), f"there is nothing to watch; add entries such as {_EXAMPLE}")
        return [_read(document, name, path.absolute().parent, scheduled) for name in given]
    except DocumentError as error:
        raise ConfigError(str(error)) from None


def _read(document: Document, name: Any, folder: Path, scheduled: bool) -> Watch:
    at, given = (WATCH_KEY, name), document.data[WATCH_KEY][name]
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w .-]{0,49}", name)):
        raise document.error(
            at, f"{name!r} can't name an entry; use up to 50 letters, digits, dashes and dots"
        )
    keys = [field.alias or key for key, field in Entry.model_fields.items()]
    for key in given if isinstance(given, dict) else ():
        if key not in keys:
            raise document.error((*at, key), f"watch.{name}: {unknown('key', key, keys)}")
    entry = _placed(document.validate(Entry, given, at), folder)
    try:
        _check(entry, scheduled)
    except ReviewfleetError as error:
        raise document.error(at, f"watch.{name}: {error}") from None
    project = (
        None if fleet_url() else str(folder.resolve())
    )  # The local Redis serves all of a user's folders.
    return Watch(
        name=name, id=digest(name, entry.source, repr(entry.selection), project, length=12), entry=entry
    )


def _placed(entry: Entry, folder: Path) -> Entry:
    """Paths start at the configuration's folder. A profile or a manifest may be a bundled one's name instead."""
    paths = {
        "source": None if entry.is_portal else entry.source,
        "output": entry.output,
        "words": entry.words,
    }
    named = {"profile": entry.profile, "manifest": entry.manifest}
    paths |= {key: name for key, name in named.items() if name and (folder / name).is_file()}
    return entry.model_copy(
        update={key: str(folder / Path(path).expanduser()) for key, path in paths.items() if path}
    )


def _check(entry: Entry, scheduled: bool) -> None:
    if scheduled and not entry.schedule:
        raise ConfigError('it has no schedule; add one such as "0 6 * * mon", or use --once')
    if entry.is_portal:
        entry.connect().session.close()
    elif scheduled and not Path(entry.source).exists():  # With --once, that is a failed run, and is told.
        raise ConfigError(f"the source {entry.source} does not exist")
    elif entry.output and Path(entry.output).resolve().is_relative_to(Path(entry.source).resolve()):
        raise ConfigError("the output would become part of the source; put it elsewhere")
    for variable in chain(entry.notify_env, *(each.notify_env for each in entry.publishers.values())):
        services_in(variable)
    if entry.profile:
        load_profile(entry.profile)
    if entry.words:
        read_words(Path(entry.words))
    if name := entry.manifest:
        team = load_manifest(Path(name), name) if Path(name).is_file() else Assets().load(name)
        if team.output != "findings":
            raise ConfigError("it needs a team that gives findings, and this one gives its own JSON")
    if not fleet_url():
        load_config(entry.model)
