import re
import subprocess
import sys
from pathlib import Path

import typer

from reviewfleet import pipeline
from reviewfleet.agents.manifest import PHASES
from reviewfleet.agents.roles import ROLES
from reviewfleet.checks import RULES
from reviewfleet.checks.rule import Rule
from reviewfleet.cli import build_app
from team import listed

ROOT = Path(__file__).parents[1]
FLAG = re.compile(r"--[a-z][a-z-]*")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_relative_links_and_their_anchors_resolve():
    links = [
        (page, link)
        for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"))
        for link in re.findall(r"\]\((?!https?://)([^)]+)\)", prose(page))
    ]
    assert links
    assert [(page, link) for page, link in links if not resolves(page, link)] == []


def test_the_command_reference_has_every_command_with_exactly_its_flags():
    text = prose(ROOT / "docs" / "reference" / "commands.md")
    sections = re.findall(r"(?ms)^## (\w+)$(.*?)(?=^## |\Z)", text)
    documented = {name: set(FLAG.findall(section)) for name, section in sections}
    offered = {
        name: {
            flag
            for param in command.params
            for flag in param.opts
            if FLAG.fullmatch(flag) and not param.hidden
        }
        for name, command in typer.main.get_command(build_app()).commands.items()
    }
    assert documented == offered


def examples(page):
    return re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


def test_the_celery_examples_get_their_findings(fleet, redis_server):
    fleet.worker()
    (single,), (several,) = (
        [each for each in examples(page) if "Celery(" in each]
        for page in ("README.md", "docs/reference/python.md")
    )
    program = f"""
URL = {redis_server.url!r}
{single}
records = [record, {{"name": "Rainfall"}}]
{several}
assert results == [findings, []]
print(findings[0]["suggested_metadata"]["name"])
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert ran.stdout == "Population growth (annual %)\n", ran.stderr


def test_the_maintainers_rule_stage_and_role_work_together(fleet, new_client, model, monkeypatch):
    rule, _, stage, _, role = examples("docs/maintainers/extending.md")
    exec(rule + stage + role, names := {})
    monkeypatch.setitem(RULES, "unclosed", Rule("unclosed", "consistency", names["find"], "", __name__))
    monkeypatch.setattr(pipeline, "STAGES", [*pipeline.STAGES, names["run"]])
    monkeypatch.setitem(ROLES, "explain", names["Explain"])
    monkeypatch.setitem(PHASES, "explain", "annotate")
    model.script = lambda request: [{"id": each["id"], "why": "It misleads."} for each in listed(request)]
    explainer = {"name": "explainer", "role": "explain", "system_message": "Explain."}
    fleet.write("team.yml", {"checks": ["consistency"], "agents_manifest": [explainer]})
    job = new_client().submit({"title": "Rainfall (mm", "url": "https://old.example.org"}, "team.yml")
    found = [(each["rule"], each["evidence"][0]["text"]) for each in job.wait_sync(60)]
    assert found == [("unclosed", "It misleads."), ("retired_host", "It misleads.")]
