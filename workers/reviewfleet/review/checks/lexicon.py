"""The English word list."""

from functools import cache
from importlib.resources import files


@cache
def lexicon() -> frozenset[str]:
    text = files("symspellpy").joinpath("frequency_dictionary_en_82_765.txt").read_text("utf-8")
    return frozenset(text.split()[::2])
