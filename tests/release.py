"""What the compatibility tests share with `scripts/record-release`, which makes their fixtures."""

import hashlib
import json
import re
import time
from pathlib import Path

from scripted import Failure, Reply
from team import finding, listed, packed

DAY = 86_400
JSONL = ("--format", "jsonl")
OUTCOME = ("job_id", "record", "source", "status", "findings", "partial", "rejected")
RELEASES = Path(__file__).with_name("compatibility") / "releases"
FOLDER = "/the/project"  # Stands in a recording for the folder in which it was made.
MODEL_URL, MODEL_KEY = "http://model.invalid/v1", "sk-made-up"
PORTAL_URL = "http://portal.invalid"
TYPO, MENDED = "The populaton", "The population"
LONG_TEXT = "".join(f"Gauge {n} was read at noon. " for n in range(780)) + "Paid for by the goverment."


def recorded(name):
    """The folders that hold this file or folder, one for each release that has it."""
    return sorted(path.parent for path in RELEASES.glob(f"*/{name}"))


def by_proxy(server):
    """Stored digests cover a server's address, so a recording uses a made-up one, with the server as its proxy."""
    return {"http_proxy": server.url, "no_proxy": "127.0.0.1"}


def history_name(paths):
    """As the releases name a history's file. This must not follow the product, or a lost history would pass."""
    return hashlib.sha256(json.dumps([paths], separators=(",", ":")).encode()).hexdigest()[:16] + ".json"


def dump(client):
    """Every key, with its type, and its life in seconds if it has one."""
    read = {
        "hash": client.hgetall,
        "zset": lambda key: dict(client.zrange(key, 0, -1, withscores=True)),
        "list": lambda key: client.lrange(key, 0, -1),
        "set": lambda key: sorted(client.smembers(key)),
        "string": client.get,
    }
    keys = {}
    for key in sorted(client.scan_iter()):
        if (kind := client.type(key)) != "none":
            keys[key] = {kind: read[kind](key)} | ({"ttl": ttl} if (ttl := client.ttl(key)) >= 0 else {})
    return keys


def load(client, keys):
    for key, stored in keys.items():
        match stored:
            case {"hash": fields}:
                client.hset(key, mapping=fields)
            case {"zset": scores}:
                client.zadd(key, scores)
            case {"list": items}:
                client.rpush(key, *items)
            case {"set": members}:
                client.sadd(key, *members)
            case {"string": text}:
                client.set(key, text)
        if "ttl" in stored:
            client.expire(key, stored["ttl"])


def as_if_recorded_now(file):
    """A recording with its times moved, so that its leases and expiries mean on any day what they meant then."""
    text = file.read_text().replace(FOLDER, str(file.parent))
    then = json.loads(text)["recorded"]
    shift = int(time.time()) - then

    def moved(number):
        return str(int(number[0]) + shift) if -DAY < int(number[0]) - then < 100 * DAY else number[0]

    return json.loads(re.sub(r"(?<![\w.])\d{10}(?!\w)", moved, text))


def agent_names(specs):
    """Agents' names by system message. A stored batch keeps its own prompts, whatever is bundled today."""
    agents = (agent for spec in specs for agent in json.loads(spec)["manifest"]["agents_manifest"])
    return {agent["system_message"].strip(): agent["name"] for agent in agents}


def answer(agent, request):
    """The model of the recordings. It judges by content, so that its answers don't depend on the order of a list."""
    found = [finding()] if "kilograms" in request.text else []
    if records := packed(request):
        wrong = (name for name, each in records.items() if each.get("unit") == "kilograms")
        found = [finding(f"{name}.unit") | {"detected_issue": "The unit is wrong."} for name in wrong]
    shown = {each["id"]: json.dumps(each) for each in listed(request)}
    match agent:
        case "primary" if "REFUSED" in request.text:
            return Failure(400, "The request was refused.")
        case "primary" if "CUT-OFF" in request.text:
            return Reply(f"[{json.dumps(finding())}, {{", finish="length")
        case "reader" if not request.tool_results:
            return Reply(tool_calls=[("read_field", {"path": "unit"})])
        case "primary" | "reader":
            return found
        case "critic":
            drop = [number for number, text in shown.items() if "Recieved" in text]
            return {
                "keep": [number for number in shown if number not in drop],
                "drop": [{"id": number, "reason": "It quotes the form."} for number in drop],
            }
        case "categorizer":
            return {"findings": [{"id": n, "issue_category": _grades(shown[n])[0]} for n in shown]}
        case "severity_scorer":
            return {"findings": [{"id": n, "issue_severity": _grades(shown[n])[1]} for n in shown]}
    return []


def _grades(shown):
    return ("Inconsistency / Conflict", 4) if "kilograms" in shown else ("Typo / Language", 2)


def outcomes(jobs):
    return {job["job_id"]: {key: job[key] for key in OUTCOME} for job in jobs}


def options_in(help_text):
    """Each flag of a command, and whether it takes a value."""
    return {flag: bool(value) for flag, value in re.findall(r"^  (--[\w-]+)( \S)?", help_text, re.MULTILINE)}


def choices_in(help_text):
    """Each choice of a command's flags, as `flag=choice`."""
    lists = re.findall(r"^  (--[\w-]+) [\[<](\w+(?:\|\w+)+)", help_text, re.MULTILINE)
    return [f"{flag}={choice}" for flag, choices in lists for choice in choices.split("|")]


def keys_of(schema):
    """Every key in a JSON schema as a path, and every choice of value as `path=choice`."""

    def walk(node, path):
        if "$ref" in node:
            yield from walk(schema["$defs"][node["$ref"].rpartition("/")[2]], path)
        yield from (f"{path}={choice}" for choice in node.get("enum", ()))
        for name, child in node.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from walk(child, f"{path}.{name}")
        for child in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
            if isinstance(child, dict):
                yield from walk(child, path)

    return sorted({path.removeprefix(".") for path in walk(schema, "")})


def shape(value, path=""):
    """Every key in a JSON value, as a path. A record's own field names are data, not keys."""
    if path.endswith("_metadata."):
        return set()
    if isinstance(value, list):
        return {key for item in value for key in shape(item, path)}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in (path + name, *shape(item, f"{path}{name}."))}
    return set()


def routes_of(openapi):
    """Each route with each status that it may answer with."""
    routes = [
        f"{method.upper()} {path} {status}"
        for path, methods in openapi["paths"].items()
        for method, route in methods.items()
        for status in route["responses"]
    ]
    return sorted(routes)


def lost(old, new, path=""):
    """Where `new` lacks something of `old`. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [at for key in old for at in lost(old[key], new.get(key, "(absent)"), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [at for n, pair in enumerate(zip(old, new, strict=True)) for at in lost(*pair, f"{path}[{n}]")]
    return [] if old == new else [f"{path}: was {old!r}, is {new!r}"]
