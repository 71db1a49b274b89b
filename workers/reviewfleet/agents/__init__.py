"""A team of agents that reads a unit. It knows neither Celery nor Redis."""
