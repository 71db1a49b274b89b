"""The rules' possible findings, put to a team's first filter once for a whole batch."""
