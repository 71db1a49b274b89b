"""Finds a link that its host says is gone, or that has failed for a week. One that has only just failed is possible.

Example: a link that answers 404, or that redirects to the site's home page.
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.links import Asked, asked_in
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.links.addresses import host_of, move_between, shown
from reviewfleet.links.answer import moment, told
from reviewfleet.links.verdicts import State, judge


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for asked in asked_in(record, context):
        if asked.verdict.state in (State.DEAD, State.FAILING):
            yield _finding(asked)


def _finding(asked: Asked) -> Finding:
    answer, (state, why, *_) = asked.answer, asked.verdict
    evidence = [*asked.evidence()]
    if answer.failing_since and answer.failing_since < answer.at:
        evidence.append(Evidence(f"It has failed at every try since {moment(answer.failing_since)}."))
    if answer.made_up:
        evidence.append(Evidence(f"For an address that was made up, {told(answer.made_up)}."))
    # A host that is down is one cause, so that sentence names no link.
    is_of_host = len(answer.chain) == 1 and (answer.last.trouble or not answer.was_asked)
    subject = f"The host {host_of(answer.address)}" if is_of_host else f"The link {shown(answer.address)}"
    issue = f"{subject} is {state}: {why.replace('its host answers', 'it answers') if is_of_host else why}."
    fix: dict[str, Any] = {}
    if (found := answer.successor) and not asked.lacks_its_file(found.last):
        new = judge(found).target or found.address
        issue = "The link is dead, but works if it is moved as others have been, from {} to {}.".format(
            *map(shown, move_between(answer.address, new))
        )
        fix = {"suggestion": asked.edits_to(new), "guess": found.made_up[-1].status not in (404, 410)}
        evidence.append(Evidence(f"At the new address, {told(found.chain)}."))
    elif answer.archived:
        fix = {"suggestion": asked.edits_to(answer.archived), "guess": True}
        evidence.append(Evidence("The suggestion is an archive's copy, which may be old or incomplete."))
    cause = (
        issue if is_of_host or (found and fix) else f"Some links to {host_of(answer.address)} are {state}."
    )
    is_sure = state == State.DEAD and not asked.link.is_doubtful
    return asked.finding(
        issue,
        severity=4 if asked.link.is_whole else 3,
        sure=is_sure,
        evidence=tuple(evidence),
        cause=cause,
        **fix,
    )
