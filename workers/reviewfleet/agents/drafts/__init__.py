"""Drafts for the gaps that the rules found: what is asked, from which sources, and what code then checks."""

GAP_RULES = ("gap", "repeated_title", "placeholder", "thin_description")
