import io
import random

import pytest

from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of

XML = ["&#233;", "&#xE9;", "&apos;", "&#32;", "&gt;", "&amp;", "&#x1F600;"]
BACKSLASHED = [r"\u00e9", r"\u00E9", r"\U0001F600", r"\"", r"\t", r"\\", r"\u0020"]
# A value in its file, and what may stand between its words.
FORMS = [
    ("a.xml", "<a><t>{}</t></a>", [*XML, "<![CDATA[<teh>]]>", "<!-- why -->", "<?pi?>", ">", "\r\n", "\n"]),
    ("a.xml", "<a t='{}'/>", [*XML, "&quot;", "\n  ", "&#10;"]),
    ("a.ttl", '<urn:a> <urn:t> "{}" .', [*BACKSLASHED, r"\'", r"\uD83D\uDE00"]),
    ("a.ttl", "<urn:a> <urn:t> '''{}''' .", [*BACKSLASHED, "''", "\r\n", "\n", r"\n"]),
    ("a.toml", 't = "{}"', BACKSLASHED),
    ("a.toml", 't = """\n{}"""', [*BACKSLASHED, "\\\n  ", '""', "\r\n", "\n", r"\n"]),
    ("a.toml", "t = '{}'", ["\\", '"']),
    ("a.toml", "t = '''{}'''", ["\\", "''", "\r\n", "\n"]),
]
FIXES = {"teh": "the", "populaton": "population", "nnumber": "number", "ousehold": "household", "cit": "city"}


def fixed(text):
    for wrong, right in FIXES.items():
        text = text.replace(wrong, right)
    return text


@pytest.mark.parametrize(("name", "form", "gaps"), FORMS, ids=range(len(FORMS)))
def test_what_stands_between_two_fixes_keeps_its_spelling(name, form, gaps):
    chance = random.Random(form)
    for words in [*[8] * 30, 1500]:
        pieces = (f"{chance.choice([*FIXES, 'rain'])} {chance.choice(gaps)} " for _ in range(words))
        text = form.format("".join(pieces) + "teh")
        raw = text.encode()
        (record,) = formats.read(io.BytesIO(raw), name, encoding_of(raw))
        key, value = record.data.popitem()
        change = formats.Change(record.source, (key,), fixed(value))
        assert formats.rewrite(raw, name, encoding_of(raw), [change]).decode() == fixed(text)
