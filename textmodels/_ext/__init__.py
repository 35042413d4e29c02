"""The compiled kernels, and the choice of their CPU variant."""

import importlib.util
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

_FOLDER = Path(__file__).parent

# A wheel for macOS brings its own libomp, as scikit-learn's and PyTorch's do. Without this setting, the
# second of them to start ends the process.
if (_FOLDER.parent / ".dylibs").is_dir():
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")

from .common import runtime  # noqa: E402

# The others have no avx512 build, and use that for avx2.
_WIDE_KERNELS = {"glove.sgd", "topics.gibbs", "vectors.neighbours", "word2vec.sgd"}

if hasattr(os, "register_at_fork"):
    # GNU OpenMP hangs in a forked child unless its threads were released first.
    os.register_at_fork(before=runtime.release_threads)


def _preserves_mask_registers() -> bool:
    """Darwin before 21.3 (macOS 12.2) corrupts AVX-512's mask registers on return from a signal handler."""
    if sys.platform == "darwin":
        return tuple(map(int, os.uname().release.split(".")[:2])) >= (21, 3)
    return True


def cpu_isas() -> list[str]:
    """The variants that this CPU can run, fastest first."""
    has_avx512 = runtime.has_avx512() and _preserves_mask_registers()
    usable = {"avx512": has_avx512, "avx2": runtime.has_avx2(), "neon": runtime.has_neon()}
    return [*(isa for isa in usable if usable[isa]), "baseline"]


def supported_isas() -> list[str]:
    """Those of them that were built."""
    built = (isa for isa in cpu_isas()[:-1] if PathFinder.find_spec(f"sgd_{isa}", [str(_FOLDER / "glove")]))
    return [*built, "baseline"]


def _chosen_isa() -> str:
    supported = supported_isas()
    wanted = os.environ.get("TEXTMODELS_ISA") or supported[0]
    if wanted not in supported:
        raise ValueError(
            f"TEXTMODELS_ISA is {wanted!r}, but this CPU and build can run only: {', '.join(supported)}."
        )
    return wanted


ISA = _chosen_isa()


def variant(kernel: str, isa: str = ISA) -> ModuleType:
    """One build of a kernel such as "glove.sgd". A broken one is an ImportError, never a quiet slow path."""
    built_for = "avx2" if isa == "avx512" and kernel not in _WIDE_KERNELS else isa
    return importlib.import_module(f"{__name__}.{kernel}_{built_for}")


def serve_variants(package: str) -> None:
    """Make `from package import kernel` give that kernel's build for this CPU."""

    def find(kernel: str) -> ModuleType:
        if not importlib.util.find_spec(f"{package}.{kernel}_baseline"):
            raise AttributeError(f"module {package!r} has no attribute {kernel!r}")
        return variant(f"{package}.{kernel}".removeprefix(f"{__name__}."))

    vars(sys.modules[package])["__getattr__"] = find
