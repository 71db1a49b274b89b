"""A fix changes the accepted words, and no other byte."""

import io
import json
import random
import re
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape
from zipfile import ZipFile

import pytest
import yaml
from openpyxl import load_workbook

from reviewfleet.curation.apply import FieldFix, File, Plan, rewrite
from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.formats.table.xlsx_editor import reworded
from reviewfleet.records.paths import leaves

INPUTS = Path(__file__).parent / "inputs"
TYPOS = {"populaton": "population", "goverment": "government", "houshold": "household", "teh": "the"}
WORDS = [*TYPOS, "café", "–", "it's", '"big"', "a/b", "a\\b", "bus", "stop,", "😀", "R&D", "town"]
SHEET = "xl/worksheets/sheet1.xml"


def fixed(text):
    return re.sub("|".join(TYPOS), lambda typo: TYPOS[typo[0]], text)


def read(raw, name):
    return list(formats.read(io.BytesIO(raw), name, encoding_of(raw)))


def changes(raw, name, fix=fixed):
    return [
        Change(record.source, steps, fix(value))
        for record in read(raw, name)
        for steps, value in leaves(record.data)
        if isinstance(value, str) and fix(value) != value
    ]


def corrected(raw, name, fix=fixed):
    return formats.rewrite(raw, name, encoding_of(raw), changes(raw, name, fix))


def prose(rng, gaps=(" ",)):
    return "".join(rng.choice(WORDS) + rng.choice(gaps) for _ in range(rng.randrange(1, 25))) + "end"


def parts(raw):
    with ZipFile(io.BytesIO(raw)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize(
    "name", ["yaml-pyyaml-dump-wrapped.yml", "yaml-anchor.yml", "opensdg-front-matter.md"]
)
def test_only_the_words_of_a_sample_change(name):
    raw = (INPUTS / name).read_bytes()
    assert len(read(raw, name)) == 1
    assert corrected(raw, name) == fixed(raw.decode()).encode() != raw


def test_the_sample_with_rich_text_keeps_its_bold():
    raw = (INPUTS / "xlsx-rich-two-sheets.xlsx").read_bytes()
    assert (
        parts(corrected(raw, "a.xlsx"))
        == {name: fixed(xml) for name, xml in parts(raw).items()}
        != parts(raw)
    )


def some_yaml(rng):
    value = prose(rng, rng.choice([(" ",), (" ", " ", " ", "\n", "\n\n", "  ")]))
    top = rng.choice([{"a": value}, {"a": {"b": [value, {"c": rng.choice(["", " "]) + value + "\n"}]}}])
    style, flow = rng.choice([None, "'", '"', "|", ">"]), rng.random() < 0.2
    text = yaml.safe_dump(
        top, default_style=style, default_flow_style=flow, width=30, allow_unicode=rng.random() < 0.8
    )
    return text.replace("\n", rng.choice(["\n", "\r\n"]))


def test_wrapped_yaml_of_every_style_keeps_its_lines():
    for seed in range(300):
        text = some_yaml(random.Random(seed))
        assert corrected(text.encode(), "a.yml").decode() == fixed(text), seed


def test_yaml_reads_back_as_any_new_wording():
    for seed in range(200):
        rng = random.Random(seed)
        raw, new = some_yaml(rng).encode(), rng.choice(["", " ", "a: b", "x #y", "one\ntwo", "'", '"', "ł"])
        wanted = changes(raw, "a.yml", lambda text, new=new: re.sub("teh|bus |end", new, text))
        found = dict(leaves(yaml.safe_load(formats.rewrite(raw, "a.yml", encoding_of(raw), wanted))))
        assert all(found[change.steps] == change.value for change in wanted), seed


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("a: of the\n  the town\n", "of the town", "a: of the\n  town\n"),
        ("a: one two\n  three\n", "one three", "a: one\n  three\n"),
        ("a: one two\n  three\n", "one: two three", "a: 'one: two\n  three'\n"),
        ('a: "one\\\n  \\ two\n  three"\n', "one two and three", 'a: "one\\\n  \\ two\n  and three"\n'),
    ],
)
def test_lines_stay_when_words_come_and_go(before, value, after):
    assert corrected(before.encode(), "a.yml", lambda _: value).decode() == after


def test_json_keeps_each_escape_as_it_was_spelled():
    for seed in range(200):
        rng = random.Random(seed)
        letters = (
            char
            if char.isascii() and char.isalpha()
            else json.dumps(char, ensure_ascii=rng.random() < 0.5)[1:-1]
            for char in prose(rng, (" ", "\n", "\t"))
        )
        others = {"/": "\\/", "é": "\\u00E9", " ": "\\u0020"}
        text = '{"a": "' + "".join(rng.choice([each, others.get(each, each)]) for each in letters) + '"}'
        assert corrected(text.encode(), "a.json").decode() == fixed(text), seed


def test_csv_keeps_quotes_spaces_and_line_ends():
    for seed in range(200):
        rng = random.Random(seed)
        quoted = '"' + prose(rng, (" ", "\n", "\r\n", "\r")).replace('"', '""') + '"'
        bare = "a " + prose(rng).replace(",", "")
        gap, pad = rng.choice(["", " "]), rng.choice(["", " "])
        text = f"id,{gap}title,{gap}note\r\n1,{pad}{quoted}{pad},{rng.choice(['', ' '])}{bare}\r\n"
        assert corrected(text.encode(), "a.csv").decode() == fixed(text), seed


@pytest.mark.parametrize(
    ("name", "form"), [("a.csv", "title\n{}\n"), ("a.yml", "a: {}\n"), ("a.json", '{{"a": "{}"}}')]
)
def test_a_character_with_two_spellings_keeps_its_own_between_two_fixes(name, form):
    def saved(text):
        return form.format(text).encode("cp932").replace(b"?", b"\xfb\xfc")

    assert corrected(saved("teh ?橋の調査結果 teh"), name) == saved("the ?橋の調査結果 the")


def with_runs(runs, shared):
    """The rich sample with `runs` in C2, and in C3 too if they are a shared string."""
    files, raw = parts((INPUTS / "xlsx-rich-two-sheets.xlsx").read_bytes()), io.BytesIO()
    cell = 't="s"><v>1</v>' if shared else f't="inlineStr"><is>{runs}</is>'
    files[SHEET] = re.sub('(?<=<c r="C[23]" ).*?(?=</c>)', lambda _: cell, files[SHEET])
    if shared:
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
        entry = f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/></Types>'
        files["[Content_Types].xml"] = files["[Content_Types].xml"].replace("</Types>", entry)
        space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        files["xl/strings.xml"] = f'<sst xmlns="{space}"><si/><si>{runs}</si></sst>'
    with ZipFile(raw, "w") as archive:
        for name, xml in files.items():
            archive.writestr(name, xml)
    return raw.getvalue()


def runs_of(texts):
    fonts = ("<rPr><b/></rPr>", "<rPr><i/></rPr>")
    return "".join(
        f'<r>{fonts[at % 2]}<t xml:space="preserve">{text}</t></r>' for at, text in enumerate(texts)
    )


def with_c2(raw, value):
    change = Change(read(raw, "a.xlsx")[0].source, ("description",), value)
    return formats.rewrite(raw, "a.xlsx", encoding_of(raw), [change])


@pytest.mark.parametrize("shared", [False, True])
def test_runs_keep_their_fonts_and_other_cells_their_text(shared):
    for seed in range(5):
        rng = random.Random(seed)
        texts = [f"{prose(rng, (' ', '_x000D_' + chr(10)))} ".replace("&", "&#38;") for _ in range(3)]
        raw = with_runs(runs_of(texts), shared)
        old = read(raw, "a.xlsx")[0].data["description"]
        result = with_c2(raw, fixed(old))
        cell = f'<c r="C2" t="inlineStr"><is>{fixed(runs_of(texts))}</is></c>'
        before, after = parts(raw)[SHEET].split('<c r="C2"')
        assert parts(result) == parts(raw) | {SHEET: before + cell + after.split("</c>", 1)[1]}, seed


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["popul", "aton grew"], ["popul", "ation grew"]),
        (["gover", "ment"], ["govern", "ment"]),
        (["Hte ", "bus"], ["The ", "bus"]),
        (["of the", " the town"], ["of the", " town"]),
        (["per", "cant"], ["per", " cent & <more>"]),
    ],
)
def test_a_fix_may_span_runs(shared, before, after):
    result = with_c2(with_runs(runs_of(before), shared), "".join(after))
    runs = load_workbook(io.BytesIO(result), rich_text=True).active["C2"].value
    assert [(run.text, run.font.b) for run in runs] == [(after[0], True), (after[1], False)]


def test_runs_read_back_as_any_new_wording():
    for seed in range(300):
        rng = random.Random(seed)
        old, new = (["".join(rng.choices("ab &\n", k=rng.randrange(1, 6))) for _ in range(3)] for _ in "12")
        runs = ElementTree.fromstring(f"<is>{reworded(runs_of(map(escape, old)), ''.join(new))}</is>")
        assert (len(runs), "".join(runs.itertext())) == (3, "".join(new)), seed


def test_a_reading_aid_stays_over_its_word():
    aid = '<t>{} 東京</t><rPh sb="{}" eb="{}"><t>トウキョウ</t></rPh>'
    result = with_c2(with_runs(aid.format("Centrall", 9, 11), shared=True), "Central 東京")
    assert aid.format("Central", 8, 10) in parts(result)[SHEET]


SHARED = [
    "a: &x teh\nb: *x\nc: [*x]\n",
    "a: &x {t: teh}\nb: *x\nc:\n  <<: *x\n  u: 1\n",
    "a: &x {t: teh}\nb: &y {<<: *x}\nc: {<<: [*y]}\nd: {<<: *x, t: own}\n",
    "- id: a\n  t: &x >\n    teh\n    bus\n- id: b\n  t: *x\n",
    "- &x {id: a, t: teh}\n- {<<: *x, id: b}\n",
]


@pytest.mark.parametrize("text", SHARED)
def test_an_anchor_is_edited_once_if_all_its_uses_agree(text):
    raw = text.encode()
    assert corrected(raw, "a.yml").decode() == fixed(text)
    wanted = changes(raw, "a.yml")
    for at, change in enumerate(wanted):
        for instead in ([], [Change(change.source, change.steps, "ten")]):
            with pytest.raises(InputError, match="accept the same fix for every use"):
                formats.rewrite(raw, "a.yml", encoding_of(raw), wanted[:at] + instead + wanted[at + 1 :])


def test_an_anchor_outside_the_records_follows_them():
    text = "'@type': Catalog\nowner: &x teh town\ndataset:\n- {id: a, by: *x}\n- {id: b, by: *x}\n"
    assert corrected(text.encode(), "a.yml").decode() == fixed(text)


def test_a_field_is_added_to_an_anchor_only_for_all_its_uses():
    raw = b"a: &x\n  t: 1\nb: *x\nc:\n  <<: *x\n"
    added = [Change(read(raw, "a.yml")[0].source, (key, "u"), 2) for key in "abc"]
    assert formats.rewrite(raw, "a.yml", encoding_of(raw), added).startswith(
        b"a: &x\n  t: 1\n  u: 2\nb: *x\n"
    )
    assert formats.rewrite(raw, "a.yml", encoding_of(raw), added[2:]) == raw + b"  u: 2\n"
    with pytest.raises(InputError, match=r"c\.u would change"):
        formats.rewrite(raw, "a.yml", encoding_of(raw), added[:2])


def test_refused_fixes_do_not_hold_up_an_anchor_whose_uses_agree():
    raw = b"a: &x teh\nb: &y houshold\nc: *x\nd: *y\n"
    wanted = changes(raw, "a.yml")[:3]
    wanted.append(Change(wanted[0].source, ("no", 1), "field"))
    plan = Plan([FieldFix([change.steps[0]], change) for change in wanted])
    assert rewrite(File(raw, "a.yml", encoding_of(raw)), plan) == raw.replace(b"teh", b"the")
    refusals = dict(plan.refusals)
    assert refusals.keys() == {"b", "no"} and "d would change" in refusals["b"]
