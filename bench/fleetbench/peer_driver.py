"""Runs in the peer's environment. Reads a task on stdin, warms up, and reviews when told to go."""

import asyncio
import json
import logging
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from ai4data.metadata.reviewer import MetadataReviewerClient


def start():
    print("ready", flush=True)
    sys.stdin.readline()
    return time.perf_counter(), time.process_time()


def with_threads(client, task):
    def review(record):
        job = client.submit(record)
        job._done_event.wait()
        return job

    review(task["warm"])
    began = start()
    with ThreadPoolExecutor(task["concurrency"]) as pool:
        return began, list(pool.map(review, task["records"]))


async def with_loop(client, task):
    slots = asyncio.Semaphore(task["concurrency"])

    async def review(record):
        async with slots:
            job = await client.submit_async(record)
            # Awaiting the job's own task spares the peer the cost of its `wait`.
            name = f"metadata-reviewer-{job.job_id[:8]}"
            await next(each for each in asyncio.all_tasks() if each.get_name() == name)
            return job

    await review(task["warm"])
    began = start()
    return began, await asyncio.gather(*map(review, task["records"]))


def main():
    logging.disable()
    task = json.loads(sys.stdin.readline())
    client = MetadataReviewerClient.from_openai("scripted", "sk-scripted")
    threads = task["mode"] == "threads"
    (wall, cpu), jobs = with_threads(client, task) if threads else asyncio.run(with_loop(client, task))
    spent = {"seconds": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    print(json.dumps(spent | {"results": [job.result for job in jobs]}), flush=True)
    os._exit(0)  # Its connections belong to loops that are closed.


if __name__ == "__main__":
    main()
