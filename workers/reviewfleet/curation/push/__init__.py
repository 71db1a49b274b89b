"""Writing accepted fixes to a live catalogue."""
