"""The memory that this process may use, and the refusal of what cannot fit."""

import math
import os
import sys
from pathlib import Path

from .cgroups import memory_quotas
from .errors import TooLarge


def memory_limit(root: Path = Path("/")) -> float:
    """The bytes that this process can hold at most; infinite where that is unknown."""
    limits = [math.inf, *memory_quotas(root)]
    if sys.platform == "win32":
        import ctypes

        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX: its size, and then the physical memory
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        limits.append(status[1])
    else:
        import resource

        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def require_memory(needed: int, what: str, way_out: str) -> None:
    """Refuse, before allocating, what cannot fit."""
    if needed > (limit := memory_limit()):
        raise TooLarge(
            f"{what} needs {needed / 1e9:,.2f} GB, and this process may use {limit / 1e9:,.2f} GB. {way_out}"
        )
