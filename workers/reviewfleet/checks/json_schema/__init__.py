"""Holding a record to a JSON Schema: where it breaks one, in what words to say so, and what would mend it."""
