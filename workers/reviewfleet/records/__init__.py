"""Files in, records out, and the key paths that name their fields."""
