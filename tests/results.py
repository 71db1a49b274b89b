"""Findings and finished jobs, for tests that need no review."""

from dataclasses import replace

from reviewfleet.findings.finding import Finding, or_null
from reviewfleet.store.views import JobView


def change(where, current, suggested, issue="Wrong.", **more):
    return Finding(where, issue, current=current, suggestion=or_null(suggested), **more)


def done(job_id, label, findings, **fields):
    stored = {"format": "1", "label": label, "source": "null", "status": "done"}
    return replace(JobView.read(job_id, stored), findings=findings, **fields)


def printed(job, **fields):
    """The job that `reviewfleet jobs` printed."""
    findings = job["findings"] and list(map(Finding.from_json, job["findings"]))
    return done(job["job_id"], job["record"], findings, source=job["source"], **fields)
