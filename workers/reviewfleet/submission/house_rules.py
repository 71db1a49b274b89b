"""Reading the house rules in the submitter's configuration file."""

from pathlib import Path

from reviewfleet.agents.assets import read_words
from reviewfleet.agents.spec import Spec
from reviewfleet.checks import own_rule_names
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.checks.profiles.registry import load_profile
from reviewfleet.config import HOUSE_RULE_KEYS, config_path
from reviewfleet.errors import ConfigError, InputError
from reviewfleet.plugins import load_plugins
from teamgate.documents import Document, DocumentError


def load_house_rules() -> HouseRules | None:
    load_plugins()
    if not (path := config_path()):
        return HouseRules(own_rules=tuple(own_rule_names())) if own_rule_names() else None
    try:
        return _read(Document.read(path), path)
    except DocumentError as error:
        raise ConfigError(str(error)) from None


def _read(document: Document, path: Path) -> HouseRules | None:
    settings = document.data if isinstance(document.data, dict) else {}
    folder = path.parent
    given = {key: settings[key] for key in HOUSE_RULE_KEYS if settings.get(key) is not None}
    given |= {"own_rules": tuple(own_rule_names())} if own_rule_names() else {}
    if isinstance(given.get("words"), str):
        given["words"] = read_words(folder / given["words"])
    if isinstance(given.get("schema"), str):
        from reviewfleet.checks.json_schema.files import read_schema  # Slow to load.

        given["schema"] = read_schema(path := folder / given["schema"])
    if "profile" in given:
        if not isinstance(given["profile"], str):
            raise document.error(("profile",), "write a profile's name, or a file's")
        given["profile"] = load_profile(given["profile"], folder)
    rules = document.validate(HouseRules, given)
    if rules.json_schema:
        from reviewfleet.checks.json_schema.files import bundle, problem_in

        if problem := problem_in(rules.json_schema):
            raise document.error(("schema",), problem)
        bundle(rules.json_schema, path)
    return rules if given else None


def with_profile(spec: Spec, name: str | None, *, no_advice: bool = False) -> Spec:
    """What the command line says goes before what the configuration does."""
    house = spec.house_rules or HouseRules()
    if name is not None:
        house = house.model_copy(update={"profile": load_profile(name)})
    if not house.profile:
        return spec
    if name and spec.manifest.output != "findings":
        raise InputError("--profile needs a team that gives findings, and this one gives its own JSON")
    if no_advice:
        house = house.model_copy(update={"rules": house.rules | {"profile_advice": None}})
    return spec.model_copy(update={"house_rules": house})
