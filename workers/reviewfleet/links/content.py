"""Reading the start of a body: what kind of file it is, and whether it says that something is wrong."""

import csv
import html
import json
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

import chardet

from reviewfleet.links.answer import Content

SAMPLE = 65_536  # Bytes. No more of a link is read.
BRIEF = 600  # Characters of text, in a page that has room for little but its message.
MAX_COLUMNS = 2_000

_SIGNATURES = {
    b"PK\x03\x04": "zip",
    b"%PDF-": "pdf",
    b"\xd0\xcf\x11\xe0": "ole",
    b"\x1f\x8b": "gzip",
    b"\x89PNG": "png",
    b"\xff\xd8\xff": "jpeg",
    b"II*\x00": "tiff",
    b"MM\x00*": "tiff",
    b"PAR1": "parquet",
    b"\x89HDF": "hdf",
    b"SQLite format 3": "sqlite",
}
_ZIPPED = {
    b"xl/workbook.": "xlsx",
    b"xl/worksheets/": "xlsx",
    b"word/document.": "docx",
    b"opendocument.spreadsheet": "ods",
}
_PROLOGUE = re.compile(
    r"(?:\s++|<\?[^>]*+>|<!--.*?-->)*+<(!doctype\s++)?(?:[\w.-]++:)?([\w.-]++)", re.I | re.S
)
_HTML_ROOTS = (
    "html",
    "head",
    "body",
    "title",
    "script",
    "meta",
    "h1",
    "div",
    "p",
    "br",
    "center",
    "style",
    "link",
)
_UNSEEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|svg|template|noscript)\b.*?(?:</\1\s*+>|\Z)", re.I | re.S
)
_HEADING = re.compile(r"<(title|h1|h2)\b[^<>]*+>(.{0,400}?)</\1", re.I | re.S)
_TAG = re.compile(r"<[^<>]*+>?")
_BETWEEN_PHRASES = re.compile(r"\s[-–—/]\s|[|·•»:!.,()]")

_THING = r"(?:page|file|dataset|data set|resource|document|item|content|record|url|article|site|link|project|object)"
_GONE = (
    rf"(?:(?:the|this|that|your) )?(?:requested )?{_THING}(?: you(?:'re| are| were)? (?:requested|looking for|asked for))?"
    r" (?:(?:was |is )?not found|(?:could not|couldn't|cannot|can't|can not) be found|(?:does not|doesn't|no longer) exists?"
    r"|(?:is )?no longer available|(?:has been|was) (?:removed|deleted))"
    rf"|(?:we )?(?:can't|cannot|couldn't|could not) (?:seem to )?find (?:that|the|this) {_THING}|no such {_THING}"
    r"|(?:seite|datei|datensatz) (?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)|página n(?:o|ão) encontrada"
    r"|pagina (?:non trovata|niet gevonden)"
    r"|(?:sivua ei löy(?:tynyt|dy)|sidan (?:hittades|finns) inte|siden blev ikke fundet)"
    r"|(?:aradığınız )?sayfa bulunamadı|nie znaleziono strony|stránka nenalezena|страница не найдена|ページが見つかりません"
    r"|页面(?:不存在|未找到)|(?:this )?account (?:has been )?suspended"
)
_SAYS_GONE = re.compile(_GONE, re.I)
_IS_GONE = re.compile(
    rf"(?:(?:http )?(?:error )?404(?: error)?\s*)?(?:{_GONE}|not found|nicht gefunden)(?: 404)?|error 404|404 error",
    re.I,
)
_CHALLENGE = re.compile(
    r"just a moment|attention required|checking your browser|access denied|request rejected|client challenge"
    r"|(?:verify|verifying|confirm|making sure) (?:that )?you(?:'re| are) (?:a )?(?:human|not a (?:ro)?bot)"
    r"|are you a robot|captcha|(?:google drive - )?virus scan warning"
    r"|(?:this \w+ is )?(?:not |un)available in your (?:country|region)",
    re.I,
)
_CHALLENGE_SCRIPT = re.compile(
    r"_Incapsula_Resource|/challenge-platform/h/|awswaf|captcha-delivery|px-captcha"
)
_FOR_SALE = re.compile(
    r"(?:domain(?: name)?|\w\.[a-z]{2,12}) (?:is|may be) for sale|buy this domain|domain has expired", re.I
)
_MAINTENANCE = re.compile(
    r"(?:(?:site|service|system) )?(?:(?:scheduled|planned|under|down for|undergoing) maintenance|temporarily unavailable)"
    r"|maintenance mode|service unavailable|wartungsarbeiten"
    r"|(?:\w+ )?(?:en|em|in) (?:maintenance|mantenimiento|manuten\w+|onderhoud)",
    re.I,
)
_DISCUSSION = re.compile(r"#\d|\b(?:issue|question|forum|thread|stack overflow)\b", re.I)
_SUBTITLE = re.compile(r"found: (?!.*\b(?:sorry|we|you|page|requested)\b)(?:\S+ ){3}", re.I)
_REFRESH = re.compile(r"""<meta[^<>]{0,100}?content=["']?[0-5]\s*;\s*url=['"]?([^"'<>]{1,2000})""", re.I)
_PASSWORD = re.compile(r"type=[\"']?password", re.I)
_LOGIN = re.compile(r"\b(?:log|sign) ?(?:in|on)\b|anmeld|connexion", re.I)


def read_content(body: bytes) -> Content:
    for signature, kind in _SIGNATURES.items():
        if body.startswith(signature):
            inner = (name for mark, name in _ZIPPED.items() if kind == "zip" and mark in body)
            is_office = (
                body[30:49] == b"[Content_Types].xml"
                or body[30:38] == b"mimetype"
                or body[30:33] in (b"xl/", b"doc", b"_re")
            )
            return Content(kind=next(inner, kind) if is_office else kind)
    text = decoded(body)
    if not text.strip() or "\0" in text[:1000]:
        return Content(kind="" if text.strip() else "empty")
    if root := _PROLOGUE.match(text):
        return _page(text) if root[2].lower() in _HTML_ROOTS else _xml(text, root[2])
    if re.match(r"""\s*+(?:\{\s*+["}]|\[\s*+(?:[\[\]{"]|-?\d++\s*+[,\].]))""", text):
        return _json(text)
    if len(text) < BRIEF and (said := _said_by_heading([text.strip()])):
        return Content(kind="text", says="gone", words=said, is_brief=True)
    columns = _header(text if len(body) < SAMPLE else text.rpartition("\n")[0])
    return Content(kind="table" if columns else "text", columns=columns)


def decoded(body: bytes) -> str:
    text = body.decode(chardet.detect(body)["encoding"] or "utf-8", "replace")
    return text.lstrip("\ufeff").encode(errors="replace").decode()  # UTF-7 can give half a character.


def page_text(markup: str) -> str:
    """What a reader would see."""
    text = re.sub(
        r"&#\w{9,}", " ", _TAG.sub(" ", _UNSEEN.sub(" ", markup))
    )  # Python refuses very long numbers.
    return " ".join(html.unescape(text).replace("’", "'").split())


def _page(markup: str) -> Content:
    seen = _UNSEEN.sub(" ", markup)
    text = page_text(seen)
    headings = [(each[1].lower(), page_text(each[2])) for each in islice(_HEADING.finditer(seen), 12)]
    # A page that is cut off may have far more to say, and one with a title of its own may only hold a hidden message.
    is_brief = len(text) < BRIEF and len(markup) < SAMPLE // 2
    title = next((words for tag, words in headings if tag == "title"), "")
    first = next((words for tag, words in headings if tag == "h1"), "")
    page = Content(kind="html", title=title[:200], is_brief=is_brief)
    if found := _CHALLENGE.match(title) or (
        is_brief and (_CHALLENGE.search(text) or _CHALLENGE_SCRIPT.search(markup))
    ):
        return _saying(page, "challenge", found[0])
    if _PASSWORD.search(seen) and (is_brief or _LOGIN.search(f"{title} {first}")):
        return _saying(page, "login")
    if is_brief and (found := _REFRESH.search(seen)):
        return page.model_copy(update={"refresh": page_text(found[1])})
    if _DISCUSSION.search(title) or (
        _SUBTITLE.search(first) and not is_brief
    ):  # People write about such messages.
        return page
    if found := _FOR_SALE.search(f"{title} | {first} | {text * is_brief}"):
        return _saying(page, "for_sale", title or found[0])
    if said := _said_by_heading([title, first], _MAINTENANCE):
        return _saying(page, "maintenance", said)
    is_advice = is_brief and re.search(r"\b(?:if|when|how|why)\b[^.]*\b(?:found|exist)", text, re.I)
    sentence = _SAYS_GONE.search(text) if is_brief and not is_advice else None
    if said := _said_by_heading([title, first]) or (sentence[0] if sentence else ""):
        return _saying(page, "gone", said)
    if "ArcGIS REST" in text[:300] and re.search(r"\bError\b|Invalid URL", text[:BRIEF]):
        return _saying(page, "arcgis")
    return page


def _saying(page: Content, says: str, words: str = "") -> Content:
    return page.model_copy(update={"says": says, "words": words[:200]})


def _said_by_heading(headings: list[str], phrase_for: re.Pattern[str] = _IS_GONE) -> str:
    """Only as a phrase of its own: "Route 404" and "How to mend a page not found error" are subjects."""
    for heading in headings:
        phrases = [phrase for each in _BETWEEN_PHRASES.split(heading) if (phrase := each.strip())]
        if (any(map(phrase_for.fullmatch, phrases)) and len(phrases) <= 4) or (
            phrases == ["404"] and phrase_for is _IS_GONE
        ):
            return heading[:200]
    return ""


def _xml(text: str, root: str) -> Content:
    if root in ("ServiceExceptionReport", "ExceptionReport"):
        code = re.search(r"\b(?:exceptionCode|code)=[\"'](\w{1,60})", text)
        words = page_text(text.replace("<![CDATA[", "").replace("]]>", ""))[:200]
        return Content(kind="xml", says="ogc", code=code[1] if code else "", words=words)
    return Content(kind="xml", says="capabilities" if root.endswith("Capabilities") else "")


def _json(text: str) -> Content:
    with suppress(ValueError, RecursionError):
        if len(text) < 4_000 and isinstance(value := json.loads(text), dict):
            error = value.get("error")
            if len(value) == 1 and isinstance(error, dict) and isinstance(error.get("code"), int):
                return Content(
                    kind="json",
                    says="arcgis",
                    code=str(error["code"]),
                    words=_storable(error.get("message", "")),
                )
            if re.fullmatch(
                r"(?i)pending|processing|queued|in ?progress|exporting\w*", str(value.get("status"))
            ):
                return Content(kind="json", says="pending")  # A portal is still making the file.
            told = [
                *(error.values() if isinstance(error, dict) else [error]),
                *([value.get("detail"), value.get("message")] * (len(value) <= 3)),
            ]
            if said := _said_by_heading([each for each in told if isinstance(each, str)]):
                return Content(kind="json", says="gone", words=_storable(said), is_brief=True)
    return Content(kind="json")


def _header(text: str) -> tuple[str, ...]:
    """The first row that is as wide as most are, since a title or notes may stand above it."""
    lines, best = text.splitlines(keepends=True)[:200], tuple[str, ...]()
    for delimiter in ",;\t|":
        with suppress(csv.Error):
            rows = [
                row
                for row in islice(csv.reader(lines, delimiter=delimiter), 30)
                if any(row) and not row[0].startswith("#")
            ]
            for width, count in Counter(map(len, rows)).most_common(1):
                full = (row for row in rows if len(row) == width and 2 * sum(map(bool, row)) > width)
                if max(len(best), 1) < width <= MAX_COLUMNS and count > max(1, len(rows) / 2):
                    best = tuple(cell.strip()[:200] for cell in next(full, ()))
    return best


def _storable(value: object) -> str:
    return str(value)[:200].encode(errors="replace").decode()
