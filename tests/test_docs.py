import re
from pathlib import Path

import typer

from reviewfleet.cli import build_app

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
