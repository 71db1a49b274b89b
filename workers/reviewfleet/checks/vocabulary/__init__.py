"""The vocabulary check: values that have a standard form."""
