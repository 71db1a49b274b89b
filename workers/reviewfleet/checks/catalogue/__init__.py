"""The catalogue check: rules that compare a record with the rest of its catalogue."""
