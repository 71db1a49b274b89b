"""Which third of the corpus is set aside. Rules are tuned on the rest, and reported on both."""

from hashlib import sha256


def is_held_out(key):
    """`key` is a misspelt word, a record's file name or series code, or a correction's id."""
    return sha256(key.lower().encode()).digest()[0] % 3 == 0
