"""Limits on input, far above real records: a large survey codebook is a few megabytes and ten levels."""

MAX_RECORD_BYTES = 64 * 2**20
MAX_DEPTH = 100
# A JSON file is read whole. JSON Lines is read by the line, and has no such limit.
MAX_DOCUMENT_BYTES = 2**30
MAX_NAMESPACE = 2_000  # Characters of an RDF prefix's or base's address, which each use repeats.

TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD_BYTES // 2**20} MB"
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
LONG_NAMESPACE = f"a namespace or base address is longer than the limit of {MAX_NAMESPACE:,} characters"
