"""After each Apply the files hold what is accepted now, and nothing of the user's is lost."""

import json
import random
import stat
from pathlib import Path

import pytest

from reviewfleet import InputError
from reviewfleet.curation.copies import Copies
from reviewfleet.curation.write_back import WriteBack
from reviewfleet.findings.decision import Decision
from reviewfleet.records.own_files import COPIES_LIST

pytestmark = pytest.mark.usefixtures("clean_environment")
FILES = ["data/a/in.jsonl", "data/b/in.jsonl"]
SLIPS = {"Teh": "The", "anual": "annual", "chnage": "change"}
TEXT = "Teh rate of anual and other chnage"
COPY = Path("corrected/a/in.jsonl")


def text_with(words):
    return " ".join(SLIPS[each] if each in words else each for each in TEXT.split())


def content(file, words=()):
    return json.dumps({"id": file, "note": text_with(words)}) + "\n"


@pytest.fixture(autouse=True)
def originals(clean_environment):
    for file in FILES:
        Path(file).parent.mkdir(parents=True)
        Path(file).write_text(content(file))


def planned(*accepted, in_place=False, batch_id="b", files=FILES):
    """`accepted` has the accepted words of each file."""
    decided = [
        Decision.model_validate(
            {"job_id": file, "record": file, "source": {"file": file, "line": 1}, "path": "note"}
            | {"current": TEXT, "suggested": text_with(words), "decision": "accept"}
        )
        for file, words in zip(files, accepted, strict=False)
        if words
    ]
    return WriteBack(decided, files, batch_id, in_place=in_place)


def apply(*accepted, **options):
    return " ".join(each.text for each in planned(*accepted, **options).write())


def copies():
    files = (each for each in Path("corrected").rglob("*") if each.is_file() and each.name != COPIES_LIST)
    return {str(each.relative_to("corrected")): each.read_text() for each in files}


@pytest.mark.parametrize("in_place", [False, True])
def test_whatever_came_before_the_files_hold_what_is_accepted_now(in_place):
    chance, edited = random.Random(18), []
    for step in range(25):
        accepted = [chance.sample(list(SLIPS), chance.choice([0, 0, 1, 2, 3])) for _ in FILES]
        if COPY.exists() and chance.random() < 0.3:
            edited.append(f"My own words {step}")
            COPY.write_text(edited[-1])
        work = planned(*accepted, in_place=in_place)
        list(work.write())
        assert not any(each.plan.refusals for each in work.corrections)
        wanted = dict(zip(FILES, accepted, strict=True))
        assert [Path(file).read_text() for file in FILES] == [
            content(file, words if in_place else ()) for file, words in wanted.items()
        ]
        assert {name: text for name, text in copies().items() if ".kept" not in name} == {
            file.removeprefix("data/"): content(file, words)
            for file, words in wanted.items()
            if words and not in_place
        }
        assert sorted(text for name, text in copies().items() if ".kept" in name) == sorted(edited)
    assert in_place or len(edited) > 1


def test_a_file_of_the_users_is_kept():
    COPY.parent.mkdir(parents=True)
    COPY.write_text("Mine")
    assert f"left alone: {COPY}" in apply([]) and copies() == {"a/in.jsonl": "Mine"}
    assert "kept under another name" in next(planned(["Teh"]).foreseen())
    assert f"kept as {COPY}.kept" in apply(["Teh"])
    assert copies() == {"a/in.jsonl": content(FILES[0], ["Teh"]), "a/in.jsonl.kept": "Mine"}


def test_a_link_in_a_copys_place_is_not_written_through():
    Path("elsewhere").write_text("Mine")
    COPY.parent.mkdir(parents=True)
    COPY.symlink_to(Path("elsewhere").absolute())
    apply(["Teh"])
    assert Path("elsewhere").read_text() == "Mine" and COPY.read_text() == content(FILES[0], ["Teh"])


def test_another_reviews_copy_is_not_lost():
    apply(["Teh"], files=FILES[:1])
    assert "left alone: corrected/in.jsonl" in apply([], files=FILES[1:])
    apply(["anual"], files=FILES[1:])
    assert copies() == {"in.jsonl": content(FILES[1], ["anual"]), "in.jsonl.kept": content(FILES[0], ["Teh"])}


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("")])
def test_the_copy_of_a_damaged_original_is_not_lost(damage):
    apply(["Teh"])
    damage(Path(FILES[0]))
    apply(["Teh"])
    assert list(copies().values()) == [content(FILES[0], ["Teh"])]


def test_correcting_in_place_leaves_no_copy_with_a_rejected_fix():
    apply(["Teh"], ["Teh"])
    apply(["anual"], ["Teh"], in_place=True)
    assert copies() == {"b/in.jsonl": content(FILES[1], ["Teh"])}


def test_a_run_that_is_cut_short_leaves_no_copy_that_passes_for_the_users():
    apply(["Teh"], ["Teh"])
    writing = planned(["anual"], ["anual"]).write()
    next(writing)
    writing.close()
    apply([], [])
    assert not list(Path("corrected").iterdir())


def test_a_file_that_is_saved_meanwhile_is_refused_and_the_others_are_written():
    work = planned(["Teh"], ["Teh"], in_place=True)
    Path(FILES[0]).write_text(theirs := content(FILES[0]) + content("new"))
    assert "another program saved it" in next(each.text for each in list(work.write()) if each.is_warning)
    assert work.has_failed and [len(each.plan.refusals) for each in work.corrections] == [1, 0]
    assert [Path(file).read_text() for file in FILES] == [theirs, content(FILES[1], ["Teh"])]


def test_an_original_that_was_edited_after_an_apply_takes_more_fixes_and_loses_nothing():
    apply(["Teh"], in_place=True)
    Path(FILES[0]).write_text(Path(FILES[0]).read_text() + content("new"))
    apply(["Teh", "anual"], in_place=True)
    assert Path(FILES[0]).read_text() == content(FILES[0], ["Teh", "anual"]) + content("new")


def test_another_batch_takes_nothing_back():
    apply(["Teh"], in_place=True)
    apply([], in_place=True, batch_id="later")
    assert Path(FILES[0]).read_text() == content(FILES[0], ["Teh"])


@pytest.mark.parametrize(
    "text", ["{", '{"version": 2}', '{"copies": {"../data/a/in.jsonl": {"original": "x", "sha256": []}}}']
)
def test_a_list_that_cannot_be_trusted_is_named(text):
    Path("corrected").mkdir()
    Path("corrected", COPIES_LIST).write_text(text)
    with pytest.raises(InputError, match=f"{COPIES_LIST} is damaged"):
        Copies(Path("corrected"))


def test_the_commands_keep_a_private_catalogue_private(local):
    def decide(verdict):
        entry = {"decision": verdict, "wrong": "goverment", "right": "government", "who": "curator"}
        (local.folder / local.write("mine.decisions", entry)).chmod(0o600)
        assert local.run("decide", "mine.decisions").code == 0

    Path(FILES[0]).write_text('{"id": "A", "note": "Local goverment"}\n')
    Path(FILES[0]).chmod(0o600)
    local.run("review", "data", "--output", "report.html")
    decide("accept")
    for command in (["apply"], ["apply", "--patch", "patch.json"], ["apply", "--in-place"]):
        assert local.run(*command).code == 0
    written = [COPY, Path("corrected", COPIES_LIST), Path("patch.json"), Path("reviewfleet.decisions")]
    written += [Path("report.html"), *(local.home / "originals").iterdir()]
    assert [stat.S_IMODE(each.stat().st_mode) for each in written] == [0o600] * 6

    decide("reject")
    with Path(FILES[0]).open("a"):
        ran = local.run("apply", "--in-place")
    assert ran.code == 3 and "has it open" in ran.err and not copies()
    assert "1 put back as reviewed" in local.run("apply", "--in-place").err
    assert "goverment" in Path(FILES[0]).read_text()
