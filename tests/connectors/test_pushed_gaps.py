"""A push fills a gap once, yields to whoever filled it first, and can be undone."""

import copy

import pytest

from connectors.test_push import reviewed
from portals import Ckan, Dataverse, Editor, Nada
from reviewfleet.records.paths import leaves

STUDY, FIELDS = "metadata.study_desc", "latestVersion.metadataBlocks.citation.fields"
THEME = {"key": "theme", "value": "Buses"}
KEYWORDS = {
    "typeName": "keyword",
    "value": [{"keywordValue": {"typeName": "keywordValue", "value": "Buses"}}],
}
STUDY_GAPS = [
    {f"{STUDY}.rights.licence": "Buses", f"{STUDY}.rights.holder": "An office"},
    {f"{STUDY}.keywords": [{"keyword": "Buses"}, {"keyword": "Towns"}]},
    {f"{STUDY}.authors[2].name": "Buses", f"{STUDY}.authors[2].role": "Owner"},
    {f"{STUDY}.topics[0]": "Buses", f"{STUDY}.topics[1]": "Towns"},
]
GAPS = [
    (Ckan, {"license_id": "Buses", "resources[1].description": "Rows"}),
    (Ckan, {"extras[2]": THEME, "extras[3]": {"key": "a", "value": "b"}}),
    (Ckan, {"tags": [{"name": "Towns"}, {"name": "Buses"}]}),
    *((kind, gaps) for kind in (Nada, Editor) for gaps in STUDY_GAPS),
    (Dataverse, {f"{FIELDS}[2]": KEYWORDS}),
    (
        Dataverse,
        {
            f"{FIELDS}[1].value[2]": {
                "dsDescriptionValue": {"typeName": "dsDescriptionValue", "value": "Buses"}
            }
        },
    ),
    (Dataverse, {f"{FIELDS}[1].value[0].dsDescriptionDate.value": "Buses"}),
]


def with_gaps(serve, kind, gaps):
    record = kind.record(1) | ({"tags": []} if kind is Ckan else {})
    return reviewed(serve, kind, record, **{path: (None, value) for path, value in gaps.items()})


@pytest.mark.parametrize(("kind", "gaps"), GAPS)
def test_a_gap_is_filled_once_and_emptied_again(serve, kind, gaps):
    case = with_gaps(serve, kind, gaps)
    outcome, receipt = case.push(), case.receipt.path
    assert outcome.made and not (outcome.refusals or outcome.altered or case.unsent)
    assert all(value in dict(leaves(case.record)).values() for _, value in leaves(gaps))
    assert case.push().already_made == len(outcome.made) and len(case.portal.writes) == 1
    undone = case.push(undo=receipt)
    assert len(undone.made) == len(outcome.made) and not (undone.altered or any(case.differences()))
    assert case.push(undo=receipt).already_made == len(outcome.made)


@pytest.mark.parametrize(("kind", "gaps"), GAPS)
def test_what_someone_else_wrote_there_is_neither_replaced_nor_undone(serve, kind, gaps):
    case = with_gaps(serve, kind, gaps)
    case.push()
    receipt = case.receipt.path
    case.replace("Buses", "Trains")
    for undo in (None, receipt):
        assert any("has changed" in each.why for each in case.push(undo=undo).refusals)
        assert "Trains" in case.differences() and "Buses" not in case.differences()


def test_two_gaps_at_one_place_and_a_colleagues_item_all_stay(serve):
    case = with_gaps(serve, Ckan, {"extras[2]": THEME})
    case.decisions.append(case.decisions[0].model_copy(update={"suggested": {"key": "a", "value": "b"}}))
    case.record["extras"].append({"key": "theirs", "value": "c"})
    case.portal.touch(case.record)
    before = copy.deepcopy(case.record["extras"])
    assert len(case.push().made) == 2 and len(case.record["extras"]) == 5
    case.push(undo=case.receipt.path)
    assert case.record["extras"] == before
