"""The first release's docs offered `misspellings` from here, so it stays importable."""

from reviewfleet.checks import misspellings

__all__ = ["misspellings"]
