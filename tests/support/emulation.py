"""The kernels' avx512 variants on any CPU."""

import importlib.util
import os
import platform
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import textmodels as tm
from textmodels._ext import supported_isas, variant


def every_variant(kernel):
    """A fixture that gives each build of a kernel such as "glove.sgd"."""

    emulated = pytest.param("emulated avx512", marks=pytest.mark.slow)

    @pytest.fixture(params=[*supported_isas(), emulated], scope="module")
    def kernels(request, tmp_path_factory):
        if request.param == "emulated avx512":
            base = tmp_path_factory.getbasetemp()
            shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
            return emulated_avx512(kernel, tmp_path_factory.mktemp("simde"), shared)
        return variant(kernel, request.param)

    return kernels


def emulated_avx512(kernel, folder, shared):
    """Built on SIMDe's plain C. That is slow, so all of a run's modules and processes share the build."""
    name = f"textmodels._ext.{kernel}_simde"
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("SIMDe's build is made on x86-64 Linux")
    if not Path("/usr/include/simde").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("SIMDe is not installed")
    if not (library := shared / f"{kernel}.so").exists():
        build_on_simde(kernel, name, folder).replace(library)
    spec = importlib.util.spec_from_file_location(name, library)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def build_on_simde(kernel, name, folder):
    root, source, library = Path(tm.__file__).parents[1], folder / "kernel.c", folder / "kernel.so"
    cython = f"-3 -X cdivision=True,wraparound=False,boundscheck=False --module-name {name}".split()
    path = root / f"textmodels/_ext/{kernel.replace('.', '/')}.pyx"
    subprocess.run([sys.executable, "-m", "cython", *cython, "-I", root, path, "-o", source], check=True)
    includes = [f"-I{place}" for place in (sysconfig.get_path("include"), tm.get_include(), path.parents[1])]
    flags = ["-shared", "-fPIC", "-O1", "-w", "-Wno-psabi", "-fopenmp", "-DTEXTMODELS_SIMDE"]
    subprocess.run(["cc", *flags, *includes, source, "-o", library], check=True)
    return library
