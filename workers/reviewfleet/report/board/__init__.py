"""The review board: one HTML file that works offline."""

from reviewfleet.report.board.page import render_board

__all__ = ["render_board"]
