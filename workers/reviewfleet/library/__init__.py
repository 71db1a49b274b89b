"""The rules as a Python function, for notebooks and scripts."""
