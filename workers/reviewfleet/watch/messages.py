"""The words of a message. Whatever comes from a record, a server or a model goes through `inert`."""

import re
from collections.abc import Iterator, Sequence

from reviewfleet.curation.fates import WORDS
from reviewfleet.findings.causes import causes_of
from reviewfleet.findings.fragments import listed, shorten
from reviewfleet.report.terminal import counted, printable
from reviewfleet.watch.news import News
from reviewfleet.watch.outbox import Message

MOST_NEW, MOST_FIXED, MOST_PROBLEMS = 5, 3, 3
# A webhook may hand plain text to a chat that reads mentions and markup in it, so look-alikes take their place.
_LOOK_ALIKES = str.maketrans("@<>`*~|[]\\", "＠‹›'∗∼¦［］＼")
_MARKUP = {
    r"&(?=#?\w+;)": "＆",
    r"(?<![^\W_])_": "＿",
    r"^#": "＃",  # A heading, even after a list's dash.
    r":(?=//)": ":\u200b",
    r"(?i)(?<=\bwww)\.|(?<=\w)\.(?=[^\W\d_]{2})": "\u200b.",  # Chats and mail readers link a bare example.org.
}


def inert(text: str, length: int) -> str:
    """One line that mentions nobody, and is no link and no markup."""
    text = printable(shorten(" ".join(text.split()), length)).translate(_LOOK_ALIKES)
    for pattern, harmless in _MARKUP.items():
        text = re.sub(pattern, harmless, text)
    return text


def failure(name: str, why: str) -> Message:
    body = f"The run failed: {inert(why, 600).rstrip('.')}.\nThe catalogue may have faults that nobody has been told of."
    return Message(title=f"{name}: the run failed", body=body, kind="failure")


def headline(news: News) -> str:
    if news.is_first:
        return f"{counted(news.open, 'finding')} in {counted(news.records, 'record')}"
    return f"{len(news.new):,} new, {news.fixed.total():,} fixed"


def report(name: str, news: News, problems: Sequence[str], ending: Sequence[str]) -> Message:
    """`ending` says where to look."""
    paragraphs = [_shortfall(problems), _new(news), _fixed(news), _standing(news, bool(problems)), ending]
    body = "\n\n".join(filter(None, map("\n".join, paragraphs)))
    if problems:
        so_far = f", with {headline(news)} so far" if news.new or news.fixed else ""
        return Message(title=f"{name}: the run is incomplete{so_far}", body=body, kind="warning")
    return Message(title=f"{name}: {headline(news)}", body=body)


def _shortfall(problems: Sequence[str]) -> Iterator[str]:
    if problems:
        yield "The run is incomplete, so there may be more than it found:"
    yield from (f"- {inert(each, 250)}" for each in problems[:MOST_PROBLEMS])


def _new(news: News) -> Iterator[str]:
    if not (causes := causes_of(news.new)):
        return
    lead = "The first run found" if news.is_first else "New:"
    yield f"{lead} {counted(len(news.new), 'finding')}, with {counted(len(causes), 'cause')}."
    for cause in causes[:MOST_NEW]:
        where = ", ".join(f"“{inert(each.name, 50)}”" for each in cause.records[:2])
        where += f" and {len(cause.records) - 2:,} more" if len(cause.records) > 2 else ""
        yield f"- {inert(cause.title, 120)} In {inert(listed(cause.fields, 1), 40) or 'the whole'} of {where}."
    if rest := causes[MOST_NEW:]:
        yield f"- And {counted(len(rest), 'other cause')}."


def _fixed(news: News) -> Iterator[str]:
    if news.fixed:
        yield f"Fixed: {counted(news.fixed.total(), 'finding')}."
    for cause, count in news.fixed.most_common(MOST_FIXED):
        yield f"- {inert(cause, 100)} ({count:,})"
    if len(news.fixed) > MOST_FIXED:
        yield f"- And {counted(len(news.fixed) - MOST_FIXED, 'other cause')}."


def _standing(news: News, is_short: bool) -> Iterator[str]:
    if news.score:
        (now, out_of), before = news.score, news.earlier_score
        moved = ""
        if before and before[1] == out_of:
            change = round(now - before[0], 1)
            moved = (
                f", {'up' if change > 0 else 'down'} {abs(change):g} from {before[0]:g}"
                if change
                else ", as before"
            )
        yield f"The score is {now:g} of {out_of}{moved}."
    if not is_short and not (news.is_first and news.new):
        yield f"Open: {counted(news.open, 'finding')} in {counted(news.records, 'record')}."
    if others := [f"{count:,} {WORDS[fate]}" for fate, count in news.unfixed.items()]:
        yield f"Of the earlier findings: {'; '.join(others)}."
