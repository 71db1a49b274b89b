"""Tables with a record in each row: CSV, TSV and xlsx."""
