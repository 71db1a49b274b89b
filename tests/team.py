"""Records, and a script that plays the bundled team."""

import json
import re

from reviewfleet.review.assets import DEFAULT_MANIFEST, Assets

AGENTS = {agent.system_message.strip(): agent.name for agent in Assets().load(DEFAULT_MANIFEST).agents}
ORDER = list(AGENTS.values())


def record(number=1, **fields):
    """A record whose unit contradicts its name: an error that only a model finds."""
    return {"idno": f"REC-{number}", "name": "Rainfall in millimetres", "unit": "kilograms", **fields}


def finding(path="unit", current="kilograms", suggested="millimetres", **more):
    return {
        "detected_issue": f"The {path} is wrong.",
        "current_metadata": {path: current},
        "suggested_metadata": {path: suggested},
        **more,
    }


RESULT = [finding(issue_category="Inconsistency / Conflict", issue_severity=4)]


def speaker(request):
    """The agent that a request is for. Tests' own manifests use the agent's name as its system message."""
    return AGENTS.get(request.system.strip(), request.system)


def number_of(request):
    found = re.search(r"REC-(\d+)", request.text)
    return int(found[1]) if found else None


def listed(request):
    """The findings that a filter or an annotator was shown."""
    return [json.loads(line) for line in request.text.splitlines() if line.startswith('{"id":')]


def play(request):
    ids = [shown["id"] for shown in listed(request)]
    match speaker(request):
        case "primary" if "kilograms" in request.text:
            return [finding()]
        case "critic":
            return {"keep": ids, "drop": []}
        case "categorizer":
            return {"findings": [{"id": each, "issue_category": "Inconsistency / Conflict"} for each in ids]}
        case "severity_scorer":
            return {"findings": [{"id": each, "issue_severity": 4} for each in ids]}
    return {"findings": []}


def playing(**overrides):
    """The team's script, with some agents' replies replaced: by a value, a function, or a tuple in turn."""
    queues = {name: list(replies) for name, replies in overrides.items() if isinstance(replies, tuple)}

    def script(request):
        name = speaker(request)
        reply = overrides.get(name, play)
        if name in queues:
            reply = queues[name].pop(0) if queues[name] else play
        return reply(request) if callable(reply) else reply

    return script


def bare(*names, **settings):
    """A manifest with only names and system messages."""
    return {"agents_manifest": [{"name": name, "system_message": name} for name in names], **settings}
