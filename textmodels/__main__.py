"""`python -m textmodels` is the `textmodels` command."""

import sys

from .cli import main

sys.exit(main())
