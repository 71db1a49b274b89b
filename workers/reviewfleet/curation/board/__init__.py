"""The review board: one page, which is served to a team or written as a file that works offline."""
