"""Measuring a team on errors whose fixes are known."""
