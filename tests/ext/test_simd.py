"""Each operation of simd.h, in each variant, against NumPy. Off ARM, NEON runs under qemu."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import textmodels as tm
from textmodels._ext import supported_isas

PLACES = [63, 0, 9, 9, 41, 17, 2, 30]
FLAGS = {"baseline": ["-DTEXTMODELS_BASELINE"], "avx2": ["-mavx2", "-mfma"], "neon": []}


def compute_reference(v):
    a, b, c = v[:3]
    bits, whole = 1 << np.arange(8), a.view(np.int32).astype(np.float32)
    return {
        "add": a + b,
        "subtract": a - b,
        "multiply": a * b,
        "divide": a / b,
        "minimum": np.minimum(a, b),
        "maximum": np.maximum(a, b),
        "minimum_of_nan": np.nan,
        "maximum_of_nan": np.nan,
        "fma": a * b + c,
        "root": abs(a),
        "floor": np.floor(a),
        "from_bits": whole,
        "to_bits": whole.astype(np.int32).view(np.float32),
        "lanes_above": bits @ (a > b),
        "lanes_equal": bits @ (a >= b),
        "running_totals": a.cumsum(),
        "total": a.sum(),
        "totals": v.sum(axis=1),
        "load_once": v.ravel()[3:11],
        "load_integers": PLACES,
        "gather": v.ravel()[PLACES],
    }


@pytest.mark.slow
@pytest.mark.parametrize("variant", sorted({*supported_isas(), "neon"} - {"avx512"}))
def test_operations_equal_numpys(variant, tmp_path):
    native = variant in supported_isas()
    compiler, emulator = (["cc"], []) if native else (["aarch64-linux-gnu-gcc", "-static"], ["qemu-aarch64"])
    if missing := [tool for tool in [compiler[0], *emulator] if not shutil.which(tool)]:
        (pytest.fail if os.environ.get("CI") and platform.system() == "Linux" else pytest.skip)(
            f"{missing[0]} is not installed"
        )
    source, program = Path(__file__).with_name("simd_dump.c"), tmp_path / "dump"
    options = [*FLAGS[variant], "-O2", "-Wall", "-Werror", f"-I{tm.get_include()}"]
    subprocess.run([*compiler, *options, source, "-o", program, "-lm"], check=True)
    cases = (np.random.default_rng(0).integers(-40, 40, (50, 8, 8)) / 8 + 1 / 16).astype(np.float32)
    name, *lines = subprocess.check_output([*emulator, program], input=cases.tobytes()).decode().splitlines()
    assert name == variant
    expected = [item for case in cases for item in compute_reference(case).items()]
    for line, (operation, lanes) in zip(lines, expected, strict=True):  # Sums of sixteenths are exact.
        found, *numbers = line.split()
        assert found == operation
        np.testing.assert_array_equal(np.array(numbers, float).astype(np.float32), lanes, operation)
