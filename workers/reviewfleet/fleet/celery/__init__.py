"""The Celery app, and the workers that take jobs from it."""
