"""NADA and Dataverse can harm what a write does not name. A push and its undo avoid that, or are refused."""

import copy
import random
from contextlib import closing
from functools import reduce

import pytest

from portals import Dataverse, Nada
from reviewfleet.connectors import connect
from reviewfleet.curation.push.receipt import Receipt, undoing
from reviewfleet.curation.push.wanted import RecordFixes, Wanted
from reviewfleet.curation.push.writing import push_record
from reviewfleet.errors import PortalError
from reviewfleet.records.paths import parse_path, value_at

FIELD = "latestVersion.metadataBlocks.citation.fields[2].value"
ONLINE = "description.distributionInfo.transferOptions.onLine"


class Case:
    """A portal with one record. Changes are asked for as a receipt does, so no earlier check can hide a fault."""

    def __init__(self, portal):
        self.portal = portal
        ((self.id, self.record),) = portal.records.items()
        self.before = self.state()

    def state(self):
        record = {key: value for key, value in self.record.items() if key != "changed"}
        if isinstance(self.portal, Dataverse):
            return copy.deepcopy(record["latestVersion"]["metadataBlocks"])
        return copy.deepcopy([record, self.portal.resources, self.portal.tags, self.portal.data_files])

    def at(self, path):
        return value_at(self.record, parse_path(path))

    def push(self, *changes, yes=True):
        fields = [Wanted(path=path, old=old, new=new) for path, old, new in changes]
        return self._push(RecordFixes(id=self.id, record="one", fields=fields), yes)

    def undo(self):
        (fixes,) = undoing(self.receipt.path, self.portal.address)
        return self._push(fixes, True)

    def refuses(self, change, why):
        outcomes = [self.push(change, yes=False), self.push(change)]
        return not self.portal.writes and all(why in each.refusals[0].why for each in outcomes)

    def _push(self, fixes, yes):
        connector = connect(self.portal.address)
        self.receipt = Receipt(connector.address, None) if yes else None
        with closing(connector.session):
            return push_record(connector, fixes, self.receipt)


def study(serve, kind, inside=None, **beside):
    title = {"idno": "S-1", "title": "Populaton", "lines": ["One", "Two"]} | (inside or {})
    metadata = reduce(lambda part, key: {key: part}, reversed(Nada.titles[kind]), title)
    metadata["tags"] = [{"tag": "populaton"}]
    record = {"id": 1, "idno": "S-1", "type": kind, "published": "1", "metadata": metadata} | beside
    return Case(serve(Nada, [record])), ".".join(["metadata", *Nada.titles[kind]])


def dataset(serve, value):
    record = Dataverse.record(1)
    field = {"typeName": "other", "multiple": isinstance(value, list), "value": value}
    record["latestVersion"]["metadataBlocks"]["citation"]["fields"].append(field)
    return Case(serve(Dataverse, [record]))


@pytest.mark.parametrize("kind", Nada.titles)
def test_nothing_but_the_fix_differs_in_a_nada_study(serve, kind):
    case, title = study(serve, kind)
    for key, old, new in [
        ("title", "Populaton", "Population"),
        ("note", None, "New"),
        ("lines", ["One", "Two"], ["Two"]),
    ]:
        wanted = case.state()
        value_at(wanted[0], parse_path(title))[key] = new
        outcome = case.push((f"{title}.{key}", old, new))
        assert len(outcome.made) == 1 and not outcome.altered and case.state() == wanted
        assert len(case.undo().made) == 1 and case.state() == case.before


@pytest.mark.parametrize("kind", Nada.titles)
def test_a_nada_studys_idno_and_tags_are_refused(serve, kind):
    case, title = study(serve, kind)
    assert case.refuses((f"{title}.idno", "S-1", "S-2"), "address")
    assert case.refuses((title, case.at(title), case.at(title) | {"idno": "S-2"}), "change it on the portal")
    assert case.refuses(("metadata.tags[0].tag", "populaton", "population"), "old tag")


def test_nadas_resources_are_refused(serve):
    case, _ = study(serve, "document")
    case.record["metadata"]["resources"] = [{"title": "Reprot"}]
    assert case.refuses(("metadata.resources[0].title", "Reprot", "Report"), "resources")
    online = {"distributionInfo": {"transferOptions": {"onLine": [{"title": "Reprot"}]}}}
    case, _ = study(serve, "geospatial", online)
    assert case.refuses((f"metadata.{ONLINE}[0].title", "Reprot", "Report"), "resources")


def test_a_fix_beside_a_maps_resources_leaves_them_alone(serve):
    case, title = study(serve, "geospatial", {"distributionInfo": {"transferOptions": {"units": "Tils"}}})
    assert case.push((f"{title}.distributionInfo.transferOptions.units", "Tils", "Tiles")).made
    assert case.undo().made and case.state() == case.before


def test_a_nada_study_that_any_update_would_harm_is_left_alone(serve):
    for kind, inside, beside, why in [
        ("table", {"idno": "S-0"}, {}, "rename the study to 'S-0'"),
        ("survey", {}, {"doi": "10.5072/1"}, "take away its DOI"),
        ("geospatial", {}, {}, "delete its data file 'readings'"),
    ]:
        case, title = study(serve, kind, inside, **beside)
        case.portal.data_files[1] = ["readings"]
        assert case.refuses((f"{title}.title", "Populaton", "Population"), why)


def test_a_surveys_doi_follows_its_identifier_but_an_alias_is_refused(serve):
    identifiers = [{"type": "DOI", "identifier": "10.5072/1"}, {"type": "idno", "identifier": "Old"}]
    case, title = study(serve, "survey", {"identifiers": identifiers}, doi="10.5072/1")
    assert case.refuses((f"{title}.identifiers[1].identifier", "Old", "New"), "address")
    assert not case.push((f"{title}.identifiers[0].identifier", "10.5072/1", "10.5072/2")).altered
    assert case.record["doi"] == "10.5072/2" and case.undo().made and case.state() == case.before


@pytest.mark.parametrize("reply", [(None, ""), (400, {"status": "failed", "message": "Solr is down"})])
def test_a_write_that_nada_made_without_saying_so_keeps_the_tags_and_can_be_undone(serve, reply):
    case, title = study(serve, "image")
    case.portal.hook = lambda request: (
        (case.portal.answer(request), reply)[1] if "update" in request.path else None
    )
    assert case.push((f"{title}.title", "Populaton", "Population")).made and case.portal.tags == {
        1: ["populaton"]
    }
    assert case.undo().made and case.state() == case.before


def test_tags_that_cannot_be_put_back_are_named(serve):
    case, title = study(serve, "image")
    case.portal.hook = lambda request: (404, "") if "options" in request.path else None
    with pytest.raises(PortalError, match=r"may have lost its search tags.*populaton"):
        case.push((f"{title}.title", "Populaton", "Population"))


def test_a_setting_that_nada_alters_is_found_out(serve):
    case, title = study(serve, "survey")
    case.portal.hook = lambda request: case.record.update(published="0") if request.body else None
    assert case.push((f"{title}.title", "Populaton", "Population")).altered == {"published": "1"}


def test_dataverse_is_not_asked_to_drop_or_double_a_value(serve):
    assert dataset(serve, ["Survey data", "Survy"]).refuses(
        (f"{FIELD}[1]", "Survy", "Survey"), "drop 'Survey'"
    )
    assert dataset(serve, ["Census", "Cens", "Mpas"]).refuses((f"{FIELD}[2]", "Mpas", "Maps"), "drop 'Cens'")
    notes = {"subject": {"typeName": "subject", "value": "Smaple"}}
    assert dataset(serve, notes).refuses((f"{FIELD}.subject.value", "Smaple", "Sample"), "old value")

    case = dataset(serve, ["Survey data", "Survy"])
    title = FIELD.replace("[2]", "[0]")
    outcome = case.push((f"{FIELD}[1]", "Survy", "Survey"), (title, "Study 1", "Study one"))
    assert [each.path for each in outcome.made] == [title] and case.at(FIELD) == ["Survey data", "Survy"]

    case = dataset(serve, ["Survy data", "Survy"])
    assert case.push((f"{FIELD}[0]", "Survy data", "Survey data")).made
    assert "drop 'Survy'" in case.undo().refusals[0].why and case.at(FIELD) == ["Survey data", "Survy"]


def test_a_repeatable_dataverse_field_gets_exactly_its_fix_or_nothing(serve):
    chance, case, made = random.Random(1), dataset(serve, []), 0
    for _ in range(20):
        *values, new = chance.sample(["a", "A", "ab", "b; a", "b", "c", "cd", "d"], 4)
        case.at(FIELD)[:], at = values, chance.randrange(3)
        outcome = case.push((f"{FIELD}[{at}]", values[at], new))
        made += len(outcome.made)
        assert case.at(FIELD) == ([*values[:at], new, *values[at + 1 :]] if outcome.made else values)
    assert 0 < made == len(case.portal.writes) < 20


def test_a_dataverse_that_misreads_its_own_time_takes_a_fix_unless_the_dataset_has_changed(serve):
    case = dataset(serve, "Smaple")
    case.portal.misreads_times = True
    assert case.push((FIELD, "Smaple", "Sample")).made and case.undo().made and case.state() == case.before

    def edit(request):  # Within the same second, so the time stays.
        if request.body:
            case.at(FIELD.removesuffix(".value"))["value"] = "Rewritten"

    case.portal.hook = edit
    assert "has changed" in case.push((FIELD, "Smaple", "Sample")).refusals[0].why
    assert case.at(FIELD) == "Rewritten"
