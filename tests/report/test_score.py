"""Scores that were worked out by hand, the files for publishers, and the trend."""

import copy
import json
import random
import re
from datetime import UTC, datetime

import pytest
from openpyxl import load_workbook
from typer.testing import CliRunner

from reviewfleet.catalogue.concepts import index_concepts
from reviewfleet.cli import build_app
from reviewfleet.curation.history import History, Scoring
from reviewfleet.curation.ledger import Ledger
from reviewfleet.errors import InputError
from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.subjects import subjects
from reviewfleet.records.record import Record
from reviewfleet.report.score import workbook
from reviewfleet.report.score.files import file_names
from reviewfleet.report.score.groups import Group
from reviewfleet.report.score.method import Status, rating_of
from reviewfleet.report.score.scored import score_record
from web import LINKS, MISSING, TABLE, Page, ScriptedWeb

BY = "https://creativecommons.org/licenses/by/4.0/"
FILE = "https://data.example.org/tides.csv"
COMPLETE = {
    "@type": "dcat:Dataset",
    "accessLevel": "public",
    "title": "Tides",
    "description": "The height of the sea at the harbour.",
    "keyword": ["sea"],
    "theme": ["Environment"],
    "spatial": "Valmeria",
    "temporal": "2020-01-01/2020-12-31",
    "license": BY,
    "rights": "Harbour Office",
    "contactPoint": {"fn": "Data desk"},
    "publisher": {"name": "Harbour Office"},
    "issued": "2021-01-01",
    "modified": "2021-02-01",
    "distribution": [{"downloadURL": FILE, "format": "CSV", "mediaType": "text/csv", "byteSize": 120}],
}


def jkan(title="Tides", publisher="Harbour Office", url=FILE, form="CSV", **more):
    """150 points: download 20, format 60, DCAT-AP 30, licence 30, publisher 10."""
    resources = [{"url": url, "format": form}]
    described = {"title": title, "notes": f"What was measured of {title}.", "organization": publisher}
    return {"schema": "default", **described, "license": BY, "resources": resources} | more


def group_of(*records, findings=()):
    records = [Record(each, f"R{number}") for number, each in enumerate(records)]
    concepts = index_concepts(records, {})
    return Group("all", [score_record(each, concepts, None, findings) for each in records])


def costs(group):
    return {each.cause.title: each.points for each in group.costs}


@pytest.fixture
def score(clean_environment, tmp_path):
    app = build_app(["score", "overview"])
    (tmp_path / "few.yml").write_text("checks: [completeness, vocabulary]\nagents_manifest: []\n")

    def run(records, *options, code=0):
        lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
        (tmp_path / "in.jsonl").write_text("\n".join(lines) + "\n")
        given = ["score", str(tmp_path / "in.jsonl"), "--manifest", "few.yml", "--format", "json", *options]
        ran = CliRunner().invoke(app, given, catch_exceptions=False)
        assert ran.exit_code == code, ran.output
        return json.loads(ran.stdout) if "table" not in options else ran.stdout

    return run


def test_a_complete_record_earns_all_that_is_measured():
    group = group_of(COMPLETE)
    assert (group.score, group.out_of, group.verdict, group.costs) == (325, 325, "At least Good", [])


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        ({"license": "No licence"}, {"The record has no licence.": 30}),
        ({"license": "Ask the office"}, {"The licence is not a standard name or address.": 10}),
        (
            {"keyword": [], "spatial": "n/a"},
            {"The record has no keywords.": 30, "The record has no place.": 20},
        ),
        ({"description": "{{notes}}"}, {"The record has no description.": 30}),
        ({"accessLevel": "staff"}, {"The access rights are not a standard term.": 5}),
        ({"distribution": []}, {"The record has no distribution.": 20 + 80 + 5}),
        (
            {"distribution": [{"accessURL": FILE, "format": "PDF", "byteSize": 9}]},
            {
                "A distribution has no download link.": 20,
                "A distribution has no media type.": 20,
                "The best distribution is not machine-readable.": 20,
            },
        ),
        (
            {"distribution": [{"format": "DOC"}, *COMPLETE["distribution"]]},
            {"A distribution has no link.": 30},
        ),
    ],
)
def test_each_lost_point_is_charged_to_its_cause(change, lost):
    group = group_of(COMPLETE | change)
    assert (costs(group), group.score) == (lost, 325 - sum(lost.values()))


def test_two_distributions_do_not_pool_their_points():
    resources = [{"url": FILE, "format": "PDF"}, {"url": FILE, "format": "XLSX"}]
    assert group_of(jkan(resources=resources)).score == 130


@pytest.mark.parametrize(
    ("url", "form", "points"),
    [
        (FILE, "CSV", 20),
        (FILE, "Other", 20),
        (FILE, "HTML", 0),
        (FILE, "WFS", 0),
        ("https://a.example/x", "Other", 0),
    ],
)
def test_a_lone_link_is_a_download_if_it_is_to_a_file(url, form, points):
    assert group_of(jkan(url=url, form=form)).to_json()["dimensions"]["accessibility"] == points


def test_what_is_not_known_is_neither_earned_nor_charged():
    fields = group_of(jkan()).to_json()
    # Keywords 30, place 20, period 20, media type 20, access rights 15, and all 20 of contextuality.
    assert [fields[key] for key in ("score", "out_of", "not_known", "lost")] == [150, 325, 125, 50]
    assert [each["cause"] for each in fields["causes"]] == [
        "The record has no theme.",
        "The record has no contact.",
    ]
    assert group_of({"colour": "red"}).verdict == "Not rated"


def test_rdf_is_held_to_the_profile_unless_its_context_is_out_of_reach():
    context = {"dcat": "http://www.w3.org/ns/dcat#", "dct": "http://purl.org/dc/terms/"}
    good = {"@context": context, "@type": "dcat:Dataset", "dct:title": "Tides", "dct:description": "Heights."}
    bad = good | {"dct:issued": ["2020-01-01", "2021-01-01"], "dct:modified": ["2022-01-01", "2023-01-01"]}
    bare = {key.removeprefix("dct:"): value for key, value in bad.items()}
    groups = [group_of(each) for each in (good, bad, bare | {"@context": "https://example.org/context"})]
    assert [each.score for each in groups] == [30, 10, 40]
    (breach,) = (each for each in groups[1].costs if "DCAT-AP" in each.cause.title)
    assert (breach.points, sorted(breach.cause.fields)) == (30, ["dct:issued", "dct:modified"])


def test_ratings_start_where_the_portal_says():
    assert [rating_of(each)[0] for each in (120.9, 121, 220, 221, 350, 351)] == list("BSSGGE")


def test_the_points_always_add_up_and_the_record_is_left_alone():
    chance = random.Random(1)
    odd = [None, "", [], {}, 3, "n/a", ["x"], [{"format": []}], "http://[", {"name": "A"}]
    records = [
        base | {key: chance.choice(odd) for key in chance.sample(sorted(base), 3) if key != "@type"}
        for base in (COMPLETE, jkan()) * 60
    ]
    before, whole = copy.deepcopy(records), group_of(*records)
    assert whole.points(*Status) == pytest.approx(405)
    assert sum(costs(whole).values()) == pytest.approx(whole.points(Status.LOST))
    assert sum(len(each.records) for each in whole.publishers) == 120 and records == before


@pytest.mark.parametrize(("doubt", "after"), [({}, 150), ({"guess": True}, 140), ({"sure": False}, 140)])
def test_only_sure_exact_fixes_are_on_offer(doubt, after):
    fix = Finding("license", "It is misspelt.", current="CC BI", suggestion=BY, rule="own", **doubt)
    group = group_of(record := jkan(license="CC BI"), findings=[fix])
    assert (group.score, group.after_fixes, record["license"]) == (140, after, "CC BI")


def test_a_rejected_fix_is_not_on_offer(score, monkeypatch):
    records = [jkan(license="cc by-4.0")]
    found = score(records, "--by", "record")
    assert (found["score"], found["after_fixes"]) == (140, 150)
    assert [each["fixes"] for each in found["causes"] if "licence" in each["cause"]] == [1]
    rights = ("CC BY 4.0", "cc-by-4.0", "CC-BY-4.0")
    fixes = (
        Finding("license", "", current="cc by-4.0", suggestion=(Edit(0, 9, "cc by-4.0", each),))
        for each in rights
    )
    marks = frozenset(
        subject.mark for fix in fixes for subject, _ in subjects(found["groups"][0]["key"], fix)
    )
    monkeypatch.setattr(Ledger, "rejections", lambda _: marks)
    assert score(records)["after_fixes"] == 140


def test_every_record_is_in_one_group(score):
    records = [jkan("A"), jkan("B", "The Harbour Office", license=""), jkan("C"), jkan("D", "")]
    found = score(records, "--by", "publisher", "--fail-under", "140")
    groups = [(each["name"], each["records"], each["score"]) for each in found["groups"]]
    assert (found["score"], groups) == (140, [("Harbour Office", 3, 140), ("(no publisher)", 1, 140)])
    assert [each["score"] for each in score(records, "--by", "record")["groups"]] == [120, 140, 150, 150]
    said = score(records, "--format", "table", "--fail-under", "141", code=1)
    assert all(each in said for each in ("140.0 of 325", "not measured", "unconfirmed", "no licence"))


def test_a_dead_link_loses_its_points_and_one_with_no_verdict_keeps_them(score, tmp_path, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    (tmp_path / "reviewfleet.yml").write_text(json.dumps({"links": LINKS}))
    with ScriptedWeb() as web:
        site = web.site({"/alive": TABLE, "/shut": Page(status=403), "*": MISSING})
        records = [
            jkan(name, name, f"{site}/{name}", license="CC-BY-4.0") for name in ("alive", "shut", "gone")
        ]
        assert score(records)["not_measured"] == 80 and not web.requests
        found = score(records, "--links", "--output", "out.html")
    groups = {each["name"]: (each["score"], each["assumed"]) for each in found["groups"]}
    assert (found["out_of"], groups) == (405, {"alive": (230, 0), "shut": (230, 80), "gone": (150, 0)})
    assert (found["causes"][1]["cause"], found["causes"][1]["points"]) == (
        f"Some links to {site} are dead.",
        26.67,
    )
    page = (tmp_path / "out.html").read_text()
    assert "With links, of 405 points: 203.3" in page and "Without links, of 325 points: 150.0" in page


def test_a_publisher_gets_only_its_own_records_as_text(score, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 4)
    odd = "../&lt;script&gt;alert(1)&lt;/script&gt;"
    records = [
        jkan("=1+1", odd, license="No licence"),
        jkan("", odd, notes="\x07"),
        jkan("Ferries", "Ferry Board"),
    ]
    score(records, "--output", "out.html")
    folder = tmp_path / "out-publishers"
    assert {each.stem for each in folder.iterdir()} == {"ferry-board", "script-alert-1-script"}
    page, book = (
        (folder / "script-alert-1-script.html").read_text(),
        load_workbook(folder / "script-alert-1-script.xlsx"),
    )
    cells = [cell for sheet in book for row in sheet for cell in row]
    for text in (page, " ".join(str(cell.value) for cell in cells)):
        assert "=1+1" in text and not re.search(f"Ferr|{tmp_path.name}", text)
    assert "<script" not in page and "&lt;script&gt;" in page
    assert not any(cell.data_type == "f" for cell in cells)
    assert book.sheetnames == ["Causes", "Where to mend", "Where to mend 2", "Scores"]
    places = [row for name in book.sheetnames[1:3] for row in list(book[name].values)[1:]]
    licence = next(row for row in places if "licence" in row[1])
    assert licence[2:8] == ("=1+1", None, "in.jsonl", 1, "license", "No licence")
    assert sum(row[-1] for row in places) == 2 * (30 + 20) + 30 + 30
    whole = (tmp_path / "out.html").read_text()
    assert "<script" not in whole and 'href="out-publishers/ferry-board.xlsx"' in whole
    assert re.search(r"<span>license</span>.*?(\d+)%</span>", whole)[1] == "66"
    with pytest.raises(InputError):  # Its spreadsheets are never taken for records.
        CliRunner().invoke(build_app(["score"]), ["score", str(folder)], catch_exceptions=False)


def test_file_names_are_safe_and_distinct():
    names = ["A/B", "a b", "Á.B", "CON", "..", "", "北京", "x" * 300, "x" * 301, "a\0b", "\ud800"]
    files = file_names(names)
    assert len({each.casefold() for each in files.values()}) == len(names)
    assert all(re.fullmatch(r"\w[\w-]{0,70}", each) and each != "con" for each in files.values())
    assert file_names(names[::-1]) == files


def test_only_whole_runs_join_the_trend(score, tmp_path):
    score([jkan(license="")])
    score([jkan(license="")])
    assert score([jkan(), "{broken"], "--output", "part.html", code=3)["unreadable"] == 1
    assert "only part of the catalogue" in (tmp_path / "part-publishers/harbour-office.html").read_text()
    score([jkan()], "--output", "out.html")
    assert CliRunner().invoke(build_app(["overview"]), ["overview", "in.jsonl"]).exit_code == 0
    assert [each.score for each in History.of(["in.jsonl"]).scores] == [120, 150]
    for page in ("out.html", "out-publishers/harbour-office.html", "overview.html"):
        assert "+30.0 since" in (tmp_path / page).read_text()
    assert not (tmp_path / "overview-publishers").exists()


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_history_gains_scores_and_a_review_under_way_keeps_them(clean_environment, version):
    file = (blank := History.of(["a"])).file
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"version": version, "paths": blank.paths, "filled": {"title": 1}}))
    reviewing = History.of(["a"])
    History.of(["a"]).add_score(Scoring(when=datetime.now(UTC), records=1, score=150, out_of=325))
    reviewing.add_run("batch", [], ())
    stored = History.of(["a"])
    assert (len(stored.runs), [each.score for each in stored.scores]) == (1, [150])
