"""Words that no list holds but that English allows: regional spellings, derivations and compounds."""

import re
from collections.abc import Iterator, Mapping

_REGIONAL = {
    "is": "iz", "iz": "is", "ys": "yz", "yz": "ys", "our": "or", "or": "our", "re": "er", "ae": "e",
    "oe": "e", "ll": "l", "l": "ll", "ogue": "og", "ence": "ense", "mme": "m",
}  # fmt: skip
_REGIONAL_PART = re.compile(
    r"(?<=...)(?:[iy][sz](?=e[drs]?$|ers$|ing$|ation|abl)"
    r"|ou?r(?=s?$|ed$|ing$|al|abl|ite|hood|ful|less)"
    r"|(?<=[tb])re(?=s?$)|(?<=[ae])ll?(?=ed$|ing$|ers?$)|(?:ogue|(?<=[fc])ence|(?<=gra)mme)(?=s?$))"
    r"|(?<=[^aeiou])[ao]e(?=[cdmnst][aeio]|a)"
)
_ENDING = re.compile(r"(?:e?[sd]|ers?|e|ings?)$")
_PREFIXES = frozenset(
    re.findall(
        r"\w+",
        """
    aero agri agro anti astro auto bi bio chemo co counter cross cryo cyber de demi dis eco electro endo epi
    exo extra geo giga hetero homo hydro hyper hypo immuno infra inter intra iso kilo macro mega meso meta
    micro mid milli mis mono multi nano neo neuro non ortho out over paleo pan para peri photo poly post pre
    proto pseudo psycho quasi radio re semi socio spatio sub super supra tele tera thermo trans tri ultra un
    under uni up
    """,
    )
)
_SUFFIXES = tuple(
    re.findall(
        r"\w+",
        """
    ed ing ings er ers or ors able ability al ally an ian ic ical ity ism ist ists ive ly ness less ful ship
    wise ment ation ations ise ised ises ising isation ize ized izes izing ization ify ified
    """,
    )
)


def regional_twins(word: str) -> Iterator[str]:
    """How `word` might be spelt on the other side of the Atlantic."""
    for part in _REGIONAL_PART.finditer(word):
        yield word[: part.start()] + _REGIONAL[part[0]] + word[part.end() :]


def same_stem(word: str, other: str) -> bool:
    """Whether they are two forms of one word, which is a matter of grammar."""
    return word == other + "s" or _ENDING.sub("", word) == _ENDING.sub("", other)


def undoubled(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word)


def plausibility(word: str, frequency: Mapping[str, float]) -> float:
    """How readily English would form an unlisted word from listed ones: 0 if not at all, up to about 6."""
    for twin in frequency.keys() & regional_twins(word):
        # The lists hold both spellings of common words, bar a few in -ise, so a missing one is a mistake.
        if frequency[twin] < 3.5 or "z" in word + twin:
            return 6.0
    best = 0.0
    for form in (word, *_singulars(word)):
        if form in frequency:
            best = max(best, min(3.5, 1.5 + frequency[form] / 2))
        for stem in frequency.keys() & _stems(form):
            best = max(best, min(3.0, 1.0 + frequency[stem] / 2))
        for cut in range(2, len(form) - 2):
            head, tail = form[:cut], form[cut:]
            if head in _PREFIXES:
                if frequency.get(tail, 0) >= (4.5 if len(tail) == 3 else 2.5):
                    best = max(best, 4.0 if cut > 2 else 3.0)
                elif any(stem in frequency for stem in _stems(tail)):
                    best = max(best, 2.0)
            elif cut > 2:
                # A typo can split into two words by chance, but seldom into two long, common ones.
                rarer = min(frequency.get(head, 0), frequency.get(tail, 0))
                if rarer >= 3:
                    best = max(best, min(rarer, 4.5) - (1.0 if min(cut, len(tail)) > 3 else 3.0))
    return best


def _singulars(word: str) -> Iterator[str]:
    if word.endswith("ies"):
        yield word[:-3] + "y"
    elif re.search(r"(?:[sxz]|[cs]h)es$", word):
        yield from (word[:-1], word[:-2])
    elif re.search(r"(?:[^sxyh]|[aeo]y|[^cs]h)s$", word) and not word.endswith("eds"):
        yield word[:-1]


def _stems(word: str) -> Iterator[str]:
    for suffix in _SUFFIXES if word.endswith(_SUFFIXES) else ():
        if word.endswith(suffix) and len(stem := word.removesuffix(suffix)) > 3:
            if suffix[0] not in "aeio":
                yield stem
            elif stem[-1] != "e":
                yield from (stem, stem + "e")
                if stem[-1] == stem[-2]:
                    yield stem[:-1]
            if stem[-1] == "i" and suffix[0] != "i":
                yield stem[:-1] + "y"
