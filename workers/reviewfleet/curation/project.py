"""The folder whose decisions a command reads, and to which records' keys are relative."""

import os
from pathlib import Path

COPIES = Path("corrected")


def project_folder() -> Path:
    """That of the configuration file, if one is named. Otherwise the working folder."""
    return Path(os.environ.get("REVIEWFLEET_CONFIG") or "reviewfleet.yml").parent
