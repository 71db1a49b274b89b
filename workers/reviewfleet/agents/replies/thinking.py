"""The marks that models put around their thinking, which a server may leave in the reply's text."""

import re
from typing import NamedTuple


class Markup(NamedTuple):
    opening: str
    closing: str
    announces: bool = False  # The closing mark says that the answer follows, so nothing before it counts.


_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning)"
_OTHER_TAGS = ("analysis", "scratchpad", "reflection", "inner_monologue")
_HEADER = r"(?:<\|start\|>\s?assistant\s?)?"
MARKUPS = (
    Markup(f"<{_TAG}>", f"</{_TAG}>"),
    *(Markup(f"<{name}>", f"</{name}>") for name in _OTHER_TAGS),
    # Harmony, whose every channel but the final one is the model's own. Servers may strip its special tokens.
    Markup(
        rf"{_HEADER}<\|channel\|>\s?(?:analysis|commentary)|<\|start\|>\s?assistant\s*+\Z"
        r"|\Aanalysis(?-i:(?=[A-Z\[{]))|assistant(?:analysis|commentary)",
        rf"{_HEADER}<\|channel\|>\s?final(?:[^<]{{0,40}}<\|constrain\|>)?[^<]{{0,40}}<\|message\|>|assistantfinal",
        announces=True,
    ),
    Markup(r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    Markup("◁think▷", "◁/think▷"),  # Kimi
    Markup(r"<\|channel>thought", r"<channel\|>"),  # Gemma
    Markup(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    Markup(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    Markup(r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    Markup(r"\AThinking\.\.\.(?=\n)", r"\.\.\.done thinking\."),  # Ollama's command line
    Markup(r"Here(?: is|'s) my thought process:", r"Here(?: is|'s) my response:", announces=True),  # Granite
    Markup(r"Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]", announces=True),  # Apriel
)
_CLOSINGS = [re.compile(each.closing, re.I) for each in MARKUPS]
ANY_CLOSING = re.compile("|".join(each.closing for each in MARKUPS), re.I)

_OPENINGS = "|".join(f"(?P<opening{number}>{each.opening})" for number, each in enumerate(MARKUPS))
_TOKEN = r"<\|\w{1,30}\|>|\[END FINAL RESPONSE\]"  # Such as those that end a message.
_START = r"(?-i:(?=[<\[◁.aHT]))"  # How every mark begins, which makes the search several times faster.
_UNQUOTED = r"""(?!["']|`(?!``))"""
MARK = re.compile(
    rf"{_START}(?:(?P<closing>{ANY_CLOSING.pattern})|{_OPENINGS}|(?P<token>{_TOKEN})){_UNQUOTED}", re.I
)


def closing_of(mark: re.Match[str]) -> tuple[re.Match[str] | None, bool]:
    """Where the thinking that `mark` opens comes to an end, and whether that announces the answer."""
    number = int(str(mark.lastgroup).removeprefix("opening"))
    return _CLOSINGS[number].search(mark.string, mark.end()), MARKUPS[number].announces
