"""The completeness check: what a record should say, and doesn't."""
