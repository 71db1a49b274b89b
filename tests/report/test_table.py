import io

from rich.console import Console

from results import done
from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import TYPO
from reviewfleet.report.table import by_cause
from team import finding


def found(current, suggested=None, path="note", issue="A slip.", **more):
    return Finding(
        path, issue, current=current, suggestion=suggested, **{"rule": "spelling", "category": TYPO} | more
    )


def drawn(*results):
    jobs = [done(f"b-{n}", f"R{n}", result) for n, result in enumerate(results, 1)]
    Console(file=(out := io.StringIO()), width=200).print(*by_cause(jobs, "batch"))
    return out.getvalue()


def test_a_result_stored_without_the_newer_keys_shows_its_change():
    text = drawn([Finding.from_json(finding(issue_category=None, issue_severity=4))])
    assert "- kilograms" in text and "+ millimetres" in text


def test_a_row_says_what_is_known_and_what_is_in_doubt():
    evidence = (Evidence("9 records say [b]kg\x1b.", "title", ("R7",)),)
    text = drawn([found("gk", "kg", rule="rare-value", sure=False, guess=True, evidence=evidence)])
    assert "rare-value" in text and "Possible error; the fix is a guess." in text
    assert "Evidence: 9 records say [b]kg\\u001b. (see title, R7)" in text


def test_with_no_fix_there_is_only_the_start_of_the_value():
    text = drawn([found("start " + "word " * 1000 + "finish"), found(None, path="title", issue="Empty.")])
    assert "No fix is known." in text and "= start word" in text and "= (no value)" in text
    assert "+ " not in text and "finish" not in text


def test_one_cause_in_many_records_is_one_row():
    shared = [[found(f"{'x' * n} teh rate", f"{'x' * n} the rate")] for n in range(1, 6)]
    shared[1].append(found("teh", "the", "title"))
    text = drawn(*shared, [found("teh", "ten")], [found("teh", "the", rule="other")])
    assert text.count("A slip.") == 3
    assert "6 times in 5 records" in text and "and 2 more" in text and "note, title" in text
    assert [f"R{n}" in text for n in range(1, 8)] == [True, True, True, False, False, True, True]


def test_the_change_is_drawn_from_the_edits(monkeypatch):
    monkeypatch.delattr("reviewfleet.report.table.edits")
    long = "word " * 120_000
    edit = Edit(len(long), len(long) + 3, "teh", "the")
    text = drawn([found(f"{long}teh\nend", (edit,))])
    assert "word teh⏎end" in text and "word the⏎end" in text and len(text) < 2000


def test_values_other_than_text_and_many_edits_are_shown():
    text = drawn([found([1, 2], [1, 3]), found("a, " * 25, "b, " * 25)])
    assert "+ [1, 3]" in text and "… and 5 more" in text


def test_many_causes_start_with_the_ten_that_matter_most_and_a_terminal_gets_no_more(monkeypatch):
    gap = {"issue": "No licence.", "cause": "No licence.", "severity": 3}
    results = [
        [found(f"w{n}", "x", issue=f"Slip {n}."), found(None, path="licence", **gap)] for n in range(12)
    ]
    assert drawn(*results).count("Slip 11.") == 1

    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    lines = drawn(*results).splitlines()
    assert lines[2].split()[:5] == ["12", "3", "moderate", "No", "licence."]
    assert "Slip 8." in lines[11] and lines[12].startswith("… and 3 more findings with 3 other causes")
    assert "reviewfleet report batch --cause ID" in lines[-1] and "Slip 11." not in "".join(lines)
