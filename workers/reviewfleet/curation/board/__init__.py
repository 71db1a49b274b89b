"""The review board: one page, which is served on loopback or written as a file that works offline."""
