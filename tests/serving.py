"""`reviewfleet serve` as a real process, and a caller of it."""

import json
import re
from http.client import HTTPConnection

from rig import until


class Server:
    def __init__(self, rig, *arguments, token=""):
        log = rig.folder / "serve.log"
        with log.open("w") as file:
            env = {"REVIEWFLEET_API_TOKEN": token}
            self.process = rig.start("serve", "--port", "0", *arguments, env=env, stderr=file)
        until(lambda: "/docs" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        self.port = int(re.search(r"127\.0\.0\.1:(\d+) \(see", log.read_text())[1])
        self.headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}

    def ask(self, method, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=20)
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, body, self.headers | headers)
        self.last = connection.getresponse()
        answer = json.load(self.last)
        connection.close()
        return self.last.status, answer

    def post(self, body, **headers):
        return self.ask("POST", "/review/jobs", body, **headers)

    def submit(self, metadata):
        code, answer = self.post({"metadata": metadata})
        assert code == 202, answer
        return f"/jobs/{answer['job_id']}"

    def outcome(self, path):
        until(lambda: self.ask("GET", path)[1]["status"] in ("done", "error", "cancelled"))
        return self.ask("GET", path)[1]
