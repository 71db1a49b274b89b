"""What a field's keys say about its value: whether it is a code, a name in the data, a tag or a person."""

import re
from functools import lru_cache

from reviewfleet.checks.english.code import FILE_TYPES, has_grammar
from reviewfleet.records.paths import Steps

_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
CODE_WORDS = frozenset(["code", "codes", "iso", "alpha", "abbreviation", "id"])
_PEOPLE = re.compile(
    r"auth(?!ori)|creator|contact|contributor|maintainer|person|investigator|surname|family|given"
)
_TAGS = re.compile(r"(?:tag|keyword|subject|theme|topic)s?")
_CODES = frozenset(["id", "idno", "identifier", "code", "key", "slug", "type", "format", "name", "path"])
_ALWAYS_NAMES = re.compile(r"columns?|cols?|enums?|enumerations?|headers|keys|const|required")
_PARTS = re.compile(
    r"(?:column|col|field|variable|var|attribute|attr|parameter|dimension|feature)s?|properties"
)
# Keys whose value, if it is one word, names a column or is one of its values.
_REFERS = re.compile(
    r"sort|by|[xyz]|axis|index|default|values|choices|options|levels|codes|allowed|examples?|samples?|facets?"
    r"|measures?|metrics?|ref|target|alias(?:es)?"
)
_LISTS_VALUES = re.compile(
    r"(?:accepted|allowed|valid|possible|permitted|permissible|distinct|unique|missing|coded?|enum) values?"
)
_SHOWS_DATA = re.compile(r"(?:sample|example|preview|first|top) (?:row|record|data|value)s?|rows")
_HOLDS_VALUES = re.compile(r"example|sample|preview|data|codes|mappings?|renames?|(?:\w+ )?map")
_CODED_ITEMS = re.compile(r"categor(?:y|ies)|catgry|codes?|options|choices|levels|values|enums?")
_ADDRESSES = re.compile(r"(?:path|filename|file|folder|dir|href|src|uri|url)s?")
_HANDLES = re.compile(
    r"(?:bucket|user|username|login|password|handle|branch|layer|table|schema|database|repo|host)s?"
)
_FILE_NAME = re.compile(rf"\w\.{FILE_TYPES}$")
_ALWAYS_CODE = re.compile(r"sql|sparql|cypher|graphql|regexp?|xpath|jsonpath|jq|jinja|cmd|expr|hook|css")
_OFTEN_CODE = re.compile(
    r"query|queries|where|filters?|conditions?|expressions?|formula|commands?|scripts?|code|snippet|pattern"
    r"|template|select|clause|predicate|having|check|constraint|calculation|transform|run|args|syntax"
)
_CODE_SIGN = re.compile(r"[=<>*|\\^$]|\w[(_\[]|\w\.[a-z]| [-+/] | --?[a-z]|(?i:\bnull\b)")


def key_words(key: str) -> tuple[str, ...]:
    return _key_words(key[-100:])


def last_keys(steps: Steps) -> tuple[tuple[str, ...], ...]:
    """The words of a field's parent's key, and of its own."""
    return _last_keys(steps[-4:])


@lru_cache(maxsize=4096)
def _last_keys(steps: Steps) -> tuple[tuple[str, ...], ...]:
    return ((), (), *(key_words(step) for step in steps if isinstance(step, str)))[-2:]


@lru_cache(maxsize=4096)
def _key_words(key: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _KEY_WORD.findall(key))


def names_people(steps: Steps) -> bool:
    parent, key = last_keys(steps)
    return any(_PEOPLE.match(part) for part in (*parent, *key))


def is_tag(steps: Steps) -> bool:
    parent, key = last_keys(steps)
    return key != ("id",) and any(_TAGS.fullmatch(part) for part in (*parent, *key))


def is_code(steps: Steps, text: str) -> bool:
    parent, key = last_keys(steps)
    if key in (("character", "string"), ("text",)) and steps[-1] != "text":  # XML's wrappers.
        key = parent
    return text.islower() and " " not in text and not _CODES.isdisjoint(key) and not is_tag(steps)


def holds_code(steps: Steps, text: str) -> bool:
    """Whether the whole field is a query, a formula or a program. A `filter` may also be told in words."""
    last = last_keys(steps)[1][-1:]
    if not last or _ALWAYS_CODE.fullmatch(last[0]):
        return bool(last) and not (text[:1].isupper() and has_grammar(text) and not _CODE_SIGN.search(text))
    if not _OFTEN_CODE.fullmatch(last[0]):
        return False
    is_sentence = text[:1].isupper() and has_grammar(text)
    return not is_sentence and (bool(_CODE_SIGN.search(text)) or (text.islower() and not has_grammar(text)))


def names_data(steps: Steps, text: str) -> bool:
    """Whether programs find a column, a key or an allowed value by `text`, so that a change breaks them."""
    parent, key = last_keys(steps)
    *owner, last = (*parent, *key) if key else ("",)
    if _is_data(steps, text, parent, key):
        return True
    if _FILE_NAME.search(text[-8:]) or _ADDRESSES.fullmatch(last):
        return _is_address(text)
    if _HANDLES.fullmatch(last) or (last == "name" and _HANDLES.fullmatch("".join(key[-2:-1]))):
        return " " not in text
    if key == ("key",) and isinstance(steps[-2:][0], int):  # A key that is written as data.
        return True
    if last in ("name", "names", "id") and owner:
        return _PARTS.fullmatch(owner[-1]) is not None
    if last == "key" or _PARTS.fullmatch(last):
        return " " not in text or _ALWAYS_NAMES.fullmatch(last) is not None
    return _ALWAYS_NAMES.fullmatch(last) is not None and (len(key) == 1 or " " not in text)


def _is_address(text: str) -> bool:
    """A file's name or a path may have spaces, but is no sentence."""
    return (
        " " not in text
        or not has_grammar(text)
        or (bool(_FILE_NAME.search(text[-8:])) and "/" in text.split()[0])
    )


@lru_cache(maxsize=4096)
def _above(keys: tuple[str, ...]) -> tuple[list[str], bool]:
    above = [" ".join(key_words(key)) for key in keys]
    return above, any(map(_SHOWS_DATA.fullmatch, above))


def _is_data(steps: Steps, text: str, parent: tuple[str, ...], key: tuple[str, ...]) -> bool:
    """Whether it is a value of the data itself, or says which column to use."""
    above, shows_data = _above(tuple(step for step in steps[-6:] if isinstance(step, str)))
    if not above or shows_data:
        return bool(above)
    if _LISTS_VALUES.fullmatch(" ".join(parent if key == ("values",) else key)):
        return True
    if key == ("values",) and any(_PARTS.fullmatch(each.rpartition(" ")[2]) for each in above):
        return True
    if key in (("value",), ("code",)) and _CODED_ITEMS.fullmatch(" ".join(parent)):
        return not has_grammar(text)
    if " " in text.removesuffix(" asc").removesuffix(" desc") or not text.islower():
        return False
    if any(_PARTS.fullmatch(each) for each in above[:-1]) and _CODED_ITEMS.fullmatch(above[-1]):
        return True
    is_held = any(map(_HOLDS_VALUES.fullmatch, above[-2:]))
    return not is_tag(steps) and (is_held or _REFERS.fullmatch("".join(key[-1:])) is not None)
