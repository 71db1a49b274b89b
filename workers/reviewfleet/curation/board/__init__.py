"""The review board: one HTML file that works offline."""

from reviewfleet.curation.board.page import render_board

__all__ = ["render_board"]
