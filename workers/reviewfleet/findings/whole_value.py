"""Turn a correction of a quoted fragment into a correction of the whole value, or refuse to."""

import re

from reviewfleet.findings.grades import Untrusted
from reviewfleet.findings.passages import Span, folded, likest, occurrences, retyped, similarity, words

_ELISION = re.compile(r"[\[(](?:\.{3}|…)[\])]|\.{3}(?!\.)|…")
_CLOSE = 75  # The similarity from which a suggestion is a corrected copy of a passage.
_FEW_WORDS = 4
_LONGEST_OVERLAP = 50  # words
MAX_PIECES = 20  # Each piece of an elided text is searched for in the whole value.
_MAX_GROWTH = 10_000  # Characters that a repeated correction may add, beyond doubling the value.

NOT_THE_RECORDS = "its current value is not what the record holds"
_REPEATED = "the text that it quotes occurs more than once in the field, and it doesn't say which to change"
_UNPLACED = "its suggestion covers only part of the value, and it is not clear which part"


def whole_suggestion(value: str, quote: str, suggestion: str, *, everywhere: bool = False) -> str:
    """`value` with the correction made. With `everywhere`, each occurrence of the quote is corrected."""
    if suggestion in (value, quote):
        return value
    if folded(quote) == folded(value):
        return _revise(value, quote, suggestion)
    if not quote:
        raise Untrusted(NOT_THE_RECORDS)
    if not occurrences(value, quote):
        return _widen_elided(value, quote, suggestion)
    return _widen_fragment(value, quote, suggestion, everywhere)


def count_passages(text: str) -> int:
    """How many searches of the value a quote or a suggestion can take."""
    return min(len(_ELISION.findall(text)) + 1, MAX_PIECES)


def _widen_fragment(value: str, quote: str, suggestion: str, everywhere: bool) -> str:
    spans = occurrences(value, quote)
    if wider := _wider_passage(value, spans, quote, suggestion):
        return _replace(value, [(wider, suggestion.strip())])
    if len(spans) > 1 and not everywhere:
        raise Untrusted(_REPEATED)
    if len(spans) > 1 and len(spans) * (len(suggestion) - len(quote)) > len(value) + _MAX_GROWTH:
        raise Untrusted("its suggestion is too long to put in every place where the quoted text occurs")
    if _repeats_surroundings(value, spans[0], suggestion):
        raise Untrusted("its suggestion may be for the quoted text or for more, and it is not clear which")
    revised = {old: _revise(old, quote, suggestion) for old in {value[slice(*span)] for span in spans}}
    return _replace(value, [(span, revised[value[slice(*span)]]) for span in spans])


def _wider_passage(value: str, spans: list[Span], quote: str, suggestion: str) -> Span | None:
    """The passage around the quote that the suggestion rewrites, when it repeats more than was quoted."""
    as_quoted = similarity(quote, suggestion)
    like = likest(value, suggestion)
    if like and like.certain and like.score >= 60 and like.score > as_quoted:
        start, end = like.span
        for span in spans:
            reaches_past = start < span.end and span.start < end and (start < span.start or span.end < end)
            holds_quote = start <= span.start and span.end <= end
            if reaches_past and (holds_quote or (like.score >= 85 and value[start:end] != suggestion)):
                return like.span
    whole = similarity(value, suggestion)
    if whole >= 60 and whole > as_quoted and len(suggestion) >= 0.75 * len(value):
        return Span(0, len(value))
    return None


def _repeats_surroundings(value: str, span: Span, suggestion: str) -> bool:
    """Whether putting the suggestion in the quote's place would say something twice."""
    before, old, after = words(value[: span.start]), words(value[slice(*span)]), words(value[span.end :])
    new = words(suggestion)
    if not new:
        return False
    for count in range(1, min(len(new), _LONGEST_OVERLAP) + 1):
        if before[-count:] == new[:count] != old[:count] or after[:count] == new[-count:] != old[-count:]:
            return True
    added = {word for word in new if len(word) > 3} - set(old)
    borrowed = added & {*before, *after}
    return (
        len(new) > len(old) + 2
        and len(suggestion) > len(value) / 2
        and 3 * len(borrowed) > len(added) - 1 > 0
    )


def _widen_elided(value: str, quote: str, suggestion: str) -> str:
    quotes, fixes = _pieces(quote), _pieces(suggestion)
    if not quotes or not _ELISION.search(quote):
        raise Untrusted(NOT_THE_RECORDS)
    places = _in_order([occurrences(value, piece) for piece in quotes])
    if not all(places):
        raise Untrusted(NOT_THE_RECORDS)
    if not _elides(suggestion, value):
        if len(quotes) == 1 and (len(words(quote)) < _FEW_WORDS or similarity(quotes[0], suggestion) >= 60):
            return _widen_fragment(value, quotes[0], suggestion, everywhere=False)
        like = likest(value, suggestion)
        if like and like.certain and like.score >= _CLOSE:
            return _replace(value, [(like.span, suggestion.strip())])
        raise Untrusted(_UNPLACED)
    if len(quotes) != len(fixes):
        return _mend_pieces(value, fixes)
    edits = []
    for piece, fix, spans in zip(quotes, fixes, places, strict=True):
        if piece != fix:
            if len(spans) > 1:
                raise Untrusted(_REPEATED)
            edits.append((spans[0], retyped(value[slice(*spans[0])], piece, fix)))
    return _replace(value, edits)


def _in_order(places: list[list[Span]]) -> list[list[Span]]:
    """Keep the occurrences of each piece that leave room for the pieces before and after it."""
    kept = []
    limit: float = 0
    for spans in places:
        kept.append([span for span in spans if span.start >= limit])
        limit = kept[-1][0].end if kept[-1] else float("inf")
    limit = float("inf")
    for spans in reversed(kept):
        spans[:] = [span for span in spans if span.end <= limit]
        limit = spans[-1].start if spans else 0
    return kept


def _revise(passage: str, quote: str, suggestion: str) -> str:
    """What replaces a passage that was quoted in full. The suggestion may still cover only part of it."""
    if _elides(suggestion, passage):
        return _mend_pieces(passage, _pieces(suggestion))
    old, new = folded(passage), folded(suggestion)
    lost = len(old) - len(new)
    if not new or lost <= min(len(old) // 20, len("The ")) or set(words(old)) == set(words(new)):
        return retyped(passage, quote, suggestion)
    short = len(old.split()) <= _FEW_WORDS
    slight = lost <= min(len(old) / 4, 40)
    if re.search(rf"(?<!\w){re.escape(new)}(?!\w)", old):  # Nothing but a deletion of words.
        mends_another = short and any(_CLOSE <= similarity(word, new.lower()) < 100 for word in words(old))
        if not mends_another and (short or len(new) >= len(old) / 2):
            return retyped(passage, quote, suggestion)
        raise Untrusted(_UNPLACED)
    like = likest(passage, suggestion)
    if like and like.score >= _CLOSE and like.score > similarity(old, new):
        # A short value such as "2015 to 2020" is more likely replaced by "2016" than mended with it.
        replaces = short and re.search(r"\b\d", new)
        word_for_word = len(passage[slice(*like.span)].split()) == len(new.split()) < len(old.split())
        if like.certain and not replaces and (word_for_word or not slight):
            return _replace(passage, [(like.span, suggestion.strip())])
        if not replaces and not slight:
            raise Untrusted(_UNPLACED)
    if not short and len(new) < len(old) / 3 and (len(old) > 80 or len(new.split()) == 1):
        raise Untrusted(_UNPLACED)
    return retyped(passage, quote, suggestion)


def _mend_pieces(text: str, fixes: list[str]) -> str:
    edits = []
    for fix in fixes:
        if not occurrences(text, fix):
            like = likest(text, fix)
            if not like or not like.certain or like.score < _CLOSE:
                raise Untrusted(_UNPLACED)
            edits.append((like.span, fix))
    return _replace(text, edits)


def _elides(suggestion: str, text: str) -> bool:
    return len(_ELISION.findall(suggestion)) > len(_ELISION.findall(text))


def _pieces(text: str) -> list[str]:
    pieces = [piece.strip() for piece in _ELISION.split(text) if piece.strip()]
    if len(pieces) > MAX_PIECES:
        raise Untrusted(f"it quotes or suggests more than {MAX_PIECES} separate passages")
    return pieces


def _replace(text: str, edits: list[tuple[Span, str]]) -> str:
    parts = []
    at = 0
    for (start, end), new in sorted(edits):
        if start < at:
            raise Untrusted(_UNPLACED)
        if not new and text[start - 1 : start] in ("", " ") and text[end : end + 1] == " ":
            end += 1  # A deleted word takes one of its spaces along.
        parts += [text[at:start], new]
        at = end
    return "".join([*parts, text[at:]])
