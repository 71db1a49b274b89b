"""Finding the code that no markup sets apart: queries, conditions, commands and lines of programs."""

import re
from collections.abc import Iterator

from reviewfleet.catalogue.words import lower_words
from reviewfleet.records.text import matches_near

Span = tuple[int, int]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Prose can hardly do without these, and code has no use for them.
_ONLY_PROSE = _words("the of are was were that this these those which their its your each has have been an")
_SQL_WORDS = _words(
    """
    select distinct top from where and or not null is in as on using join inner left right full outer cross
    group order partition by having limit offset union all except intersect with case when then else end
    like ilike between exists asc desc over insert into values update set delete create replace alter drop
    table view if true false qualify filter interval primary key default references unique
    """
)
_NAME = r"""[\w."`\[\]{}]++"""
_STATEMENT = re.compile(
    rf"\b(?:select\s|with\s++(?:recursive\s++)?\w++\s++as\s*+\(|insert\s++into\s|update\s++{_NAME}\s++set\s"
    r"|case\s++when\s|delete\s++from\s|(?:create|alter|drop)\s++(?:or\s++replace\s++)?(?:table|view)\s)",
    re.IGNORECASE,
)
# Far quicker to look for.
_OPENERS = (
    "select ",
    "select\n",
    "insert",
    "update ",
    "case when",
    "case\n",
    "delete",
    "create ",
    "alter ",
    "drop ",
)
_SQL_TOKEN = re.compile(
    r"""\s*+(?:(?P<word>[^\W\d]\w*+(?:\.[\w*]++)*+)|(?<!\w)'[^'\n]{0,200}+'|"[^"\n]{0,200}+"|--[^\n]*+"""
    r"|\{\{[^{}]*+\}\}|\d[\d.]*(?<!\.)|::|[-+*/%=<>!|(),?@$`\[\]{}]|[.:](?=\w))"
)
_SQL_CLAUSE = re.compile(r"\b(?:from|set|into|table|view|where|then)\b", re.IGNORECASE)
_SQL_SIGN = re.compile(
    r"[_*=<>]|\w[(.]\w|\b(?:SELECT|FROM|INTO|SET|TABLE|VIEW|(?i:(?:group|order) by|(?:is|not) null))\b"
)
_LITERAL = r"""(?:'[^'\n]{0,200}+'|"[^"\n]{0,200}+"|(?i:true|false|null)\b)"""
_CONDITION = re.compile(
    rf"(?<![\w.])[\w.]++ ?(?:(?:[=!]==?|<>) ?(?:{_LITERAL}|[\w.]++)|= ?{_LITERAL}|<- "
    rf"|(?<= )(?i:is (?:not )?null\b(?! \w)|is not null\b|is null(?= (?:and|or|then)\b)"
    rf"|(?:not )?(?:in ?\((?:{_LITERAL},? ?)++\)|i?like '[^'\n%]*+%[^'\n]*+')))"
)
_COMPARISON = re.compile(
    r"(?:^|\b(?:where|and|or|if|when|then) )[a-z][\w.]*+ (?:[<>]=?|=) -?\d", re.MULTILINE
)
FILE_TYPES = (
    r"(?i:csv|tsv|xlsx?|ods|pdf|docx?|pptx?|txt|zip|gz|json|geojson|xml|ya?ml|shp|tiff?|png|jpe?g|dta|sav|nc)"
)
_QUOTED_FILE = re.compile(rf"""["“<][^"“”<>\n]{{1,120}}\.{FILE_TYPES}["”>]""")
_SIC = re.compile(r"\b\w{1,40}+ ?[\[(]sic\.?[\])]", re.IGNORECASE)  # It is quoted as it was written.
_OPTION = re.compile(r"(?<= )--[a-z][\w-]*+ [a-z]\w*+")
_LEADS_TO_CODE = re.compile(r"(?:^|[:\n]|\b(?:run|runs|execute|query|sql))\Z", re.IGNORECASE)
_CLAUSE = re.compile(r"(?:[^\n:.]++|[:.](?!\s))++")
_PROGRAM = re.compile(
    r"^(?:>>>|\$) [a-z]|^(?:from [\w.]++ )?import [\w.]++(?:, \w++)*+(?: as \w++)?$|^(?:def|function) \w++\("
    r"|^(?:(?:const|let|var) )?[a-z_][\w.]*+ (?:[-+:]?=|<-) .*?(?:\w[(\[_]|[*/+] )|\);$|\) \{$"
    r"|^(?:pip3?|npm|conda|apt|apt-get|brew) install |^[a-z][\w./-]*+ (?:\S++ ){0,8}--[a-z]"
    r"|^(?:curl|wget|git|grep|awk|sed|cat|python3?|aws|docker) (?:\S++ ){0,8}(?:-[a-zA-Z]|\| |\S*?\w[./]\w)"
    r"| && | %>% | \|> |\b\w++[._]\w++\([\w'\")]"
)
_INDENTED = re.compile(r"(?:\A|\n[ \t\r]*+\n)((?:(?: {4}|\t)[^\n]*+(?:\n|\Z))++)")
# In reStructuredText.
_LITERAL_BLOCK = re.compile(
    r"(?:\w::|code(?:-block)?:: \w++)\r?\n\r?\n((?:[ \t][^\n]*+\n?|\r?\n(?=[ \t]))++)"
)
_SENTENCE = re.compile(r"\s*+(?:[-*+•]\s|\d++[.)]\s|(?!Select )[A-Z][a-z]*+[ ,])")
_COMMENT = re.compile(r"""(?:#|--|//) .*|"[^"\n]*+"|\w++_\w*+""")
_IN_CONDITIONS, _IN_COMPARISONS = (
    ("=", "<>", "<-", "null", "NULL", "('", '("', "'%", "%'"),
    (" = ", " < ", " > ", " <= ", " >= "),
)


def code_spans(text: str) -> list[Span]:
    """They are in no order, and may overlap."""
    if " " not in text:
        return []
    lower = text.lower()
    spans = [*_statements(text)] if any(map(lower.__contains__, _OPENERS)) else []
    if "\n    " in text or "\n\t" in text:
        spans += (block.span(1) for block in _INDENTED.finditer(text) if _is_block(block))
    spans += (each.span() for each in matches_near(_CONDITION, _IN_CONDITIONS, text))
    if " = " in text or " <" in text or " >" in text:
        spans += (each.span() for each in matches_near(_COMPARISON, _IN_COMPARISONS, text))
    if " --" in text:
        spans += (each.span() for each in _OPTION.finditer(text))
    spans += (each.span() for each in _QUOTED_FILE.finditer(text))
    if "(sic" in lower or "[sic" in lower:
        spans += (each.span() for each in _SIC.finditer(text))
    if "::" in text:
        spans += (block.span(1) for block in _LITERAL_BLOCK.finditer(text))
    for clause in _CLAUSE.finditer(text):
        line = clause[0].strip()
        if not line[:1].isupper() and " " in line and not has_grammar(line) and _PROGRAM.search(line[:300]):
            spans.append(clause.span())
    return spans


def has_grammar(text: str) -> bool:
    return not _ONLY_PROSE.isdisjoint(lower_words(text))


def _is_block(block: re.Match[str]) -> bool:
    """Markdown's indented code. Files indent prose too, and Markdown indents the paragraphs of a list."""
    return not (_SENTENCE.match(block[1]) or has_grammar(_COMMENT.sub("", block[1])))


def _statements(text: str) -> Iterator[Span]:
    at = 0
    while opening := _STATEMENT.search(text, at):
        start = opening.start()
        end = _end_of_statement(text, start)
        at = max(end, opening.end())
        statement, before = text[start:end], text[max(start - 20, 0) : start].rstrip(" \t\"'(")
        # "Select rivers from Europe" is English, so it takes a sign of SQL, or a place that prose wouldn't have.
        is_set_apart = statement[:1].islower() and _LEADS_TO_CODE.search(before)
        is_whole = statement.islower() and " where " in statement and text[end : end + 1] in ("", ";", "\n")
        if _SQL_CLAUSE.search(statement) and (is_set_apart or is_whole or _SQL_SIGN.search(statement)):
            yield start, end


def _end_of_statement(text: str, start: int) -> int:
    """Where the words stop being SQL, in which at most two names stand side by side."""
    end = before_names = start
    names = 0
    while token := _SQL_TOKEN.match(text, end):
        word = (token["word"] or "").lower()
        if word and word not in _SQL_WORDS:
            names += 1
            if names == 1:
                before_names = token.end()
            if word in _ONLY_PROSE or names > 2:
                return before_names if names > 1 else end
        else:
            names = 0
        end = token.end()
    return end
