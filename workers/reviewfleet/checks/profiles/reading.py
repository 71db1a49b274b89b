"""A profile from its file, which holds a JSON Schema, SHACL shapes, or a profile with forms or shapes of its own."""

import re
from pathlib import Path
from typing import Any

from reviewfleet.checks.json_schema.files import Schema, bundle, problem_in, read_schema
from reviewfleet.checks.profiles.profile import Profile
from reviewfleet.checks.profiles.shacl.shapes import Shapes
from reviewfleet.errors import ConfigError, InputError
from reviewfleet.records.formats import type_of
from reviewfleet.records.formats.json_ld import statements_of
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import BadRecord
from reviewfleet.records.statements import Triple
from teamgate.documents import Document, DocumentError

_RDF = (".ttl", ".nt", ".rdf", ".xml", ".jsonld")
_ONE = ("items", "additionalProperties", "not", "if", "then", "else", "each")
_DEMANDING = re.compile(r"type|properties|required|\$ref|\w+Of|\w+Properties|if|not|depend\w+|propertyNames")


def read_profile(path: Path) -> Profile:
    if type_of(path) in _RDF:
        return Profile(
            standard=path.name, expects="RDF with a node that a shape targets", shapes=_shapes(path)
        )
    if type_of(path) not in (".json", ".yml", ".yaml"):
        raise ConfigError(f"{path}: a profile is a JSON Schema (.json, .yml) or SHACL ({', '.join(_RDF)})")
    try:
        content = read_schema(path)
        if isinstance(content, dict) and "standard" in content and content.keys() & {"forms", "shapes"}:
            return _own(Document.read(path), path)
        if not (isinstance(content, dict) and any(_DEMANDING.fullmatch(str(key)) for key in content)):
            raise ConfigError(f"{path} is not a JSON Schema that demands anything of a record")
        if problem := problem_in(content):
            raise ConfigError(f"{path} is {problem}")
        bundle(content, path)
    except DocumentError as error:
        raise ConfigError(str(error)) from None
    return Profile.model_validate({"standard": path.name, "forms": [{"demands": content}]})


def _shapes(path: Path) -> Any:
    triples: list[Triple] = []
    try:
        for entry in read_records([str(path)]):
            if isinstance(entry, BadRecord):
                raise ConfigError(entry.error)
            triples += (entry.graph() if entry.graph else statements_of(entry.data)).triples
    except InputError as error:
        raise ConfigError(str(error)) from None
    shapes = tuple(dict.fromkeys(each[:3] for each in triples))
    if problem := Shapes(shapes).problem():
        raise ConfigError(f"{path}: {problem}")
    return shapes


def _own(document: Document, path: Path) -> Profile:
    given = dict(document.data)
    patterns, shared = given.pop("patterns", {}), given.pop("$defs", {})
    if isinstance(given.get("shapes"), str):
        given["shapes"] = _shapes(path.parent / given["shapes"])
    if not all(isinstance(each, dict) for each in (patterns, shared)):
        raise ConfigError(f"{path}: `patterns` and `$defs` are mappings")
    profile = document.validate(Profile, given)
    forms = []
    for form in profile.forms:
        schemas = {}
        for name in ("when", "demands", "advice"):
            if schema := getattr(form, name):
                schemas[name] = _expanded(schema | {"$defs": shared | schema.get("$defs", {})}, patterns)
        forms.append(form.model_copy(update=schemas))
        is_bundled = path.is_relative_to(Path(__file__).parent)  # The tests check those, and it is slow.
        for problem in () if is_bundled else filter(None, map(problem_in, schemas.values())):
            raise ConfigError(f"{path} has a form that is {problem}")
    return profile.model_copy(update={"forms": tuple(forms)})


def _expanded(schema: Any, patterns: dict[str, str]) -> Any:
    """Plain JSON Schema, for one that uses the short forms that the reference lists."""
    if not isinstance(schema, dict):
        return schema
    full: Schema = dict(schema)
    for keyword, value in schema.items():
        if keyword in _ONE:
            full[keyword] = _expanded(value, patterns)
        elif keyword in ("properties", "$defs") and isinstance(value, dict):
            full[keyword] = {key: _expanded(each, patterns) for key, each in value.items()}
        elif keyword in ("allOf", "anyOf", "oneOf") and isinstance(value, list):
            full[keyword] = [_expanded(each, patterns) for each in value]
        elif keyword == "pattern":
            full[keyword] = re.sub(r"<(\w+)>", lambda name: patterns.get(name[1], name[0]), str(value))
    if "texts" in full:
        texts = {key: {"type": "string"} for key in str(full.pop("texts")).split()}
        full = {"type": "object"} | full | {"properties": texts | full.get("properties", {})}
    if "list" in full:
        full = {"type": "array", "items": _expanded(full.pop("list"), patterns)} | full
    if "each" in full:
        one = full.pop("each")
        full |= {"if": {"type": "array"}, "then": {"items": one}, "else": one}
    return full
