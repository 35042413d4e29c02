"""Test settings that are read from the environment."""

import os

EXAMPLES = int(os.environ.get("TEXTMODELS_EXAMPLES", 60))  # of each property
