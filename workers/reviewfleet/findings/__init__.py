"""A finding and its edits, how it is verified against its record, and what is excluded."""
