"""Turtle."""
