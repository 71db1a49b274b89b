"""Running jobs: the Celery worker, the event loop, leases and the reaper."""
