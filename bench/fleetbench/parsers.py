"""What `bench/fuzz` feeds: each parser, with sound samples to damage. A refusal is no fault; any other error is."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from reviewfleet.agents.candidates import Candidates
from reviewfleet.agents.presets.magentic import read_ledger
from reviewfleet.agents.presets.selector import read_choice
from reviewfleet.agents.replies.answers import read_annotations, read_ruling
from reviewfleet.agents.replies.reading import Unreadable, read_items, says_terminate
from reviewfleet.agents.trail import Trail
from reviewfleet.errors import InputError
from reviewfleet.findings.exclusions import Exclusions
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.paths import format_path, leaves, parse_path, resolve, value_at
from reviewfleet.records.record import Record

INPUTS = Path(__file__).parents[2] / "tests/records/inputs"
RECORD = {
    "title": "Survey of teh town",
    "notes": "It counts teh households, and their income. See http://example.org/a for more... " * 3,
    "year": 2020,
    "tags": ["a", "teh b", {"dc.title": "c", "x": None}],
    "extras": {"a.b": {"c": [[1]]}},
}
REPLIES = [
    '<think>a [1]</think>Findings:\n```json\n[{"detected_issue": "Typo, all places", "path": "title", '
    '"current": "teh", "suggested": "the", "severity": "2", "category": "Typo"},\n'
    '{"detected_issue": "b", "path": "notes", "current": "It counts … income", "suggested": "It count … income"}]\n'
    "```\nTERMINATE",
    '{"findings": [{"detected_issue": "a", "current_metadata": {"year": "2020", "tags[1]": "teh b"}, '
    '"suggested_metadata": {"year": "2021", "tags[1]": "the b"}, "conflicts_with": "extras.a.b"}]}',
    '{"detected_issue": "a", "path": "title", "current": "Survey of teh town", "suggested": "Survey of the town"}\n',
    '{"keep": [1], "drop": [{"id": 2, "reason": "no"}], "doubt": [{"id": 3}]} TERMINATE',
    '[{"id": 1, "severity": 2}] {"next": "a", "next_speaker": {"answer": "a"}}\n[]\n',
]
YAML = """%YAML 1.1
---
base: &a {k: teh one, n: [1, 2.5, ~, 0x1f, 2020-01-02]}
title: teh plain
  text # note
copy: *a
more:
  <<: *a
  b: "teh \\u00e9 \\
    two"
  c: 'teh it''s'
  d: |+
    teh line

  e: >-
    teh fold
    ed
list:
- teh
- ? k
  : !!str teh
"""
TOML = """title = "teh \\u00e9" # note
a.b = 'teh'
when = 2020-01-02T03:04:05Z
list = [1, "teh", {k = "teh"}]
[table."x y"]
long = \"\"\"
teh \\
  one\"\"\"
raw = '''teh'''
[[rows]]
k = "teh"
"""
XML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE r>
<r xmlns="urn:a" xmlns:b="urn:b" id='teh'><!-- note -->
<title xml:lang="en">teh &amp; &#233;</title>
<b:k a="1">teh</b:k>
<p>teh <i>mixed</i> text<![CDATA[ teh <x> ]]></p><?pi x?><empty/>
</r>
"""
TURTLE = """@prefix d: <http://purl.org/dc/terms/> .
@base <http://example.org/> .
PREFIX c: <http://www.w3.org/ns/dcat#>
<a> a c:Dataset ; d:title "teh \\u00e9"@en, 'teh b' ; # note
  d:description \"\"\"teh
two\"\"\"^^d:x ; d:n 1.5, true ; d:list ( "teh" 2 ) ;
  c:distribution [ d:title "teh c" ], _:b .
_:b d:title "teh d" .
"""
JSON = '{"id": "a", "title": "teh \\u00e9\\n", "n": [1, 2.5e3, null], "o": {"k": ["teh"]}}'
LINKED = (
    '{"@context": {"d": "http://purl.org/dc/terms/"}, "@graph": [\n{"@id": "a", "@type": "dcat:Dataset", '
    '"d:title": {"@value": "teh", "@language": "en"}, "d:p": {"@id": "b"}},\n{"@id": "b", "d:title": "teh"}]}'
)
FIXES = ["the", "thé's", 't"h\\e', "t: #h, e", "t\nhe", "t<&]]>e", "t'''h\"\"\"e", "t;😀\te", "t_x0041_e"]
CSV = 'id,title,notes,o.k\n1,teh a,"teh ""b"",\nc",x\n2,teh d,e,teh\n'


@dataclass(frozen=True)
class Target:
    name: str
    run: Callable[[str], None]
    samples: list[str]


def reply(text: str) -> None:
    says_terminate(text), read_choice(text), read_ledger(text)
    with suppress(Unreadable):
        read_ruling(text, {1, 2, 3})
    with suppress(Unreadable):
        read_annotations(text)
    with suppress(Unreadable):
        candidates = Candidates(RECORD, Exclusions(), ["agent"], Trail(), lambda: RECORD)
        candidates.add("agent", candidates.verified("agent", read_items(text).value))
        candidates.remove_excluded()
        json.dumps(
            [
                [entry.brief() for entry in candidates.entries()],
                [each.to_json() for each in candidates.result()],
            ],
            allow_nan=False,
        )


def path(text: str) -> None:
    assert parse_path(format_path((text, 0, text))) == (text, 0, text), "a key does not survive its path"
    if steps := resolve(RECORD, text):
        value_at(RECORD, steps)


def file(name: str, text: str) -> None:
    read_and_correct(name, text.encode())


def workbook(parts: dict[str, bytes], part: str, text: str) -> None:
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in (parts | {part: text.encode()}).items():
            archive.writestr(name, content)
    read_and_correct("a.xlsx", packed.getvalue())


def read_and_correct(name: str, raw: bytes) -> None:
    """Every field can be located, and a correction reads back as it was meant."""

    def read(content: bytes) -> list[Record]:
        entries = formats.read(io.BytesIO(content), name, encoding_of(content))
        return [entry for entry in entries if isinstance(entry, Record)]

    def texts(records: list[Record]) -> list[str]:
        return [value for record in records for _, value in leaves(record.data) if isinstance(value, str)]

    fix = FIXES[sum(set(raw)) % len(FIXES)]  # The same however often a fragment is repeated.
    with suppress(InputError):
        if not (records := read(raw)):
            return
        layout, changes = formats.layout(raw, name, encoding_of(raw)), []
        for record in records:
            for steps, value in leaves(record.data):
                with suppress(LookupError, ValueError):
                    layout.find(record.source, record.data, steps)
                if isinstance(value, str) and "teh" in value:
                    changes.append(formats.Change(record.source, steps, value.replace("teh", fix)))
        corrected = formats.rewrite(raw, name, encoding_of(raw), changes)
        meant = sorted(text.replace("teh", fix) for text in texts(records))
        assert sorted(texts(read(corrected))) == meant, "the corrected file reads back differently"


def targets() -> list[Target]:
    def sample(name: str) -> str:
        return (INPUTS / name).read_text().replace("populaton", "teh")

    with ZipFile(INPUTS / "xlsx-rich-two-sheets.xlsx") as archive:
        parts = {name: archive.read(name).replace(b"populaton", b"teh") for name in archive.namelist()}
    files = [
        (
            "json",
            "a.json",
            [JSON, f'{{"count": 2, "results": [\n{JSON},\n{JSON}]}}', f"{JSON}\n{JSON}\n", LINKED],
        ),
        ("yaml", "a.yml", [YAML, "- a: teh\n  b: [teh]\n- a: teh\n---\nc: teh\n"]),
        ("xml", "a.xml", [XML]),
        ("rdf", "a.rdf", [sample("dcat-catalog.rdf")]),
        ("turtle", "a.ttl", [TURTLE]),
        ("toml", "a.toml", [TOML]),
        ("markdown", "a.md", ["---\ntitle: teh a\n---\n# teh\n\nteh *b*\n", '+++\na = "teh"\n+++\nteh\n']),
        ("csv", "a.csv", [CSV, "Title\n\nfield;value\ntitle;teh a\nnotes;teh b\n"]),
    ]
    return [
        Target("reply", reply, REPLIES),
        Target("path", path, ['tags[2]["dc.title"]', "$.extras.a.b.c[0][0]", "#/tags/1", "tags['2'].x"]),
        *(Target(kind, partial(file, name), samples) for kind, name, samples in files),
        *(
            Target(f"xlsx-{Path(part).stem}", partial(workbook, parts, part), [parts[part].decode()])
            for part in ("xl/worksheets/sheet1.xml", "xl/styles.xml")
        ),
    ]
