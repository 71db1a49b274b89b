"""The validity check: bad ISO codes, garbled encodings, malformed URLs and placeholders."""

import re
from contextlib import suppress
from typing import Any

from reviewfleet.checks import iso_codes
from reviewfleet.checks.subjects import key_words
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps, leaves

Problem = tuple[str, str | None]  # What is wrong, and the whole corrected value if it can be known.

_KINDS: dict[str, iso_codes.Kind] = {
    **dict.fromkeys(["country", "countries", "nation"], "country"),
    **dict.fromkeys(["language", "languages", "lang"], "language"),
    **dict.fromkeys(["currency", "currencies"], "currency"),
}
_CODE_WORDS = frozenset(["code", "codes", "iso", "alpha", "abbreviation", "id"])
# Codes that statistical agencies give to regions, income groups and territories that ISO leaves out.
_AGGREGATES = re.compile(
    "WLD|AFE|AFW|ARB|CEB|CHI|CSS|EA[PRS]|EC[AS]|EMU|EUU?|FCS|HIC|HPC|IB[DT]|ID[ABX]|INX|LAC|LCN|LDC|LIC|LM[CY]"
    "|LTE|MEA|MIC|MNA|NAC|OED|OSS|PRE|PS[ST]|SAS|SS[AFT]|TE[AC]|TLA|TMN|TS[AS]|UMC|EA|EL|X[A-Z]{1,2}|ZZZ?"
)
_CODE = re.compile(r"([A-Za-z]{2,3})(?:[-_][A-Za-z0-9]{2,8}){0,3}")
_TRAIL = "[" + re.escape(bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")) + "\x80-\x9f]"
# UTF-8 read as Windows-1252. Other lead bytes also occur in sound text, such as "É" before a quote.
_GARBLED = re.compile(f"(?:[Â-Å]{_TRAIL}|[âï]{_TRAIL}{{2}}|(?:[ÐÑØÙ]{_TRAIL}){{2,}}+)")
# A word in capitals may end in such a letter, before a closing quote or a no-break space.
_CAPITAL_ENDING = re.compile(r"(?<=[A-ZÀ-Þ]{2})[Â-Å][»”’\xa0]")
_SCHEME = re.compile(r"(?<![\w/.-])(?:h?ttp|htp|htt+p|hhttp)(s?)(?::/{0,3}|;//|//)(?=[\w-]{1,63}\.[A-Za-z])")
_WHOLE_URL = re.compile(r"https?://([^/?#\s,]*+)")
_HOST = re.compile(r"(?:[^@\s]*+@)?(?:(?:[\w-]++\.?)++|\[[\w:.]++\])(?::\d++)?")
_URL_WORDS = frozenset(["url", "uri", "link", "href", "website", "homepage"])
_PLACEHOLDER = re.compile(
    r"todo|tbd|tbc|fixme|x{3,}|\?{3,}|placeholder|changeme|to be (?:added|completed)", re.I
)
_NOTE = re.compile(r" ?(?:(?:[Ll]orem [Ii]psum|TODO:|FIXME:)[^.\n]*\.?|\[(?:TODO|TBD)\])")


def check(record: dict[str, Any], words: frozenset[str]) -> list[Finding]:
    findings = []
    for steps, text in leaves(record):
        if not isinstance(text, str) or text.lower() in words:
            continue
        if problem := _encoding(text) or _placeholder(steps, text) or _url(steps, text) or _code(steps, text):
            findings.append(Finding(problem[0], steps, text, problem[1], "Incorrect / Invalid Content", 3))
    return findings


def _encoding(text: str) -> Problem | None:
    if text.isascii():
        return None
    if (repaired := _GARBLED.sub(_decoded, text)) != text:
        return "The text was decoded with the wrong character encoding.", repaired
    if "\ufffd" in text:
        issue = "The text holds U+FFFD, which marks a character lost in decoding. Restore it from the source."
        return issue, text.replace("\ufffd", "?")
    return None


def _decoded(match: re.Match[str]) -> str:
    if _CAPITAL_ENDING.match(match.string, match.start()):
        return match[0]
    with suppress(UnicodeError):
        return b"".join(c.encode("latin-1" if c <= "\xff" else "cp1252") for c in match[0]).decode()
    return match[0]


def _placeholder(steps: Steps, text: str) -> Problem | None:
    whole = _PLACEHOLDER.fullmatch(text.strip(" .[]<>\n"))
    # XXX is a currency and a volume's number, and "Todo" is Spanish.
    if whole and text not in ("XXX", "Todo") and not _CODE_WORDS.intersection(_keys(steps)[-1]):
        return f"'{whole[0]:.40}' is a placeholder.", None
    if note := _NOTE.search(text):  # Only the note goes: the rest of the value may be sound.
        return f"'{note[0]:.40}' is a placeholder.", (
            text[: note.start()] + text[note.end() :]
        ).strip() or None
    return None


def _url(steps: Steps, text: str) -> Problem | None:
    if "tp" not in text:
        return None
    if (repaired := _SCHEME.sub(r"http\1://", text)) != text:
        return "A URL doesn't start with 'http://' or 'https://'.", repaired
    url = _WHOLE_URL.match(text.strip())
    if url and not _HOST.fullmatch(url[1]) and "{" not in text and _URL_WORDS.intersection(_keys(steps)[-1]):
        return "The URL has no valid host name.", None
    return None


def _code(steps: Steps, text: str) -> Problem | None:
    if not (code := _CODE.fullmatch(text)):
        return None
    parent, key = _keys(steps)
    named = [word for word in key if word not in _CODE_WORDS] or (list(parent) if key else [])
    if len(named) != 1 or not (kind := _KINDS.get(named[0])):
        return None
    if kind != "language" and (code[1] != text or _AGGREGATES.fullmatch(text.upper())):
        return None
    # A field that may hold a name is judged only when its value is written as such codes are.
    written_as_code = code[1].islower() if kind == "language" else text.isupper() and kind == "currency"
    written_as_code = written_as_code and text not in ("sql", "cpp", "php", "js", "py")
    if (
        not (_CODE_WORDS.intersection(key) or written_as_code)
        or text == "LCU"
        or iso_codes.by_code(kind, code[1])
    ):
        return None
    return f"'{text}' is not a current ISO {kind} code.", None


def _keys(steps: Steps) -> list[tuple[str, ...]]:
    """The words of the last two keys."""
    return [(), (), *(key_words(step) for step in steps[-4:] if isinstance(step, str))][-2:]
