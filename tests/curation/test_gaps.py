"""From a finding on an absent field, through the ledger, to the file."""

import json
from pathlib import Path

import jsonpatch
import pytest

from results import done
from reviewfleet.curation.accepted import accepted
from reviewfleet.curation.apply import File, json_patches, plan_file, rewrite
from reviewfleet.curation.ledger import Entry, Ledger
from reviewfleet.curation.merging import merge
from reviewfleet.curation.write_back import WriteBack
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.subjects import subjects
from reviewfleet.records.digests import record_mark
from reviewfleet.records.encoding import Encoding

THEME, FREQUENCY = {"key": "theme", "value": "Buses"}, {"key": "frequency", "value": "Yearly"}
DCAT = "@prefix d: <http://www.w3.org/ns/dcat#> .\n<urn:a> a d:Dataset ; d:keyword 'a' .\n"


def file_of(content, name="a.json"):
    return File((content if isinstance(content, str) else json.dumps(content)).encode(), name, Encoding())


def decided(file, *fields, index=0):
    record = file.records()[index]
    source = record.source.to_json() | {"content": record_mark(record.data)}
    common = {"record": record.label, "source": source, "decision": "accept"}
    return [Decision(path=path, current=None, suggested=value, **common) for path, value in fields]


def applied(file, decisions):
    plan = plan_file(file, decisions)
    return file_of(rewrite(file, plan).decode(), file.name), plan


@pytest.mark.parametrize(
    ("name", "text", "fields"),
    [
        (
            "a.json",
            '{"size": 1, "x": [{"key": "a"}]}',
            [("x[1]", THEME), ("x[1]", FREQUENCY), ("by.name", "B")],
        ),
        ("a.yml", "id: a\nk: ''\n", [("k", ["a", "b"]), ("by[0].name", "B"), ("by[0].role", "C")]),
        ("a.toml", "id = 'a'\nk = ['a']\n", [("k[2]", "c"), ("k[1]", "b")]),
        ("a.csv", "id,title\na,A\n", [("k", ["a", "b"]), ("year", 2020)]),
        ("a.xml", "<r><id>a</id><k>a</k><e nil='true'/></r>", [("k[1]", "b"), ("one", ["a"]), ("e", "x")]),
        ("a.ttl", DCAT, [("keyword[1]", "b"), ("publisher", "P"), ("license", {"@id": "urn:l"})]),
    ],
)
def test_adding_twice_is_harmless(name, text, fields):
    decisions = decided(file := file_of(text, name), *fields)
    once, plan = applied(file, decisions)
    assert len(plan.fixes) == len(fields) and not plan.refusals
    twice, plan = applied(once, decisions)
    assert twice == once != file and plan.already_made == len(fields)


@pytest.mark.parametrize(
    ("path", "value", "meanwhile"),
    [
        ("licence", "Open", {"licence": "Closed"}),
        ("by.name", "B", {"by": {"name": "C"}}),
        ("by.name", "B", {"by": "C"}),
        ("words", ["a"], {"words": ["a", "b"]}),
        ("k[1]", "b", {"k": ["a", "c"]}),
        ("extras[0]", THEME, {"extras": [FREQUENCY, THEME | {"value": "Trains"}]}),
        ("files[0].format", "CSV", {"files": []}),
    ],
)
def test_a_field_that_was_filled_or_lost_meanwhile_is_refused(path, value, meanwhile):
    record = {"id": "a", "k": ["a"], "extras": [], "files": [{"url": "u"}]}
    result, plan = applied(now := file_of(record | meanwhile), decided(file_of(record), (path, value)))
    assert result == now and len(plan.refusals) == 1


def test_a_gap_is_filled_beside_what_others_have_added():
    decisions = decided(
        file_of({"id": "a", "extras": []}), ("extras[0]", THEME), ("by.name", "B"), ("tags", "a, b")
    )
    now = {"id": "a", "extras": [FREQUENCY], "by": {"role": "C"}, "tags": [], "num_tags": 0}
    assert json.loads(applied(file_of(now), decisions)[0].content) == now | {
        "extras": [FREQUENCY, THEME],
        "by": {"role": "C", "name": "B"},
        "tags": [{"name": "a"}, {"name": "b"}],
    }


def test_text_takes_the_shape_that_the_other_records_have_there():
    other = {
        "keyword": ["x"],
        "by": {"@type": "Org", "@id": "urn:x", "name": "X"},
        "to": {"fn": "X", "tel": "1"},
    }
    file = file_of([{"id": "a"}, other | {"id": "b"}, other | {"id": "c"}])
    decisions = decided(file, ("keyword", "a, b"), ("by", "B"), ("to", "C"))
    result, plan = applied(file, decisions)
    assert result.records()[0].data == {"id": "a", "keyword": ["a", "b"], "by": {"@type": "Org", "name": "B"}}
    assert [why.partition("such as ")[2] for _, why in plan.refusals] == ['{"fn": "", "tel": ""}']
    assert applied(result, decisions)[1].already_made == 2


def test_a_patch_makes_parents_once_and_never_repeats_an_item():
    file = file_of(record := {"id": "a", "extras": [THEME], "to": None})
    decisions = decided(file, ("extras[1]", FREQUENCY), ("by.name", "B"), ("by.role", "C"), ("to.name", "D"))
    (entry,) = json_patches(plan_file(file, decisions))
    patched = jsonpatch.apply_patch(record, entry["patch"])
    assert patched == json.loads(applied(file, decisions)[0].content) and patched["by"] == {
        "name": "B",
        "role": "C",
    }
    with pytest.raises(jsonpatch.JsonPatchTestFailed):
        jsonpatch.apply_patch(patched, entry["patch"])


def test_an_addition_in_place_is_taken_back_when_it_is_no_longer_accepted(clean_environment):
    Path("a.ttl").write_text(DCAT)
    for decisions in (decided(file_of(DCAT, "a.ttl"), ("license", "urn:l")), []):
        list(WriteBack(decisions, ["a.ttl"], "b", in_place=True).write())
        assert ("dct:license <urn:l>" in Path("a.ttl").read_text()) == bool(decisions)
    assert Path("a.ttl").read_text() == DCAT


def with_gap(current, suggestion):
    finding = Finding("gap", "It is empty.", current=current, suggestion=suggestion, rule="gap")
    return done("b-1", "A", [finding], key="id:A")


@pytest.mark.parametrize(
    ("current", "suggestion", "typed", "value"),
    [
        (None, "Open", None, "Open"),
        ("", "Open", "2020", "2020"),
        (None, "Open", "2020", "2020"),
        (None, None, "2020", 2020),
        (None, None, "1.10", "1.10"),
        (None, None, '["a", "b"]', ["a", "b"]),
        ([], None, "a, b", ["a", "b"]),
        ("", ["x"], "a, b; c", ["a, b", "c"]),
        ([], [{"name": "x"}], "a, b", [{"name": "a"}, {"name": "b"}]),
        (None, THEME, "Trains", THEME | {"value": "Trains"}),
        (None, {"@lang": "en", "#text": "x"}, "Words", {"@lang": "en", "#text": "Words"}),
        ({"@nilReason": "missing"}, None, "Words", "Words"),
    ],
)
def test_typed_text_takes_the_shape_of_the_suggestion(current, suggestion, typed, value):
    job = with_gap(current, suggestion)
    ((subject, _),) = subjects(job.key, job.findings[0])
    ledger = Ledger([Entry(decision="accept", value=typed, who="me", **subject._asdict())])
    assert [each.new_value for each in accepted(ledger, [job])] == [value]


@pytest.mark.parametrize(
    ("current", "suggested", "value"), [("", "", ["a"]), ("", "x", "y"), (None, None, "1")]
)
def test_a_value_in_a_file_of_format_1_reaches_the_ledger(tmp_path, current, suggested, value):
    job = with_gap(current, suggested or None)
    one = {"record": job.label, "key": job.key, "path": "gap", "current": current, "suggested": suggested}
    one |= {"decision": "accept", "value": value, "rule": "gap"}
    path = tmp_path / "decisions.json"
    path.write_text(json.dumps({"format": "reviewfleet-decisions", "version": 1, "decisions": [one]}))
    merge(ledger := Ledger(), [path])
    assert [each.new_value for each in accepted(ledger, [job])] == [value]
