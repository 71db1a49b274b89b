"""The upgrade: a release's workers and submitter are stopped with a batch half done, and today's take it over."""

import os
import subprocess
import time
from collections import Counter
from pathlib import Path

from fleetbench import ROOT
from fleetbench.stage import Failed, say

from . import records

COMMIT = "b2e9275"
HANG = 3600  # Seconds that a call takes while the old fleet is to stay where it is.
REFUSAL = "workers of an earlier reviewfleet are running"
# The field by which a release marks each kind of job.
JOB_KINDS = {"pack": "in packs", "twin_of": "twins", "parts_sent": "in parts"}


class Upgrade:
    def __init__(self, driver):
        self._driver, self._fleet, self._options = driver, driver.fleet, driver.options
        self._folder = driver.fleet.rig.folder / "release"
        self._env = _export(self._options.upgrade_from, self._folder)
        self.has_packs = (self._folder / "manifests" / "catalogue.yml").exists()  # And twins.
        self.left = self.seconds = None  # Unfinished jobs by kind, and the time for which no worker ran.

    def run(self):
        driver, fleet = self._driver, self._fleet
        say(f"upgrade from {self._options.upgrade_from}")
        fleet.workers = [driver.faults.start_worker(self._env) for _ in range(self._options.workers)]
        submitter = driver.submitters.start(self._env)
        driver.await_workers()
        numbers, job_ids = self._half_do_a_batch(submitter)
        self._see_a_new_worker_refuse()
        driver.submitters.stop(submitter)
        self._stop_old_workers()
        self.left = self._unfinished(job_ids)
        if missing := [
            JOB_KINDS[kind]
            for kind in (JOB_KINDS if self.has_packs else ["parts_sent"])
            if not self.left[kind]
        ]:
            raise Failed(f"no job was left {missing[0]} at the upgrade; raise --old-records or --delay")
        # A release counted each finished part as a job that is done, and the fleet's counters never go down.
        driver.witness.parts_counted = (
            fleet.store.registry.totals()["done"] - len(job_ids) + self.left["status"]
        )
        began = time.monotonic()
        fleet.endpoint.control(delay=self._options.delay)
        driver.start_fleet()
        self.seconds = time.monotonic() - began
        driver.submitters.send(driver.submitters.clients[0], "collect", numbers, job_ids)
        say(f"  done, with {self.left['status']:,} of the old batch left")

    def rejudged(self):
        """The first release kept no digest of a prompt, and the next had other prompts for a part than for a pack."""
        numbers = range(1, self._options.old_records + 1)
        return [number for number in numbers if not self.has_packs or records.old_parts(number) > 1]

    def check_package(self, news):
        if (news["way"] == "old") != Path(news["package"]).is_relative_to(self._folder):
            raise Failed(f"a submitter ran the wrong release: {news['package']}")

    def _half_do_a_batch(self, submitter):
        driver = self._driver
        numbers = records.old_numbers(self._options.old_records, twins=self.has_packs)
        driver.submitters.send(submitter, "old", numbers, "catalogue.yml" if self.has_packs else None)
        driver.submitters.ordered += len(numbers)
        driver.require(lambda: driver.witness.numbers, "the old release took no job")
        job_ids = list(driver.witness.numbers)

        def is_half_done():
            """A critic has been asked about a large record, and about a small one."""
            calls = self._fleet.endpoint.control(bill=True)["calls"]
            judged = {
                records.old_parts(n) > 1
                for call in calls
                if call["agent"] == "critic"
                for n in call["numbers"]
            }
            return judged == {True, False}

        driver.require(is_half_done, "the old release did not get under way")
        self._fleet.endpoint.control(delay=HANG)
        return numbers, job_ids

    def _see_a_new_worker_refuse(self):
        worker = self._driver.faults.start_worker()
        self._driver.require(
            lambda: worker.poll() is not None, "a new worker did not refuse to join old ones"
        )
        said = worker.log.read_text()
        if not (
            worker.returncode and REFUSAL in said and all(old.name in said for old in self._fleet.workers)
        ):
            raise Failed(f"a new worker did not say which old ones keep it from starting: {said[-1500:]}")

    def _stop_old_workers(self):
        """One is killed, so that its leases and its heartbeat are left behind."""
        faults, (killed, *others) = self._driver.faults, self._fleet.workers
        self._fleet.workers = []
        for worker in others:
            faults.stop_worker(worker)
        self._driver.require(lambda: faults.over, "an old worker did not stop")
        faults.kill_worker(killed)

    def _unfinished(self, job_ids):
        """How many unfinished jobs have each field."""
        pipeline, fields = self._fleet.redis.client.pipeline(transaction=False), ["status", *JOB_KINDS]
        for job_id in job_ids:
            pipeline.hmget(f"rf:job:{job_id}", fields)
        jobs = (zip(fields, job, strict=True) for job in pipeline.execute() if job[0] != "done")
        return Counter(field for job in jobs for field, value in job if value)


def _export(commit, folder):
    """Returns the environment in which this Python runs that commit's code."""
    command = ["git", "-C", ROOT, "archive", commit, "workers", "gate", "manifests"]
    try:
        archive = subprocess.run(command, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise Failed("the upgrade needs git. Install it, or add --no-upgrade") from None
    except subprocess.CalledProcessError as error:
        raise Failed(
            f"commit {commit} is not in this clone ({error.stderr.decode().strip()}). "
            "If the clone is shallow, run git fetch --unshallow; or add --no-upgrade"
        ) from None
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return {"PYTHONPATH": os.pathsep.join(str(folder / name) for name in ("workers", "gate"))}
