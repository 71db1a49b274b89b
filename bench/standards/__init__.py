"""Profiles against the official validators: seeded mutations, and what each side says of them."""
