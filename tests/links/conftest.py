import pytest

from web import DNS, LINKS, ScriptedWeb


@pytest.fixture
def web(monkeypatch):
    for name in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name.upper()}_PROXY", raising=False)
    with ScriptedWeb() as scripted:
        yield scripted


class Catalogue:
    """Runs a command with --links on records, under scripted DNS."""

    def __init__(self, rig):
        self.rig = rig
        rig.write("dns.py", DNS)
        self.names({})
        self.configure()

    def names(self, known):
        self.rig.write("dns.json", known)

    def configure(self, others=None, **links):
        self.rig.configure(plugins=["dns"], links=LINKS | links, **others or {})

    def write(self, records):
        records = [{"url": each} if isinstance(each, str) else each for each in records]
        return self.rig.write(
            "in.jsonl", [each | {"id": f"R{number}"} for number, each in enumerate(records)]
        )

    def run(self, records, *options, command="check", **more):
        team = ("--manifest", "checks.yml") if command == "review" and "--manifest" not in options else ()
        given = (self.write(records), "--links", "--possible", "--format", "jsonl", *team, *options)
        ran = self.rig.run(command, *given, **more)
        ran.found = [[each for each in line["findings"] or () if _is_of_links(each)] for line in ran.lines]
        ran.said = " ".join(ran.err.split())
        return ran


def _is_of_links(finding):
    return finding["rule"] in ("dead_link", "moved_link") or finding["rule"].startswith("wrong_")


@pytest.fixture
def here(web, local):
    return Catalogue(local)


@pytest.fixture
def there(web, fleet):
    """On a fleet, whose workers the test starts."""
    return Catalogue(fleet)
