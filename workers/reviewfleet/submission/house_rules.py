"""Reading the house rules in the submitter's configuration file."""

import json
from pathlib import Path
from typing import Any

from reviewfleet.agents.assets import read_words
from reviewfleet.checks import own_rule_names
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.config import HOUSE_RULE_KEYS, config_path
from reviewfleet.errors import ConfigError
from reviewfleet.plugins import load_plugins
from teamgate.documents import Document, DocumentError, read_text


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
        given["schema"] = _read_schema(path := folder / given["schema"])
    rules = document.validate(HouseRules, given)
    if rules.json_schema:
        from jsonschema import Draft202012Validator, SchemaError, validators  # Slow to load.

        from reviewfleet.checks.schemas import bundle

        try:
            validators.validator_for(rules.json_schema, default=Draft202012Validator).check_schema(
                rules.json_schema
            )
        except SchemaError as error:
            raise document.error(
                ("schema",), f"not a JSON Schema, at {error.json_path}: {error.message}"
            ) from None
        bundle(rules.json_schema, path, _read_schema)
    return rules if given else None


def _read_schema(path: Path) -> Any:
    if path.suffix.lower() != ".json":
        return Document.read(path).data
    try:
        return json.loads(read_text(path))  # JSON may be indented with tabs, which YAML forbids.
    except json.JSONDecodeError as error:
        raise DocumentError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
