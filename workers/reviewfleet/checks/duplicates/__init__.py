"""The duplicates check: one thing that the catalogue has several times."""
