"""Watching catalogues: the entries, their schedules, what is news, and the messages that tell it."""
