"""The code behind bench/speed and bench/chaos."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests"))  # Its rig starts real workers and Redis.
