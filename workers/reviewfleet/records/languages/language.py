"""What there is to know about a language. Lists of words are strings, with spaces between the words."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

QWERTY = "qwertyuiop asdfghjkl zxcvbnm"


@dataclass(frozen=True, eq=False, kw_only=True)
class Spelling:
    """How a language is typed and makes words. The words themselves come from the lists that have its code."""

    letters: str = ""  # Beyond a to z.
    keyboards: Sequence[str] = (QWERTY,)  # Each is its three rows of letters.
    neighbours: str = (
        ""  # Codes of the languages that it may be taken for, or borrows from. English is always one.
    )
    capital_nouns: bool = False  # So a capital is no sign of a name.
    joints: Sequence[
        str
    ] = ()  # What may stand between the parts of a compound. With none, it makes no compounds.
    prefixes: str = ""  # Those that make new words freely.
    doubled_after_prefix: str = ""  # Letters, as in the Spanish "georreferencia".
    endings: Mapping[str, str] = field(
        default_factory=dict
    )  # Likewise, each with what its stem ends in: "-" for nothing.
    variants: Mapping[str, str] = field(
        default_factory=dict
    )  # Other right ways to write some letters, and the usual one.
    elisions: str = ""  # What may stand before an apostrophe and a word.
    doubles: str = ""  # The function words that may rightly follow themselves.
    words: str = ""  # Words of the trade that the lists lack.


@dataclass(frozen=True, eq=False)
class Language:
    code: str  # Of ISO 639, in two letters where it has them.
    name: str  # In English.
    function_words: str  # Its commonest articles, prepositions and the like, by which it is recognised.
    _: KW_ONLY
    spelling: Spelling | None = None  # Without it, text in this language is counted as not checked.

    # To compare translations. In these, a slash separates words that mean the same.
    numbers: str = ""  # From zero up.
    more_numbers: Mapping[str, float] = field(default_factory=dict)
    scales: Mapping[str, float] = field(default_factory=dict)
    months: str = ""

    # Patterns for a whole value, in lower case.
    unknown: Sequence[str] = ()
    none: Sequence[str] = ()
    placeholder: Sequence[str] = ()

    # In these, a comma separates the names, and the best comes first.
    headings: Mapping[str, str] = field(default_factory=dict)  # By concept. They mean it wherever they stand.
    lesser_headings: Mapping[str, str] = field(
        default_factory=dict
    )  # They mean it only if none of those is used.
    frequencies: Mapping[str, str] = field(default_factory=dict)  # By the Publications Office's code.
    filler: str = ""  # Words in a heading that don't change what it is about.
