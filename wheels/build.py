"""Builds the sdist, and from it a manylinux wheel, into dist/. Then tries the wheel as a user would.

With --release, the compiler is conda-forge's, with the sysroot of glibc 2.28, so that the wheel runs on older
systems. That needs micromamba and x86-64. Otherwise the wheel requires this system's glibc.

In each Python named (default: this one) it is tried with the oldest and the newest libraries that we claim.
Last, examples/deepwalk is built against it and run. This needs Linux and the `dev` extra.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMPILER_PREFIX = ROOT / "build/manylinux/compiler"
COMPILER_PACKAGES = "gcc_impl_linux-64=13", "libgomp", "sysroot_linux-64=2.28"


def run(*command: object, folder: Path, **environment: str) -> None:
    """Outside the checkout, and with nothing of it on Python's path."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(list(map(str, command)), cwd=folder, env=inherited | environment, check=True)


def tool(*command: object, folder: Path, **environment: str) -> None:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # with patchelf
    run(sys.executable, "-m", *command, folder=folder, PATH=path, **environment)


def install_release_compiler() -> Path:
    """Return the path of conda-forge's gcc, which is installed in `COMPILER_PREFIX` on first use."""
    if not (COMPILER_PREFIX / "conda-meta").exists():
        if not shutil.which("micromamba"):
            raise SystemExit("--release requires micromamba on PATH.")
        options = "--yes", "--quiet", "--channel", "conda-forge", "--platform", "linux-64"
        run("micromamba", "create", *options, "--prefix", COMPILER_PREFIX, *COMPILER_PACKAGES, folder=ROOT)
    return COMPILER_PREFIX / "bin/x86_64-conda-linux-gnu-gcc"


def build_wheel(scratch: Path, is_release: bool) -> Path:
    raw, repaired, dist = scratch / "raw", scratch / "repaired", ROOT / "dist"
    build_environment, repair_environment = {"TEXTMODELS_OPENMP": "1"}, {}
    repair_options = ["--strip", "--wheel-dir", repaired]
    if is_release:
        compiler = install_release_compiler()
        build_environment |= {"CC": str(compiler), "LDSHARED": f"{compiler} -shared"}
        repair_environment["LD_LIBRARY_PATH"] = str(COMPILER_PREFIX / "lib")
        repair_options += ["--plat", "manylinux_2_28_x86_64"]
    tool("build", "--quiet", "--installer=uv", "--outdir", raw, ROOT, folder=scratch, **build_environment)
    tool("auditwheel", "repair", *repair_options, *raw.glob("*.whl"), folder=scratch, **repair_environment)
    dist.mkdir(exist_ok=True)
    shutil.copy(*raw.glob("*.tar.gz"), dist)
    return Path(shutil.copy(*repaired.glob("*.whl"), dist))


def install(wheel: Path, python: str, resolution: str, scratch: Path) -> Path:
    """The interpreter of a new environment that holds the wheel and what it needs."""
    environment = Path(tempfile.mkdtemp(dir=scratch))
    tool("uv", "venv", "--quiet", "--no-python-downloads", "--python", python, environment, folder=scratch)
    options = "--quiet", "--python", environment, "--resolution", resolution, "--only-binary", ":all:"
    tool("uv", "pip", "install", *options, wheel, folder=scratch)
    return environment / "bin/python"


def try_example(python: Path, scratch: Path) -> None:
    example = shutil.copytree(ROOT / "examples/deepwalk", scratch / "example")
    install = "uv", "pip", "install", "--quiet", "--python", python
    tool(*install, "Cython", "setuptools", "pytest", folder=scratch)
    tool(*install, "--no-build-isolation", example, folder=scratch)
    run(python, "-m", "pytest", "--quiet", "--import-mode=importlib", example / "tests", folder=scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", metavar="PYTHON", default=[sys.executable])
    parser.add_argument("--release", action="store_true", help="build the wheel to publish")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        wheel = build_wheel(scratch := Path(folder), arguments.release)
        for name in arguments.pythons:
            for resolution in "lowest", "highest":
                python = install(wheel, name, resolution, scratch)
                # This PATH has no compiler.
                run(python, ROOT / "wheels/check_installation.py", folder=scratch, PATH=str(python.parent))
        try_example(python, scratch)
    print(f"{wheel.name} passed.")


if __name__ == "__main__":
    main()
