"""One review of one record. Knows neither Celery nor Redis."""
