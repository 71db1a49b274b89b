"""The spelling check."""
