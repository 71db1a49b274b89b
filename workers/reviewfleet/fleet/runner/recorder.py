"""The listeners to a job's trail: one makes its outcome, and one logs."""

import logging
from collections.abc import Sequence

from reviewfleet.agents.trail import Event, Trail
from reviewfleet.findings.finding import Result
from reviewfleet.store.leases import Lease, Outcome
from reviewfleet.store.views import JobStatus

log = logging.getLogger("reviewfleet.trail")


class Recorder:
    def __init__(self, lease: Lease) -> None:
        # The rest of an earlier attempt happens again, from the journal.
        self.events = [event for event in lease.trail if event["event"] == "mark"]
        self._job_id = lease.job_id
        available = {event["agent"]: event["available"] for event in self.events}
        self.trail = Trail(
            [self.events.append, self._log], (name for name in available if not available[name])
        )

    def done(self, result: Result) -> Outcome:
        notices = [event for event in self.events if event.get("in_result")]
        return Outcome(
            JobStatus.DONE,
            self.events,
            result=result,
            dropped=len(self._of_kind("dropped")),
            partial=any(event["partial"] for event in notices),
            notes=[event["text"] for event in notices],
            answered_by=sorted(
                {event["model"] for event in self.events if event["event"] in ("call", "recalled")}
            ),
        )

    def failed(self, error: str, discard: Sequence[str] = ()) -> Outcome:
        return Outcome(
            JobStatus.FAILED,
            self.events,
            error,
            dropped=len(self._of_kind("dropped")),
            discard=discard,
            halve=True,
        )

    def _of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]

    def _log(self, event: Event) -> None:
        log.debug("job %s: %s", self._job_id, event, extra={"job_id": self._job_id, "event": event})
