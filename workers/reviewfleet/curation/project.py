"""The folder whose decisions a command reads, and to which records' keys are relative."""

import os
from pathlib import Path

COPIES = Path("corrected")


def project_folder(working: Path = Path()) -> Path:
    """That of the configuration file, if one is named. Otherwise the working folder."""
    return Path(named).parent if (named := os.environ.get("REVIEWFLEET_CONFIG")) else working
