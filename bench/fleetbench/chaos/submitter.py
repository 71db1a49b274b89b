"""A client, as a process. It submits what each line of its input orders, and waits for every result.

It uses only what the first release's client has. Each line of its output is a JSON object.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import reviewfleet

from . import records


def _tell(**news):
    os.write(sys.stdout.fileno(), json.dumps(news).encode() + b"\n")  # One write, since two threads tell.


def _collect(numbers, jobs):
    for number, job in zip(numbers, jobs, strict=True):
        try:
            if not records.is_right(number, result := job.wait_sync()):
                _tell(problem=f"a client was given the wrong result for REC-{number}: {result}")
        except Exception as error:
            _tell(problem=f"a client got no result for REC-{number}: {error}")
    _tell(collected=len(jobs))


def main():
    client = reviewfleet.MetadataReviewerClient.connect()
    _tell(connected=1)
    with ThreadPoolExecutor(1) as collector:
        for line in sys.stdin:
            way, first, count = json.loads(line)
            numbers = range(first, first + count)
            made = list(map(records.record, numbers))
            if way == "single":
                jobs = list(map(client.submit, made))
            else:
                jobs = client.submit_many(made, "catalogue.yml" if way == "packed" else None)
            _tell(way=way, first=first, jobs=[job.job_id for job in jobs], package=reviewfleet.__file__)
            collector.submit(_collect, numbers, jobs)


if __name__ == "__main__":
    main()
