"""For each writer: after fixes to some texts of a random file, it is the old file with only those words changed.

Every typo is unique, so the expected bytes come from a plain replacement, which knows nothing of the format.
"""

import io
import itertools
import json
import random
import re
from xml.sax.saxutils import escape
from zipfile import ZipFile

import pytest
import yaml
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.marks import cut_ends
from reviewfleet.records.paths import leaves
from reviewfleet.records.record import Record

# A letter is added, removed, swapped or replaced, at either end or inside, or a word is split or dropped.
TYPOS = {
    **{
        "goverment": "government",
        "bservation": "observation",
        "boundarie": "boundaries",
        "annuall": "annual",
    },
    **{"teh": "the", "hhouse": "house", "seperate": "separate", "percant": "per cent", "ofXof": "of"},
}
WORDS = [
    "bus",
    "stop,",
    "café",
    "–",
    "it's",
    '"big"',
    "a/b",
    "a\\b",
    "R&D",
    "<5",
    "#1",
    "a:",
    "]]>",
    "€",
    "x;y",
    "[a]",
]


class Draw(random.Random):
    """Random layout and text."""

    def __init__(self, seed):
        super().__init__(seed)
        self.numbers, self.typos = itertools.count(), {}

    def of(self, *choices):
        return self.choice(choices)

    def typo(self):
        """Its letters are unlike those of any other in the file."""
        wrong = self.choice(list(TYPOS))
        mark = "".join("QXZJKVWY"[int(digit)] for digit in f"{next(self.numbers):03o}")
        form = self.of("{}" + mark, mark + "{}")
        self.typos[form.format(wrong)] = form.format(TYPOS[wrong])
        return form.format(wrong)

    def text(self, *gaps):
        words = [
            self.typo() if self.random() < 0.4 else self.choice(WORDS) for _ in range(self.randint(1, 9))
        ]
        return words[0] + "".join(self.of(" ", " ", *gaps) + word for word in words[1:])

    def record(self, number):
        nested = {
            "note": self.text("\n", "  "),
            "tags": [self.text(), self.text("\t")],
            "n": 1.5,
            "none": None,
        }
        return {
            "id": f"d{number}",
            "title": self.text(),
            "more": self.of(nested, [nested], self.text("\n\n")),
        }

    def records(self):
        return [self.record(number) for number in range(self.randint(1, 3))]


def as_json(draw, value, spaces=("", " ", "\n", "\n\t", "  ")):
    def gap():
        return draw.choice(spaces)

    if isinstance(value, dict):
        items = (f'"{key}"{gap()}:{gap()}{as_json(draw, item, spaces)}' for key, item in value.items())
        return "{" + gap() + f",{gap()}".join(items) + gap() + "}"
    if isinstance(value, list):
        return "[" + gap() + f"{gap()},".join(as_json(draw, item, spaces) for item in value) + "]"
    text = json.dumps(value, ensure_ascii=draw.of(True, False)).replace("1.5", draw.of("1.50", "15e-1"))
    return text.replace("/", draw.of("/", "\\/")).replace("\\u00e9", draw.of("\\u00e9", "\\u00E9"))


def some_json(draw):
    records = draw.records()
    page = {"hits": {"total": len(records), "hits": records}}
    return as_json(
        draw, draw.of(records, records[0], page, {"@type": "Catalog", "dataset": records}), ("", " ", "\n  ")
    )


def some_json_lines(draw):
    return "".join(
        as_json(draw, each, ("", " ", "\t")) + draw.of("\n", "\n\n", " \n") for each in draw.records()
    )


def some_json_ld(draw):
    graph = []
    for at in range(draw.randint(2, 3)):
        title = {"@language": "en", "@value": draw.text()}
        graph.append(
            {"@id": f"d{at}", "@type": "dcat:Dataset", "title": title, "distribution": {"@id": f"_:{at}"}}
        )
        graph.append({"@id": f"_:{at}", "@type": "dcat:Distribution", "title": draw.text("\n")})
    draw.shuffle(graph)
    return as_json(draw, {"@context": {}, "@graph": graph}, ("", " ", "\n  "))


def as_yaml(draw, value):
    style, width = draw.of(None, None, "'", '"', "|", ">"), draw.of(20, 40, 200)
    options = {"default_flow_style": draw.of(False, False, None), "allow_unicode": draw.of(True, True, False)}
    text = yaml.safe_dump(value, default_style=style, width=width, indent=draw.of(2, 4), **options)
    return draw.of("", "# Ours: teh.\n") + text + draw.of("", "\n", "# End\n")


def some_yaml(draw):
    records = draw.records()
    return as_yaml(draw, records) if draw.of(0, 1) else "---\n".join(as_yaml(draw, each) for each in records)


def toml_string(draw):
    text = draw.text()
    basic = json.dumps(text, ensure_ascii=draw.of(True, False))
    folded = '"""' + draw.of("", "\n") + basic[1:-1].replace(" ", draw.of(" ", "\n", " \\\n   "), 1) + '"""'
    return draw.of(basic, folded, *([f"'{text}'", f"'''\n{text}\n'''"] * ("'" not in text)))


def toml_table(draw):
    def value():
        return draw.of("=", " = ", "\t=  ") + toml_string(draw)

    tags = f"[{toml_string(draw)}, # one\n  {toml_string(draw)},\n]"
    return f'title{value()} # teh\n"a b".c{value()}\ntags = {tags}\nday = 2026-01-05\nin = {{x{value()}}}\n'


def some_toml(draw):
    return draw.of(toml_table(draw), "".join(f"\n[[datasets]]\n{toml_table(draw)}" for _ in range(2)))


def some_page(draw):
    front = f"---\n{as_yaml(draw, draw.record(0))}---" if draw.of(0, 1) else f"+++\n{toml_table(draw)}+++"
    return (
        front
        + draw.of("\n", "\n\n  ")
        + draw.text("\n", "  \n", "\n\n# ", "\n    ")
        + draw.of("", "\n", " \n\n")
    )


def some_csv(draw):
    sign = draw.of(",", ";", "\t")

    def cell():
        text = "A " + draw.text("\n", "  ")
        is_plain = not re.search(f'[{sign}\n"]', text) and draw.of(0, 1)
        return text + draw.of("", " ") if is_plain else '"' + text.replace('"', '""') + '"'

    rows = [sign.join([f"d{n}", cell(), draw.of("", "007", '""'), cell()]) for n in range(3)]
    return "\n".join([sign.join(["id", "title", "code", "note"]), *rows]) + draw.of("", "\n", "\n\n")


def xml_text(draw):
    text = draw.text("\n    ", "\t")
    written = escape(text).replace("é", draw.of("é", "&#233;", "&#xE9;")).replace("'", draw.of("'", "&apos;"))
    written = written.replace(" ", draw.of(" ", " ", " <!-- teh -->", "<?pi teh?> "), 1)
    return f"<![CDATA[{text}]]>" if "]]>" not in text and draw.random() < 0.2 else written


def xml_attribute(draw):
    quote = draw.of('"', "'")
    return quote + escape(draw.text("\n"), {'"': "&quot;", "'": "&apos;"}) + quote


def mixed(draw, depth=2):
    def gap():
        return draw.of("", " ", " ", "\n", "\n      ", " \n\t")

    parts = [gap(), xml_text(draw), gap()]
    for _ in range(draw.randint(0, depth)):
        inline = draw.of(
            "<br/>",
            f"<em>{mixed(draw, depth - 1)}</em>",
            f"<a t={xml_attribute(draw)} >{xml_text(draw)}</a >",
        )
        parts += [inline, gap(), draw.of("", xml_text(draw), xml_text(draw)), gap()]
    return "".join(parts)


def some_xml(draw):
    def record():
        return f"<dc>\n <title xml:lang='en'>{mixed(draw, 0)}</title>\n <x:para>{mixed(draw)}</x:para><e/>\n</dc>"

    harvested = "".join(f"<record><metadata>{record()}</metadata></record>\n" for _ in range(2))
    return draw.of(record(), f"<OAI-PMH><ListRecords>{harvested}</ListRecords></OAI-PMH>\n")


def some_rdf_xml(draw):
    parts = []
    for at in range(2):
        parts.append(
            f'<dcat:Dataset rdf:about="urn:{at}" d:label={xml_attribute(draw)}>\n'
            f'  <d:title xml:lang="en">{mixed(draw, 0)}</d:title><dcat:distribution rdf:nodeID="f{at}"/>\n'
            f'  <d:description rdf:parseType="Literal">{mixed(draw)}</d:description>\n</dcat:Dataset>'
        )
        parts.append(
            f'<dcat:Distribution rdf:nodeID="f{at}"><d:title>{xml_text(draw)}</d:title></dcat:Distribution>'
        )
    draw.shuffle(parts)
    return '<rdf:RDF xmlns:d="http://purl.org/dc/terms/">\n' + "\n".join(parts) + "</rdf:RDF>"


def some_turtle(draw):
    def literal():
        quotes = draw.of('"', "'", '"""', "'''")
        text = draw.text("\n").replace("\\", "\\\\").replace(quotes[0], "\\" + quotes[0])
        text = text.replace("\n", "\\n" if len(quotes) == 1 else "\n").replace("é", draw.of("é", "\\u00E9"))
        return quotes + text + quotes + draw.of("", "@en", "^^:text")

    statements = []
    for at in range(2):
        statements.append(
            f":d{at} a :Dataset ; # teh\n\t:title {literal()},{literal()} ;\n :by [ :name {literal()} ]; :file :f{at} ."
        )
        statements.append(f":f{at}   :title {literal()}; :size 007.")
    draw.shuffle(statements)
    return "@prefix : <http://example.org/> .\n" + draw.of("\n", "\n\n").join(statements)


def some_workbook(draw):
    book = Workbook()
    for sheet in (book.active, book.create_sheet("More")):
        sheet.append(["id", "title", "size", "note"])
        for number in range(2):
            rich = CellRichText("A " + draw.text(), TextBlock(InlineFont(b=True), " " + draw.text("\n")))
            sheet.append([f"d{number}", CellRichText("A " + draw.text()), draw.of(1.5, "=1+1"), rich])
    book.save(raw := io.BytesIO())
    return raw.getvalue()


def corrected(draw, raw, name, given=None):
    """The file with a random half of its typos fixed, and a function that makes the same fixes in any text."""
    chosen = {wrong: right for wrong, right in draw.typos.items() if draw.random() < 0.5}

    def fixed(text):
        return re.sub("|".join(chosen) or "(?!)", lambda typo: chosen[typo[0]], text)

    encoding = encoding_of(raw, given)
    records = list(formats.read(io.BytesIO(raw), name, encoding))
    assert all(isinstance(each, Record) for each in records), records
    texts = [(each, *leaf) for each in records for leaf in leaves(each.data) if isinstance(leaf[1], str)]
    changes = [Change(each.source, steps, fixed(text)) for each, steps, text in texts if fixed(text) != text]
    draw.shuffle(changes)
    return formats.rewrite(raw, name, encoding, changes), fixed


WRITERS = {
    **{"a.json": some_json, "a.jsonl": some_json_lines, "a.jsonld": some_json_ld, "a.yml": some_yaml},
    **{"a.toml": some_toml, "a.md": some_page, "a.csv": some_csv},
    **{"a.xml": some_xml, "a.rdf": some_rdf_xml, "a.ttl": some_turtle},
}
SEEDS = 40


@pytest.mark.parametrize("name", WRITERS)
def test_every_character_outside_the_edits_is_unchanged(name):
    changed = 0
    for seed in range(SEEDS):
        draw = Draw(seed)
        text = WRITERS[name](draw).replace("\n", draw.of("\n", "\r\n"))
        codec = draw.of("utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252")
        result, fixed = corrected(draw, text.encode(codec), name, "cp1252" if codec == "cp1252" else None)
        assert result.decode(codec) == fixed(text), seed
        assert result == fixed(text).encode(codec), seed
        changed += fixed(text) != text
    assert changed > SEEDS / 2


def test_every_character_of_a_workbook_outside_the_edits_is_unchanged():
    def parts(raw):
        with ZipFile(io.BytesIO(raw)) as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}

    for seed in range(SEEDS // 4):
        draw = Draw(seed)
        result, fixed = corrected(draw, raw := some_workbook(draw), "a.xlsx")
        assert parts(result) == {name: fixed(xml) for name, xml in parts(raw).items()} != parts(raw), seed


def test_a_word_that_a_tag_cuts_is_marked_and_the_words_beside_a_tag_are_not():
    raw = b"<r><p>Each <b>O</b>bservation of\n <i>newts</i>\n in the pond<sup>1</sup> is a <i>boundarie</i>s</p></r>"
    (record,) = formats.read(io.BytesIO(raw), "a.xml", encoding_of(raw))
    cut = {
        text: cut_ends(record.data, steps) for steps, text in leaves(record.data) if steps[-1] != "#joined"
    }
    assert {text: ends for text, ends in cut.items() if any(ends)} == {
        **{"O": (False, True), "bservation of": (True, False)},
        **{"boundarie": (False, True), "s": (True, False)},
    }


def with_value(text, name, value):
    (record,) = formats.read(io.BytesIO(raw := text.encode()), name, encoding_of(raw))
    return formats.rewrite(raw, name, encoding_of(raw), [Change(record.source, ("a",), value)]).decode()


@pytest.mark.parametrize(
    ("name", "before", "value", "after"),
    [
        ("a.json", '{"a": [1.50,"\\u00e9", "x",  "x"]}', [1.5, "é", "x"], '{"a": [1.50,"\\u00e9", "x"]}'),
        ("a.json", '{"a": {\n "b": 1,\n "c": [ 2 ]\n}}', {"c": [2]}, '{"a": {\n "c": [ 2 ]\n}}'),
        ("a.yml", "a:\n- x # 1\n# 2\n- 'y'\n- x\nb: 1\n", ["x", "y"], "a:\n- x # 1\n# 2\n- 'y'\nb: 1\n"),
        ("a.yml", "a:\n  - >\n    x\n  # 2\n  - b: 'y'\n", [{"b": "y"}], "a:\n  # 2\n  - b: 'y'\n"),
        ("a.yml", "a:\n  b:\n  - 1\n  c: 'y' # 2\n", {"c": "y"}, "a:\n  c: 'y' # 2\n"),
        ("a.yml", "a: ['x',y,  x ]\n", ["x", "y"], "a: ['x',y ]\n"),
    ],
)
def test_an_item_that_is_taken_out_leaves_the_others_as_they_were(name, before, value, after):
    assert with_value(before, name, value) == after


def test_any_items_can_be_taken_out():
    for seed in range(SEEDS):
        draw = Draw(seed)
        items = [draw.of(draw.text("\n"), draw.record(at), [1, 2]) for at in range(4)]
        old = draw.of(items, dict(zip("bcde", items, strict=True)))
        kept = sorted(draw.sample(range(4), draw.randint(1, 3)))
        new = [items[at] for at in kept] if old is items else {"bcde"[at]: items[at] for at in kept}
        top = {"id": "x", "a": old, "z": 1}
        assert yaml.safe_load(with_value(as_yaml(draw, top), "a.yml", new)) == top | {"a": new}, seed
        assert json.loads(with_value(as_json(draw, top), "a.json", new)) == top | {"a": new}, seed


def test_a_comment_is_never_lost():
    with pytest.raises(InputError, match="without the comments"):
        with_value("a:\n- x\n# Why\n- y\n", "a.yml", ["z"])
