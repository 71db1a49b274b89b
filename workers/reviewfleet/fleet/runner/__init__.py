"""Running a job: its lease, its attempts, and its recovery."""
