"""A real CKAN and a real pycsw on loopback, with made-up records. Needs only the standard library."""
