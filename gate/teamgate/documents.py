"""YAML documents whose errors name the line at fault."""

import difflib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

Shape = TypeVar("Shape", bound=BaseModel)
Location = Sequence[str | int]

MAX_CHARACTERS = 1_000_000
MAX_NODES = 50_000


class DocumentError(ValueError):
    """A document can't be read. The message starts with its name and line."""


@dataclass(frozen=True)
class Document:
    name: str
    data: Any
    root: yaml.Node | None = None

    @classmethod
    def read(cls, path: Path) -> "Document":
        return cls.parse(read_text(path), str(path))

    @classmethod
    def parse(cls, text: str, name: str) -> "Document":
        if len(text) > MAX_CHARACTERS:
            raise DocumentError(f"{name}: longer than the limit of {MAX_CHARACTERS:,} characters")
        try:
            loader = yaml.SafeLoader(text)
            root = loader.get_single_node()
            if root is None:
                return cls(name, None)
            _check_nodes(root, name)
            return cls(name, loader.construct_document(root), root)
        except DocumentError:
            raise
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise DocumentError(f"{name}, line {line}: not valid YAML: {error.problem}") from None
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise DocumentError(f"{name}: not valid YAML: {str(error).splitlines()[0]}") from None

    def place(self, location: Location = ()) -> str:
        """The document's name, and the line of the deepest part of `location` that it has."""
        node = self.root
        if node is None:
            return self.name
        line = node.start_mark.line
        for step in location:
            if isinstance(node, yaml.MappingNode):
                pair = next((pair for pair in reversed(node.value) if pair[0].value == step), None)
                if pair:
                    line, node = pair[0].start_mark.line, pair[1]
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                line = node.start_mark.line
        return f"{self.name}, line {line + 1}"

    def error(self, location: Location, problem: str) -> DocumentError:
        return DocumentError(f"{self.place(location)}: {problem}")

    def validate(self, shape: type[Shape], value: Any, at: Location = ()) -> Shape:
        """Check `value`, which stands at `at` in this document."""
        try:
            return shape.model_validate(value)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            location = (*at, *first["loc"])
            setting = ".".join(str(step) for step in location)
            problem = _PROBLEMS.get(first["type"]) or first["msg"].removeprefix("Value error, ")
            raise self.error(location, f"{setting}: {problem}" if setting else problem) from None


_PROBLEMS = {
    "extra_forbidden": "unknown key",
    "missing": "this key is required",
    "model_type": "expected a mapping of keys to values",
    "dict_type": "expected a mapping of keys to values",
    "tuple_type": "expected a list",
}


def read_text(path: Path) -> str:
    try:
        raw = path.read_bytes()
        return raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise DocumentError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise DocumentError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is not one of `known`, with the likeliest meaning."""
    choices = list(known)
    close = difflib.get_close_matches(str(name), choices, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return f"unknown {what} {name!r}{hint}; known: {', '.join(choices) or 'none'}"


def _check_nodes(root: yaml.Node, name: str) -> None:
    """Refuse alias bombs, and repeated keys, of which YAML would silently keep the last."""
    stack = [root]
    for _ in range(MAX_NODES):
        if not stack:
            return
        node = stack.pop()
        if isinstance(node, yaml.SequenceNode):
            stack.extend(node.value)
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                    if key.value in seen:
                        line = key.start_mark.line + 1
                        raise DocumentError(f"{name}, line {line}: the key {key.value!r} is given twice")
                    seen.add(key.value)
                stack.append(value)
    raise DocumentError(f"{name}: more than the limit of {MAX_NODES:,} values")
