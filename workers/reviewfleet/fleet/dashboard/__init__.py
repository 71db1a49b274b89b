"""Flower, with pages and metrics that are read from Redis. It leans on Flower's internals, hence the pin.

Flower's own pages add up Celery's events. Those get lost, and tell of attempts rather than of jobs.
"""
