"""An OpenAI endpoint that plays both releases' teams, and writes down who asked about what, and when.

/control changes settings. With `bill`, it also returns every call that it took.
"""

import asyncio
import json
import re
import time

import yaml

from fleetbench import ROOT, serving
from fleetbench.workload import RIGHT_UNIT, WRONG_UNIT

from . import records

_WORKER = re.compile(rb"openai-project: *(\S+)", re.IGNORECASE)
_RECORD = re.compile(r'(?m)^(?:(r\d+) )?\{"id":"REC-(\d+)"')
_CANDIDATE = re.compile(r'(?m)^\{"id":(\d+),.*?REC-(\d+)')
_PART = re.compile(r"This is note ([1-9]) of REC-(\d+)")
_GRADES = {"categorizer": "issue_category", "severity_scorer": "issue_severity"}


def _opening(system_message):
    """An agent's first two words are the same in every team and release."""
    return tuple(system_message.split(maxsplit=2)[:2])


_TEAM = yaml.safe_load((ROOT / "manifests" / "catalogue.yml").read_text())["agents_manifest"]
_AGENTS = {_opening(agent["system_message"]): agent["name"] for agent in _TEAM}
state = {"delay": 0, "outage": None, "refused": 0}
calls = []


def _reply(agent, text):
    """The numbers of the records that the call is about, and its answer."""
    pattern = _CANDIDATE if records.TURNS[agent] else _RECORD
    shown = {name: int(number) for name, number in pattern.findall(text)}
    if agent == "critic":
        reply = {"drop": [], "keep": list(map(int, shown))}
    elif key := _GRADES.get(agent):
        reply = {"findings": [{"id": int(name), key: records.finding(shown[name])[key]} for name in shown]}
    else:
        found = [
            {
                "detected_issue": records.finding(number)["detected_issue"],
                "path": f"{name}.unit".lstrip("."),
                "current": WRONG_UNIT,
                "suggested": RIGHT_UNIT,
            }
            for name, number in shown.items()
            if records.is_flawed(number)
        ]
        reply = {"findings": found}
    return sorted(set(shown.values())), json.dumps(reply)


class Connection(serving.Connection):
    def answer(self, path, head, body):
        if path == b"/control":
            bill = {"calls": calls} if body.pop("bill", False) else {}
            state.update(body)
            self.send(serving.response(state | bill))
        elif state["outage"]:
            state["refused"] += 1
            self.refuse(state["outage"])
        else:
            self._take(_WORKER.search(head)[1].decode(), body)

    def _take(self, worker, body):
        system, *texts = (message.get("content") or "" for message in body["messages"])
        agent, text = _AGENTS[_opening(system)], "\n".join(texts)
        numbers, reply = _reply(agent, text)
        part = 0
        if not numbers and (later := _PART.search(text)):  # Only the first part has the id, and the error.
            part, numbers = int(later[1]), [int(later[2])]
        read, written, now = (len(system) + len(text)) // 4, len(reply) // 4, time.monotonic()
        call = {"worker": worker, "agent": agent, "numbers": numbers, "part": part, "tokens": read + written}
        calls.append(call := call | {"arrived": now, "answered": now + state["delay"]})

        def send():
            call["answered"] = time.monotonic()
            self.send(serving.completion(body["model"], reply, read, written))

        asyncio.get_running_loop().call_later(state["delay"], send)


if __name__ == "__main__":
    asyncio.run(serving.serve(Connection))
