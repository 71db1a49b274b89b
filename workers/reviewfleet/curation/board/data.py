"""What the page is told about a batch."""

import json
from typing import Any

_JOB_KEYS = ("job_id", "record", "source", "status", "partial", "notes", "error", "waiting_for", "rejected")


def board_data(batch: dict[str, Any], jobs: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "batch": {key: batch.get(key) for key in ("batch_id", "label", "model")},
        "jobs": [_job(job) for job in jobs],
    }


def _job(job: dict[str, Any]) -> dict[str, Any]:
    findings = [_finding(finding) for finding in job.get("findings") or ()]
    return {key: job.get(key) for key in _JOB_KEYS} | {"findings": findings}


def _finding(finding: dict[str, Any]) -> dict[str, Any]:
    path, current = next(iter(finding["current_metadata"].items()))
    return {
        "path": path,
        "current": _source(current),
        "suggested": _source(finding["suggested_metadata"][path]),
        "issue": finding["detected_issue"],
        "category": finding.get("issue_category"),
        "severity": finding.get("issue_severity"),
        "rule": finding.get("rule"),
        "confidence": finding.get("confidence", "sure"),
        "fix": finding.get("fix", "exact"),
        "evidence": finding.get("evidence", []),
    }


def _source(value: object) -> str:
    """Values travel as JSON text, since JavaScript would round a long integer and turn 1.0 into 1."""
    return json.dumps(value, ensure_ascii=False, indent=2 if isinstance(value, list | dict) else None)
