"""A curator's JSON Schema: the files that it refers to, and what in it has no effect. Slow to load."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urldefrag, urlsplit

from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]
from referencing import Registry, Resource, Specification
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from reviewfleet.errors import ConfigError
from reviewfleet.records.paths import objects
from teamgate.documents import Document, DocumentError, read_text

Schema = dict[str, Any]

_FILES = "x-reviewfleet-files"  # Holds the other files, each under the name by which it is now referred to.
# They describe or hold other things, and demand nothing.
_INERT = re.compile(
    r"\$(?:schema|id|anchor|dynamicAnchor|recursiveAnchor|defs|comment|vocabulary)|id|definitions|title"
    r"|description|default|examples?|deprecated|readOnly|writeOnly|x-.*"
)
# These count only beside another keyword, in a draft that has a third.
_DEPENDENT = {
    "then": ("if", "if"),
    "else": ("if", "if"),
    "minContains": ("contains", "dependentRequired"),
    "maxContains": ("contains", "dependentRequired"),
    "exclusiveMinimum": ("minimum", "minimum"),
    "exclusiveMaximum": ("maximum", "maximum"),
}
_ADDRESS = re.compile(r"""(?:"[^"]*"|[^\s@"<>(),;:\[\]\\.]+(?:\.[^\s@"<>(),;:\[\]\\.]+)*)@(.+)""")

FORMATS = FormatChecker(())  # Those of the latest draft, in every draft.
FORMATS.checkers.update(Draft202012Validator.FORMAT_CHECKER.checkers)


def _is_iri(of: str) -> Callable[[object], bool]:
    def check(value: object) -> bool:
        """An IRI is a URI that may hold other letters too."""
        if not isinstance(value, str):
            return True
        return FORMATS.conforms(
            re.sub(r"[^\x00-\x9f]", lambda char: quote(char[0], errors="replace"), value), of
        )

    return check


def _is_email(value: object) -> bool:
    """The library asks only for an @."""
    if not isinstance(value, str):
        return True
    address = _ADDRESS.fullmatch(value)
    return bool(address and re.fullmatch(r"[\w-]+(?:\.[\w-]+)*|\[[\w.:]+\]", address[1]))


FORMATS.checks("iri")(_is_iri("uri"))
FORMATS.checks("iri-reference")(_is_iri("uri-reference"))
FORMATS.checks("email")(_is_email)
FORMATS.checks("idn-email")(_is_email)


def validator(schema: Schema) -> Validator:
    """It knows only the files that the schema holds, so a $ref can't make a worker fetch anything."""
    draft = _draft(schema)
    return draft(schema, format_checker=FORMATS, registry=_registry(schema))


def read_schema(path: Path) -> Any:
    if path.suffix.lower() != ".json":
        return Document.read(path).data
    try:
        return json.loads(read_text(path))  # JSON may be indented with tabs, which YAML forbids.
    except json.JSONDecodeError as error:
        raise DocumentError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None


def problem_in(schema: Any, default: type[Validator] = Draft202012Validator) -> str | None:
    try:
        _draft(schema, default).check_schema(schema)
    except SchemaError as error:
        return f"not a JSON Schema, at {error.json_path}: {error.message}"
    return None


def bundle(schema: Schema, path: Path) -> None:
    """Copies the files that `schema`, which is in `path`, refers to into it, so that workers need no disk."""
    names: dict[Path, str] = {}
    homes = {id(node): path for _, node in objects(schema)}

    def load(node: Schema) -> None:
        address, fragment = urldefrag(node["$ref"])
        if not address:
            raise ConfigError(f"{homes[id(node)]} refers to {node['$ref']}, which it doesn't have")
        file = _file_of(address, homes[id(node)])
        if file not in names:
            names[file] = f"urn:schema:{len(names)}:{quote(file.name)}"
            schema.setdefault(_FILES, {})[names[file]] = content = read_schema(file)
            if problem := problem_in(content, _draft(schema)):
                raise ConfigError(f"{file} is {problem}")
            homes.update(
                {id(each): file for _, each in objects(content)} if isinstance(content, dict) else {}
            )
        node["$ref"] = f"{names[file]}#{fragment}"

    for _ in _subschemas(schema, load):
        pass


def ignored(schema: Schema) -> list[str]:
    """The keywords and formats that look like demands, but against which no record is checked."""
    nodes = list(_subschemas(schema))
    # A schema may keep the parts that it refers to under any key.
    stores = {
        step for node, _ in nodes for step in str(node.get("$ref", "")).partition("#")[2].split("/")[1:2]
    }
    return list(dict.fromkeys(each for node, draft in nodes for each in _ignored_in(node, draft, stores)))


def _ignored_in(node: Schema, draft: type[Validator], stores: set[str]) -> Iterator[str]:
    known = draft.VALIDATORS
    for keyword, value in node.items():
        if keyword == "$schema" and validator_for(node, default=None) is None:  # type: ignore[arg-type]
            yield f"the draft '{value}' (2020-12 is used)"
        elif _INERT.fullmatch(str(keyword)) or keyword in stores - known.keys():
            continue
        elif "$ref" in node and keyword != "$ref" and "dependentRequired" not in known:
            yield f"'{keyword}' beside '$ref'"
        elif keyword == "format" and value not in FORMATS.checkers:
            yield f"the format '{value}'"
        elif keyword == "additionalItems" and keyword in known and not isinstance(node.get("items"), list):
            yield f"'{keyword}' with no list of 'items'"
        elif keyword not in known:
            beside, needed = _DEPENDENT.get(keyword, (None, None))
            if beside not in node or needed not in known:
                yield f"the keyword '{keyword}'"


def _subschemas(
    schema: Schema, load: Callable[[Schema], None] | None = None
) -> Iterator[tuple[Schema, type[Validator]]]:
    """Each schema that a record may be held to, once. `load` mends a reference that leads nowhere."""
    first = _draft(schema)
    root = _specification(first).create_resource(schema)
    registry = _registry(schema).combine(REGISTRY)
    stack, seen = [(schema, first, registry.resolver_with_root(root))], set()
    while stack:
        node, draft, resolver = stack.pop()
        if not isinstance(node, dict) or id(node) in seen or _is_standard(node):
            continue
        seen.add(id(node))
        draft = _draft(node, draft)
        if isinstance(ref := node.get("$ref"), str):
            try:
                target = resolver.lookup(ref)
            except Unresolvable:
                if load:
                    load(node)
                try:
                    target = resolver.lookup(node["$ref"])
                except Unresolvable:
                    raise ConfigError(f"the schema refers to {ref}, which is not there") from None
            stack.append((target.contents, draft, target.resolver))
        yield node, draft
        inner = [each for each in _specification(draft).subresources_of(node) if isinstance(each, dict)]
        stack += [
            (each, draft, resolver.in_subresource(_specification(draft).create_resource(each)))
            for each in reversed(inner)
        ]


def _is_standard(node: Schema) -> bool:
    """Whether it is one of the drafts' own schemas."""
    return any(
        isinstance(name := node.get(key), str) and name.rstrip("#") in REGISTRY for key in ("$id", "id")
    )


def _file_of(address: str, referrer: Path) -> Path:
    """A URL stands for the file beside the schema that has it as its id."""
    url = urlsplit(address)
    if url.scheme in ("", "file") and not url.netloc:
        return (referrer.parent / unquote(url.path)).resolve()
    copy = referrer.with_name(unquote(url.path).rpartition("/")[2] or referrer.name)
    content = read_schema(copy) if copy.is_file() else None
    if isinstance(content, dict) and str(content.get("$id", content.get("id"))).rstrip("#") == address:
        return copy.resolve()
    raise ConfigError(
        f"{referrer} refers to {address}, which is not inside it, and nothing is fetched;"
        " save that schema beside it, and refer to it by the file's name"
    )


def _draft(schema: Any, default: type[Validator] = Draft202012Validator) -> type[Validator]:
    return validator_for(schema, default=default) if isinstance(schema, dict) else default


def _specification(draft: type[Validator]) -> Specification[Any]:
    return specification_with(draft.META_SCHEMA["$schema"])


def _registry(schema: Schema) -> Registry[Any]:
    def retrieve(name: str) -> Resource[Any]:
        content = schema[_FILES][name]
        return _specification(_draft(content, _draft(schema))).create_resource(content)

    return Registry(retrieve=retrieve)  # type: ignore[call-arg]
