"""A push changes the accepted fields and nothing else, and can be repeated and undone."""

import copy
import json
from contextlib import closing
from pathlib import Path

import pytest

from portals import KEY, Ckan, Dataverse, Editor, Nada
from reviewfleet.connectors import connect
from reviewfleet.curation.merging import Decision
from reviewfleet.curation.push.receipt import Receipt, undoing
from reviewfleet.curation.push.wanted import request_of
from reviewfleet.curation.push.writing import push_record
from reviewfleet.errors import InputError, PortalError
from reviewfleet.records.paths import format_path, leaves
from reviewfleet.records.reading import read_records
from rig import Rig

WRITABLE = [Ckan, Nada, Editor, Dataverse]
TYPO, RIGHT = "The populaton", "The population"


class Reviewed:
    """One record, pulled, with every `populaton` in it accepted for correction."""

    def __init__(self, portal, **more):
        self.portal = portal
        (self.record,) = portal.records.values()
        self.original = copy.deepcopy(self.record)
        Path("in.jsonl").write_text(json.dumps(self.record))
        (entry,) = read_records(["in.jsonl"])
        fixes = {
            format_path(steps): (value, value.replace("populaton", "population"))
            for steps, value in leaves(self.record)
            if "populaton" in str(value)
        }
        common = {"record": entry.label, "source": entry.source.to_json(), "decision": "accept"}
        self.decisions = [
            Decision(path=path, current=old, suggested=new, **common)
            for path, (old, new) in (fixes | more).items()
        ]

    def push(self, yes=True, undo=None):
        connector = connect(self.portal.address)
        self.receipt = Receipt(connector.address, None) if yes else None
        request = request_of(self.decisions, connector, Path())
        self.unsent = {refusal.path: refusal.why for refusal in request.refusals}
        with closing(connector.session):
            (fixes,) = undoing(undo, connector.address) if undo else request.records
            return push_record(connector, fixes, self.receipt)

    def differences(self):
        was, now = (dict(leaves(each)) for each in (self.original, self.record))
        stamps = ("changed", "metadata_modified", "lastUpdateTime")
        return [
            now.get(steps)
            for steps in was | now
            if was.get(steps) != now.get(steps) and steps[-1] not in stamps
        ]

    def replace(self, old, new):
        self.record.update(json.loads(json.dumps(self.record).replace(old, new)))
        self.portal.touch(self.record)


def reviewed(serve, kind, record=None, **more):
    portal = serve(kind, [record or kind.record(1, TYPO)])
    portal.touch(next(iter(portal.records.values())))
    return Reviewed(portal, **more)


def before_the_write(case, action):
    done = []

    def hook(request):
        if request.method != "GET" and not done:
            done.append(True)
            return action(request)

    case.portal.hook = hook


@pytest.mark.parametrize("kind", WRITABLE)
def test_a_push_is_shown_made_once_and_undone(serve, kind):
    case = reviewed(serve, kind)
    assert len(case.push(yes=False).made) == 1 and not case.portal.writes
    outcome, receipt = case.push(), case.receipt.path
    assert len(outcome.made) == 1 and not outcome.altered and case.differences() == [RIGHT]
    assert case.push().already_made == 1 and len(case.portal.writes) == 1 and not case.receipt.path.exists()
    assert len(case.push(undo=receipt).made) == 1 and case.differences() == []
    assert case.push(undo=receipt).already_made == 1
    assert KEY not in receipt.read_text() and receipt.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("kind", WRITABLE)
def test_a_value_that_changed_is_neither_overwritten_nor_undone(serve, kind):
    case = reviewed(serve, kind)
    case.push()
    receipt = case.receipt.path
    case.replace(RIGHT, "Rewritten")
    for outcome in (case.push(), case.push(undo=receipt)):
        assert "has changed" in outcome.refusals[0].why
    assert case.differences() == ["Rewritten"]


@pytest.mark.parametrize("kind", [Ckan, Editor, Dataverse])
def test_an_edit_between_the_read_and_the_write_is_safe(serve, kind):
    case = reviewed(serve, kind)
    before_the_write(case, lambda _: case.replace(TYPO, "Rewritten"))
    assert "has changed" in case.push().refusals[0].why and case.differences() == ["Rewritten"]
    assert undoing(case.receipt.path, case.portal.address) == []

    case = reviewed(serve, kind)
    before_the_write(case, lambda _: case.portal.touch(case.record))
    assert len(case.push().made) == 1 and case.differences() == [RIGHT]


@pytest.mark.parametrize("is_made", [True, False])
def test_a_write_with_no_answer_is_made_once_and_can_be_undone(serve, is_made):
    case = reviewed(serve, Nada)
    before_the_write(case, lambda request: (is_made and case.portal.answer(request), (None, ""))[1])
    assert len(case.push().made) == 1 and len(case.portal.writes) == 2 - is_made
    with case.receipt.path.open("a") as file:
        file.write('{"sent": {"id"')  # A crash in mid-line.
    case.push(undo=case.receipt.path)
    assert case.differences() == []


def test_ckan_items_are_found_where_they_have_moved(serve):
    record = Ckan.record(1)
    record["resources"][1]["name"] = record["extras"][0]["value"] = TYPO
    record["extras"].append({"key": "populaton", "value": TYPO})
    record["tags"].append({"name": "populaton"})
    case = reviewed(serve, Ckan, record)
    case.record["resources"].insert(1, {"id": "new", "name": TYPO})
    case.record["extras"].insert(0, {"key": "a", "value": TYPO})
    case.record["tags"].append({"name": "a"})
    case.portal.touch(case.record)
    case.original = copy.deepcopy(case.record)
    outcome, receipt = case.push(), case.receipt.path
    assert len(outcome.made) == 5 and not (outcome.refusals or outcome.altered or case.unsent)
    assert [each["name"] for each in case.record["resources"]] == ["Table", TYPO, RIGHT]
    assert case.record["extras"][0]["value"] == TYPO
    assert case.push().already_made == 5
    case.push(undo=receipt)
    assert case.differences() == []


def test_ckan_refuses_what_it_cannot_change_or_undo(serve):
    record = Ckan.record(1, TYPO) | {
        "name": "populaton",
        "tags": [{"name": "populaton"}, {"name": "population"}],
    }
    record["organization"]["description"] = TYPO
    case = reviewed(serve, Ckan, record)
    outcome = case.push()
    assert case.unsent.keys() == {"name", "organization.description"}
    assert "has 'population' already" in outcome.refusals[0].why and case.differences() == [RIGHT]


@pytest.mark.parametrize("kind", [Nada, Editor])
def test_a_fix_follows_its_list_item_and_never_goes_to_the_one_in_its_place(serve, kind):
    email = {"metadata.study_desc.authors[0].email": (None, "office@example.org")}
    case = reviewed(serve, kind, kind.record(1), **email)
    case.push()
    assert case.differences() == ["office@example.org"]
    case.push(undo=case.receipt.path)
    assert not any(case.differences())

    role = {"metadata.study_desc.authors[0].role": ("Owner", "Funder")}
    case = reviewed(serve, kind, kind.record(1, "Owner"), **role)
    case.record["metadata"]["study_desc"]["authors"].reverse()
    case.push()
    assert [each["role"] for each in case.record["metadata"]["study_desc"]["authors"]] == ["Owner", "Funder"]

    case = reviewed(serve, kind, kind.record(1, "Owner"), **role)
    case.replace("An office", "A library")
    assert case.push().refusals and not case.portal.writes


def test_a_write_that_cannot_be_read_back_is_not_called_refused(serve):
    case = reviewed(serve, Nada)
    case.portal.hook = lambda request: (403, "") if request.method == "GET" and case.portal.writes else None
    with pytest.raises(PortalError, match="were sent, but can't be confirmed"):
        case.push()


def test_another_editors_project_of_the_same_number_is_left_alone(serve):
    case = reviewed(serve, Editor)
    case.record["idno"] = "Another"
    assert "another record" in case.push().refusals[0].why


def test_a_server_that_drops_the_fix_or_other_values_is_found_out(serve):
    case = reviewed(serve, Ckan)
    before_the_write(case, lambda _: (200, {"success": True}))
    outcome = case.push()
    assert "did not keep it" in outcome.refusals[0].why and not outcome.altered

    def drop(request):
        reply = case.portal.answer(request)
        case.record["resources"].pop()
        return reply

    before_the_write(case, drop)
    assert case.push().altered == {"resources.r1b.name": "Table"}
    assert "r1b" in case.receipt.path.read_text()


def test_a_write_follows_no_redirect_to_another_server(serve):
    case, other = reviewed(serve, Ckan), serve(Ckan)
    before_the_write(case, lambda request: (307, "", {"Location": other.url + request.path}))
    with pytest.raises(PortalError, match="name that address"):
        case.push()
    assert not other.requests


def test_a_receipt_undoes_only_its_own_server(serve):
    case = reviewed(serve, Ckan)
    case.push()
    with pytest.raises(InputError, match="not to ckan"):
        undoing(case.receipt.path, "ckan+https://example.org")
    with pytest.raises(InputError, match="not a receipt"):
        undoing(Path("in.jsonl"), case.portal.address)


def test_from_a_portals_address_to_fixes_on_it(serve, tmp_path, popen):
    portal = serve(Ckan, [Ckan.record(n, f"{TYPO} of town {n}" if n < 3 else "Fine") for n in range(6)])
    rig = Rig(tmp_path, popen)
    with closing(rig):
        assert "6 records" in rig.run("pull", portal.address, "--output", "all.jsonl").err
        assert rig.run("review", "all.jsonl").code == 0
        decision = {"decision": "accept", "wrong": "populaton", "right": "population", "who": "curator"}
        rig.write("reviewfleet.decisions", json.dumps(decision))
        portal.records["id-002"]["notes"] = "Rewritten"
        shown = rig.run("push", "--to", portal.address)
        assert (
            f"+ {RIGHT} of town 1" in shown.out and "Would change 2 fields" in shown.err and not portal.writes
        )
        assert (
            "CKAN_API_KEY" in rig.run("push", "--to", portal.address, "--yes", env={"CKAN_API_KEY": ""}).err
        )
        pushed = rig.run("push", "--to", portal.address, "--yes", "--receipt", "one.receipt")
        assert pushed.code == 3, pushed
        assert pushed.err.splitlines()[-1].startswith("Refused: id-002, notes: the value has changed")
        assert portal.records["id-001"]["notes"] == f"{RIGHT} of town 1"
        assert rig.run("push", "--undo", "one.receipt", "--to", portal.address, "--yes").code == 0
        assert portal.records["id-001"]["notes"] == f"{TYPO} of town 1"
