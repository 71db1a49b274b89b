"""The consistency check: fields of one record that contradict each other."""
