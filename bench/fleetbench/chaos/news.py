"""How a submitter's process speaks to the driver: each line of its output is a JSON object."""

import json
import os
import sys


def tell(**news):
    os.write(sys.stdout.fileno(), json.dumps(news).encode() + b"\n")  # One write, since two threads tell.
