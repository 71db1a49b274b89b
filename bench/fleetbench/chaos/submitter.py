"""A client, as a process. It submits what each line of its input orders, and waits for every result.

It uses only what the first release's client has.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import reviewfleet

from . import records
from .news import tell


def _collect(numbers, jobs):
    for number, job in zip(numbers, jobs, strict=True):
        try:
            if not records.is_right(number, result := job.wait_sync()):
                tell(problem=f"a client was given the wrong result for REC-{number}: {result}")
        except Exception as error:
            tell(problem=f"a client got no result for REC-{number}: {error}")
    tell(collected=len(jobs))


def main():
    client = reviewfleet.MetadataReviewerClient.connect()
    tell(connected=1)
    with ThreadPoolExecutor(1) as collector:
        for line in sys.stdin:
            match json.loads(line):
                case ["collect", numbers, job_ids]:
                    collector.submit(_collect, numbers, list(map(client.get_job, job_ids)))
                    continue
                case ["single" as way, numbers]:
                    jobs = [client.submit(records.record(number)) for number in numbers]
                case ["packed" as way, numbers]:
                    jobs = client.submit_many(list(map(records.record, numbers)), "catalogue.yml")
                case ["old" as way, numbers, manifest]:
                    jobs = client.submit_many(list(map(records.old_record, numbers)), manifest)
            tell(way=way, numbers=numbers, jobs=[job.job_id for job in jobs], package=reviewfleet.__file__)
            if way != "old":  # That one's results are collected after the upgrade.
                collector.submit(_collect, numbers, jobs)


if __name__ == "__main__":
    main()
