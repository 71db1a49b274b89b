import subprocess

import pytest

from reviewfleet import InputError
from reviewfleet.checks import run_checks
from reviewfleet.curation.ledger import NAME, Entry, Ledger
from reviewfleet.findings.subjects import without

FOUND = run_checks(["spelling"], {"note": "The goverment and the enviroment"})


def entry(decision="reject", who="one", wrong="goverment", **more):
    return Entry(decision=decision, wrong=wrong, right="government", who=who, **more)


def left(*entries, label="A"):
    (finding,) = without(label, FOUND, Ledger(entries).rejections())
    return finding.suggested, "goverment" in finding.issue


def test_a_rejected_word_hides_no_other_and_a_place_comes_before_everywhere():
    here, only_other, both = (
        {"record": "A", "key": "A", "path": "note"},
        "The goverment and the environment",
        "The government and the environment",
    )
    assert left(entry(**here)) == left(entry(), label="a new record") == (only_other, False)
    assert left(entry(**here), label="B") == left(entry(), entry("accept", **here)) == (both, True)


def test_colleagues_who_disagree_leave_it_open_but_anyone_may_change_their_mind():
    assert len(Ledger([entry(), entry("accept", who="two")]).disputes()) == 1
    assert not Ledger([entry(), entry("accept", who="two")]).rejections()
    assert Ledger([entry(), entry("accept", when="2020-01-01T00:00:00Z")]).rejections()


def test_two_branches_merge_in_git_and_even_a_conflict_loses_nothing(clean_environment, tmp_path):
    def git(*words):
        subprocess.run(
            ["git", "-c", "user.name=x", "-c", "user.email=x@example.org", *words], capture_output=True
        )

    def commit(who, numbers):
        with Ledger.changing() as ledger:
            ledger.add(entry(who=who, wrong=f"word\u2028{number}") for number in numbers)
        git("add", NAME)
        git("commit", "-m", who)

    git("init", "-b", "main")
    commit("first", range(3))
    git("checkout", "-b", "other")
    commit("other", range(3, 20))
    git("checkout", "main")
    commit("main", range(20, 40))
    git("merge", "other")
    assert "<<<<<<<" in (tmp_path / NAME).read_text() and len(list(Ledger.load())) == 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{oops", "line 1: not valid JSON"),
        ('\n{"decision": "no"}', "line 2: decision"),
        ('{"format": "reviewfleet-decisions", "version": 5}', "upgrade"),
    ],
)
def test_a_bad_file_is_named_and_never_overwritten(clean_environment, tmp_path, text, message):
    (tmp_path / NAME).write_text(text)
    with pytest.raises(InputError, match=message), Ledger.changing():
        pass
    assert (tmp_path / NAME).read_text() == text
