import io
import random

import pytest

from reviewfleet.errors import InputError
from reviewfleet.records import formats, paths
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.record import BadRecord, Record

CODEBOOK = """<?xml version="1.0" encoding="{}"?>
<!DOCTYPE codeBook SYSTEM "codebook.dtd">
<d:codeBook xmlns:d="ddi:codebook:2_5" ID='a &gt; b' note="x/>
y">
  <d:docDscr><d:citation><d:titlStmt><d:IDNo>DOC</d:IDNo></d:titlStmt></d:citation></d:docDscr>
  <d:stdyDscr><d:citation><d:titlStmt><d:titl>Enquête</d:titl></d:titlStmt></d:citation></d:stdyDscr>
  <d:abstract>
    <![CDATA[A <b>
 ]] c]]>
  </d:abstract>
  <d:txt>See <d:em>th&#233;</d:em> one<d:br/>to<!-- why -->day &amp; on</d:txt>
  <d:var xml:lang="fr">007</d:var><d:var /><d:var>
  </d:var>
  <a:x>1</a:x><b:x>2</b:x>
</d:codeBook>
"""
HARVEST = b"""<OAI-PMH><ListRecords>
<record><header status="deleted"><identifier>oai:0</identifier></header></record>
<record><header><identifier>oai:1</identifier></header><metadata><dc><a>x</a></dc></metadata></record>
<record><header/><metadata><resource><identifier>10.1/b</identifier><a>x</a></resource></metadata></record>
</ListRecords></OAI-PMH>"""
PLAIN = CODEBOOK.format("UTF-8").encode()
SAVED = [
    PLAIN,
    b"\n" + PLAIN,
    PLAIN.replace(b"\n", b"\r\n"),
    *(PLAIN.decode().encode(codec) for codec in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
    *(CODEBOOK.format(codec).encode(codec) for codec in ("ISO-8859-1", "GB18030", "macintosh")),
]


def entries(raw):
    return list(formats.read(io.BytesIO(raw), "a.xml", encoding_of(raw)))


def rewrite(raw, changes):
    return formats.rewrite(raw, "a.xml", encoding_of(raw), changes)


def changed(raw, steps, value, index=0):
    return rewrite(raw, [Change(entries(raw)[index].source, steps, value)])


def leaves(record):
    return dict(paths.leaves(record))


@pytest.mark.parametrize("raw", SAVED, ids=range(len(SAVED)))
def test_reads_however_it_was_saved(raw):
    (record,) = entries(raw)
    assert record.label == "Enquête"
    del record.data["docDscr"], record.data["stdyDscr"]
    assert record.data == {
        "@ID": "a > b",
        "@note": "x/> y",
        "abstract": "A <b>\n ]] c",
        "txt": {"#content": ["See ", {"em": "thé"}, " one", {"br": ""}, "today & on"]},
        "var": [{"@lang": "fr", "#text": "007"}, "", ""],
        "a:x": "1",
        "b:x": "2",
    }
    assert rewrite(raw, []) == raw


def texts(data):
    return {steps: text for steps, text in leaves(data).items() if steps[-1] != "#joined"}


def test_a_harvest_holds_several_records():
    found = [(entry.label, entry.source.line, entry.source.steps[-1]) for entry in entries(HARVEST)]
    assert found == [("oai:1", 3, 1), ("10.1/b", 4, 2)]
    assert changed(HARVEST, ("a",), "y", 1) == HARVEST.replace(b"x</a></resource", b"y</a></resource")


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"", "empty"),
        (b"<a>\n<b></a>", "line 2: not valid XML"),
        (b'<OAI-PMH>\n<error code="badVerb">No</error></OAI-PMH>', "badVerb: No"),
        (b"<OAI-PMH><Identify/></OAI-PMH>", "no records"),
        (b'<!DOCTYPE a [\n<!ENTITY e "x">]><a>&e;</a>', "line 2: the entity 'e'"),
        (b'<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "the entity 'e'"),
        (b'<!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>', "the entity 'e'"),
        (b'<!DOCTYPE a SYSTEM "a.dtd"><a b="&e;"/>', "the entity 'e'"),
        (b"<a>" * 500, "nested deeper"),
        (b"<a><a/>" * 98 + b"</a>" * 98, "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_says_what_is_wrong(raw, message):
    (entry,) = entries(raw)
    assert isinstance(entry, BadRecord)
    assert message in entry.error


@pytest.mark.parametrize(
    ("steps", "value", "old", "new"),
    [
        (("@ID",), "a > b's", b"&gt; b'", b"&gt; b&apos;s'"),
        (("abstract",), "A <i>\n ]] c", b"<b>", b"<i>"),
        (("txt", "#content", 4), "Today & on", b"to<!--", b"To<!--"),
        (("var", 1), "<", b"<d:var />", b"<d:var >&lt;</d:var>"),
        (("var", 0), {"@lang": "fr", "#text": 8}, b"007", b"8"),
    ],
)
def test_touches_nothing_else(steps, value, old, new):
    assert changed(PLAIN, steps, value) == PLAIN.replace(old, new)


@pytest.mark.parametrize(
    ("steps", "value"),
    [
        (("new",), "x"),
        (("var",), ["x"]),
        (("var", 5), "x"),
        *((("a:x",), bad) for bad in ("\0", None, "x\n")),
    ],
)
def test_refuses_what_is_unsafe(steps, value):
    with pytest.raises(InputError, match=r"a\.xml"):
        changed(PLAIN, steps, value)


@pytest.mark.parametrize("raw", SAVED, ids=range(len(SAVED)))
def test_rewriting_changes_exactly_the_given_values(raw):
    rng = random.Random(1)
    bits = [*"<>&\"'] \t\r\né€数😀\x85", "]]>", "&amp;", "<!--"]
    for _ in range(40):
        (record,) = entries(raw)
        expected = texts(record.data)
        changes = []
        for steps in rng.sample(list(expected), 4):
            old = expected[steps]
            start, end = sorted(rng.choices(range(len(old) + 1), k=2))
            new = (old[:start] + "".join(rng.choices(bits, k=3)) + old[end:]).strip(" \t\r\n") or "x"
            expected[steps] = (
                (" " if old[:1] == " " else rng.choice(["", "", " "])) + new + " " * old.endswith(" ")
            )
            changes.append(Change(record.source, steps, expected[steps]))
        raw = rewrite(raw, changes)
        assert texts(entries(raw)[0].data) == expected


def test_real_files(corpus):
    for path in (corpus / "formats").rglob("*.xml"):
        raw = path.read_bytes()
        (record,) = entries(raw)
        assert isinstance(record, Record)
        assert "a.xml" not in record.label
        if len(raw) > 2**20:  # Smaller codebooks have the same markup.
            continue
        expected = texts(record.data)
        edits = {steps: f"{text}<é>" for steps, text in list(expected.items())[::50]}
        result = rewrite(raw, [Change(record.source, *edit) for edit in edits.items()])
        assert texts(entries(result)[0].data) == expected | edits
