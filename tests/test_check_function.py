"""`reviewfleet.check`, as an analyst uses it."""

import copy
import datetime
import json
import shutil
import sys
from decimal import Decimal

import nbformat
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbclient import NotebookClient

from reviewfleet import Finding, InputError, check, rule
from reviewfleet.checks import RULES
from rig import ROOT
from team import RESULT, record

pytestmark = pytest.mark.usefixtures("clean_environment")
TOWN = ROOT / "examples" / "datasets.csv"
WRONG, RIGHT = "Spending by local goverment", "Spending by local government"


def brief(results):
    return sorted((each["record"], each["path"], each["rule"], str(each["suggested"])) for each in results)


@pytest.fixture
def suggest(monkeypatch):
    """Adds a rule that has a sure, exact fix for each of these paths."""

    def add(fixes):
        def planted(record, catalogue):
            for path, value in fixes.items():
                yield Finding(path, "It is wrong.", suggestion=value)

        rule(planted)

    monkeypatch.setattr("reviewfleet.checks.own_rules.REGISTERED", [])
    yield add
    RULES.pop("planted", None)


def test_a_frame_records_and_a_path_give_the_findings_of_the_command(local):
    lines = local.run("check", str(TOWN), "--format", "jsonl").lines
    expected = sorted(
        (line["record"], *each["current_metadata"], each["rule"])
        for line in lines
        for each in line["findings"]
    )
    assert [each[:3] for each in brief(check(TOWN))] == expected and len(expected) > 10
    frame = pd.read_csv(TOWN)
    typed = pd.read_csv(
        TOWN, index_col="id", parse_dates=["issued", "modified"], dtype={"licence": "category"}
    )
    for same in (
        frame,
        typed,
        frame.to_dict("records"),
        map(json.dumps, frame.to_dict("records")),
        [str(TOWN)],
    ):
        assert brief(check(same)) == brief(check(TOWN))


@pytest.mark.parametrize("dtype", ["str", "string", object, "category"])
def test_a_corrected_frame_keeps_its_index_and_types(dtype):
    frame = pd.DataFrame(
        {
            "title": pd.array([WRONG, None, "Rainfall"], dtype=dtype),
            "year": pd.array([2020, None, 2021], dtype="Int64"),
            "size": [1.0, np.nan, 2.5],
            7: pd.to_datetime(["2020-01-01", None, "2021-05-01"], utc=True),
            "tags": [("ferries", "enviroment"), np.array(["buses", "enviroment"], dtype=object), []],
        },
        index=["b", "a", "a"],
    )
    before, results = frame.copy(), check(frame)
    fixed = results.corrected()
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(fixed[["year", "size", 7]], before[["year", "size", 7]])
    assert list(map(str, fixed.dtypes)) == list(map(str, before.dtypes))
    assert fixed["title"].iloc[0] == RIGHT and pd.isna(fixed["title"].iloc[1])
    assert fixed["tags"].iloc[0] == ("ferries", "environment")
    assert fixed["tags"].iloc[1].tolist() == ["buses", "environment"]
    assert sorted(results.to_frame().query("fix == 'exact'")["row"]) == ["a", "b", "b"]
    assert {each["rule"] for each in check(fixed)} == {"gap"}


def test_a_fix_that_a_column_cannot_hold_is_named_and_not_made(suggest):
    suggest({"year": "unknown", "day": "2020-01-02", "title": ["Rain"], "added": "x", "count": 4})
    frame = pd.DataFrame(
        {"title": ["Rain"], "year": [2020], "day": pd.to_datetime(["2020-01-01"]), "count": [3]}
    )
    with pytest.warns(UserWarning, match="4 of the fixes were not made.*no such column"):
        fixed = check(frame).corrected()
    pd.testing.assert_frame_equal(fixed, frame.assign(count=4))


def test_an_analysts_own_columns_fail_no_row_and_a_nameless_row_goes_by_its_index():
    frame = pd.json_normalize([{"about": {"notes": WRONG}}]).assign(
        month=pd.Period("2020-01"), age=pd.Timedelta(days=3), band=pd.cut([1], [0, 5]), ratio=np.inf
    )
    results = check(frame.set_axis([7]))
    assert not results.errors and [each["record"] for each in results] == ["row 7"]
    pd.testing.assert_frame_equal(results.corrected(), frame.set_axis([7]).assign(**{"about.notes": RIGHT}))


def test_a_fix_to_the_index_is_named_and_not_made():
    frame = pd.DataFrame({"title": [WRONG], "year": [2020], "notes": ["Rain"]}).set_index(["title", "year"])
    with pytest.warns(UserWarning, match="it is in the index"):
        pd.testing.assert_frame_equal(check(frame).corrected(), frame)


def test_no_records_are_no_clean_catalogue():
    results = check(pd.DataFrame({"title": []}))
    assert not results.passed and "no records" in repr(results) and results.to_frame().empty


def test_corrected_records_keep_their_own_objects_and_gain_fields(suggest):
    suggest({"contact": {"email": "desk@example.org"}, "tags[0]": "money"})
    own = {"title": WRONG, "day": datetime.date(2020, 1, 1), "cost": Decimal("1.10"), "tags": ("tax",)}
    records = [own, json.dumps({"title": WRONG, "tags": ["tax"]}), {"title": {1}}]
    before, results = copy.deepcopy(records), check(records)
    own["title"] = "Changed since"
    first, second, bad = results.corrected()
    added = {"title": RIGHT, "contact": {"email": "desk@example.org"}}
    assert first == before[0] | added | {"tags": ("money",)}
    assert json.loads(second) == added | {"tags": ["money"]}
    assert bad == before[2] and "records[2]: title is of type set" in results.errors[0] and not results.passed


@settings(max_examples=20)
@given(st.lists(st.sampled_from([WRONG, "Rain in the the spring", "Ferry times", None]), max_size=5))
def test_only_the_cells_with_a_fix_change(titles):
    right = {WRONG: RIGHT, "Rain in the the spring": "Rain in the spring"}
    frame = pd.DataFrame({"notes": pd.array(titles, dtype="string"), "count": range(len(titles))})[::-1]
    expected = frame.assign(notes=frame["notes"].replace(right))
    pd.testing.assert_frame_equal(check(frame).corrected(), expected)


def test_a_row_with_no_link_has_a_gap():
    frame = pd.read_csv(TOWN).assign(licence="CC-BY-4.0")
    frame.loc[0, "download_url"] = None
    assert brief(check(frame, cause="gap")) == [("LIB-01", "download_url", "gap", "None")]


def test_a_data_json_that_names_no_schema_gives_its_datasets(tmp_path):
    datasets = [{"title": title, "distribution": []} for title in ("Rainfall", "Ferry times")]
    (tmp_path / "data.json").write_text(json.dumps({"title": "The town's data", "dataset": datasets}))
    assert check("data.json").corrected() == datasets


def test_guesses_and_possible_findings_are_never_made():
    records = [{"title": "Passengers (millions)", "unit": "thousand passengers"}]
    results = check(records, possible=True)
    assert [each["fix"] for each in results] == ["guess"] and results.corrected() == records


def test_the_options_are_those_of_the_command(tmp_path):
    assert {each["rule"] for each in check(TOWN, cause="gap")} == {"gap"}
    assert len(check(TOWN, words=ROOT / "examples" / "words.txt")) == len(check(TOWN)) - 1
    assert (check(TOWN, fail_on=4).passed, check(TOWN, fail_on=5).passed) == (False, True)
    assert "profile_violation" in {each["rule"] for each in check({"title": "Rain"}, profile="dcat-us")}
    check(TOWN, baseline=tmp_path / "known.jsonl", update_baseline=True)
    assert check(TOWN, baseline=tmp_path / "known.jsonl").passed
    frame = pd.read_csv(TOWN)
    among = check(frame[frame["id"] == "EVT-12"], catalogue=frame)
    assert brief(among) == [each for each in brief(check(frame)) if each[0] == "EVT-12"] and len(among) == 2


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (5, {}, "not a value of type int"),
        (pd.Series({"title": "Rain"}), {}, "for one row give"),
        ("absent.csv", {}, "absent.csv"),
        ([{"title": "Rain"}, "rain.csv"], {}, "paths or records, not both"),
        (type("Table", (), {"columns": []})(), {}, "only pandas' tables"),
        ([], {"fail_on": 9}, "from 1 to 5"),
        ([], {"changed_since": "main"}, "needs paths"),
    ],
)
def test_bad_arguments_name_their_cause(given, options, message):
    with pytest.raises(InputError, match=message):
        check(given, **options)


def test_a_records_text_stays_text_in_the_table():
    page = check({"id": "<img src=x>", "notes": f"{WRONG} <script>alert(1)</script>"})._repr_html_()
    assert "<table>" in page and "&lt;img src=x&gt;" in page and "<img" not in page and "<script" not in page


def test_it_needs_neither_pandas_nor_a_fleet(local):
    program = f"""
import sys
sys.modules["pandas"] = None
import reviewfleet
results = reviewfleet.check({{"title": {WRONG!r}}})
print(results.corrected(), {{"celery", "autogen_core"}} & sys.modules.keys())
try:
    results.to_frame()
except reviewfleet.ConfigError as error:
    sys.exit(str(error))
"""
    ran = local.run("-c", program, command=[sys.executable])
    assert ran.out == f"[{{'title': {RIGHT!r}}}] set()\n"
    assert "pip install pandas" in ran.err


def test_submit_many_takes_a_frame(new_client):
    jobs = new_client().submit_many(pd.DataFrame([record(1), record(2)]))
    assert [(job.record, job.wait_sync(60)) for job in jobs] == [("REC-1", RESULT), ("REC-2", RESULT)]


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(folder / "check-a-catalogue.ipynb", as_version=4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}).execute()
    first, _, changes, kept, own = (
        cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"
    )
    assert "The record has no licence." in first["text/html"] and "measurements" in changes["text/html"]
    assert "maintainr" in kept["text/plain"] and "15 records: The record has fewer" in own["text/plain"]
