"""Records, and a script that plays the bundled team."""

import json
import re
from collections import deque

from reviewfleet.agents.assets import CATALOGUE_MANIFEST, DEFAULT_MANIFEST, Assets
from reviewfleet.agents.presets.selector import SYSTEM_MESSAGE
from scripted import Failure, Reply

AGENTS = {agent.system_message.strip(): agent.name for agent in Assets().load(DEFAULT_MANIFEST).agents}
ORDER = list(AGENTS.values())
AGENTS |= {agent.system_message.strip(): agent.name for agent in Assets().load(CATALOGUE_MANIFEST).agents}
SINGLY = ("--manifest", DEFAULT_MANIFEST)  # For tests that count the jobs and calls of single records.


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


def reported(rule="primary", **more):
    """`finding()` as a curator gets it."""
    edits = [{"start": 0, "end": 9, "wrong": "kilograms", "right": "millimetres"}]
    grades = {"issue_category": "Inconsistency / Conflict", "issue_severity": 4}
    return finding(**grades, rule=rule, confidence="sure", fix="exact", edits=edits, evidence=[]) | more


class AnyName(str):
    __hash__ = str.__hash__

    def __eq__(self, other):
        return bool(other) and isinstance(other, str)


RESULT = [reported(rule=AnyName("any agent"))]


def speaker(request):
    """The agent that a request is for. Tests' own manifests use the agent's name as its system message."""
    return AGENTS.get(request.system.strip(), request.system)


def number_of(request):
    found = re.search(r"REC-(\d+)", request.text)
    return int(found[1]) if found else None


def listed(request):
    """The findings that a filter or an annotator was shown."""
    return [json.loads(line) for line in request.text.splitlines() if line.startswith('{"id":')]


def packed(request):
    """The records of a pack as a detector is shown them, by name."""
    lines = re.findall(r"(?m)^(r\d+) (\{.*)$", request.text.partition("\nRecords:\n")[2])
    return {name: json.loads(text) for name, text in lines}


def play(request):
    ids = [shown["id"] for shown in listed(request)]
    match speaker(request):
        case "primary" if records := packed(request):
            return [
                finding(f"{name}.unit") | {"detected_issue": "The unit is wrong."}
                for name, each in records.items()
                if each.get("unit") == "kilograms"
            ]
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


def chooser(request):
    """Whether a request comes from the selector, from the orchestrator's ledger, or from its planning."""
    if request.system == SYSTEM_MESSAGE:
        return "selector"
    return None if request.system else "ledger" if request.schema else "plan"


def ledger(name, instructions="", satisfied=False, progress=True):
    answers = {
        "is_request_satisfied": satisfied,
        "is_in_loop": False,
        "is_progress_being_made": progress,
        "next_speaker": name,
        "instruction_or_question": instructions,
    }
    return {key: {"reason": "", "answer": answer} for key, answer in answers.items()}


def routing(route, script=play):
    """Every way of choosing speakers follows `route`: names, or pairs of a name and instructions."""
    hops = [(hop, None) if isinstance(hop, str) else hop for hop in route]

    def steer(request):
        kind = chooser(request)
        if kind == "plan":
            return "A plan."
        if kind:
            name, instructions = hops.pop(0) if hops else ("done", None)
            return (
                {"next": name, "instructions": instructions}
                if kind == "selector"
                else ledger(name, instructions or "", name == "done")
            )
        reply = script(request)
        if hops and hops[0][0] == speaker(request) and len(hops) == len(route):
            hops.pop(0)  # A Swarm starts with its first agent, whom nobody chose.
        if hops and f"transfer_to_{hops[0][0]}" in request.tools and not isinstance(reply, Reply):
            name, instructions = hops.pop(0)
            transfer = (f"transfer_to_{name}", {"instructions": instructions} if instructions else {})
            return Reply(reply if isinstance(reply, str) else json.dumps(reply), [transfer])
        return reply

    return steer


def turns(model):
    return [speaker(request) for request in model.requests if not chooser(request)]


def events(job, kind):
    return [event for event in job.trail if event["event"] == kind]


def limited(per_second, script=play, retry_after="1"):
    """An endpoint that takes so many requests in any one second, and answers 429 to the rest."""
    taken = deque()

    def endpoint(request):
        while taken and taken[0] <= request.arrived - 1:
            taken.popleft()
        if len(taken) >= per_second:
            return Failure(
                429, "Rate limit reached", headers={"retry-after": retry_after} if retry_after else None
            )
        taken.append(request.arrived)
        return script(request)

    return endpoint
