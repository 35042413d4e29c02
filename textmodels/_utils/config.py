"""What was built, and what runs on this machine."""

import platform

import numpy as np

from .. import __version__
from .._ext import ISA, supported_isas
from .._ext.common import runtime
from .threads import thread_count


def show_config() -> None:
    """Print the version, the CPU variant of the kernels in use, and the default number of threads."""
    openmp = f"yes ({runtime.OPENMP})" if runtime.OPENMP else "no (every kernel runs on one thread)"
    print(f"textmodels {__version__}, Python {platform.python_version()}, NumPy {np.__version__}")
    print(f"kernels: {ISA} (this CPU can run: {', '.join(supported_isas())})")
    print(f"OpenMP: {openmp}")
    print(f"threads: {thread_count()}")
