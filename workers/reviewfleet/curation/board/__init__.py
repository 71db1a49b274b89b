"""The review board: one page, which is served on loopback or written as a file that works offline."""

from reviewfleet.curation.board.page import render_board

__all__ = ["render_board"]
