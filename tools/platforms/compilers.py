"""Compiles the kernels as far as is possible without Apple's SDK and Microsoft's compiler. It needs clang.

macOS: every module becomes a Mach-O object for each CPU, with Linux's C headers in the place of the SDK's.
MSVC: our headers pass clang's MSVC mode, and the generated C is plain C11 with the OpenMP of version 2.0.
"""

import re
import runpy
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = runpy.run_path(str(ROOT / "setup.py"))
OUR_HEADERS = [f"-I{ROOT}/textmodels/include", f"-I{ROOT}/textmodels/_ext", "-DTEXTMODELS_INLINE_ALL=1"]
PYTHON = [f"-isystem{sysconfig.get_path('include')}", "-DPy_LIMITED_API=0x030B0000"]
LINUX_HEADERS = {
    "x86_64": ["/usr/include/x86_64-linux-gnu", "/usr/include"],
    "arm64": ["/usr/aarch64-linux-gnu/include"],
}
OPENMP_2 = {
    "parallel",
    "for",
    "private",
    "firstprivate",
    "lastprivate",
    "reduction",
    "schedule",
    "nowait",
    "num_threads",
}
NOT_IN_MSVC = ["vla", "gnu", "pointer-arith", "zero-length-array", "implicit-function-declaration"]
STAND_INS = {
    "math.h": "float sqrtf(float), floorf(float), expf(float), logf(float), fabsf(float);",
    "string.h": "void *memcpy(void *, const void *, unsigned long long);",
    "omp.h": "int omp_get_max_threads(void), omp_get_num_procs(void), omp_get_num_threads(void);",
}


def sources() -> list[Path]:
    """One for each module. The variants of a kernel differ only in their flags."""
    subprocess.run([sys.executable, "setup.py", "--version"], cwd=ROOT, check=True, capture_output=True)
    plain = [ROOT / f"build/c/textmodels/_ext/{name}.c" for name in BUILD["PLAIN_MODULES"]]
    return plain + [ROOT / f"build/c/build/generated/{name}_baseline.c" for name in BUILD["VECTOR_MODULES"]]


def for_macos(source: Path, cpu: str) -> list[str]:
    variants = BUILD["variants_for"](f"macosx-11.0-{cpu}", None)
    variant = variants[-1] if source.stem.endswith("_baseline") else None
    flags = [*BUILD["flags_for"](variant, "clang", "macosx", variants), "-O1", "-Xpreprocessor", "-fopenmp"]
    headers = [f"-idirafter{folder}" for folder in LINUX_HEADERS[cpu]]
    return [
        "clang",
        f"--target={cpu}-apple-macos11",
        "-U__nonnull",
        "-U__APPLE__",
        "-c",
        "-o/dev/null",
        *flags,
        *headers,
        *OUR_HEADERS,
        *PYTHON,
        str(source),
    ]


def as_plain_c(source: Path) -> list[str]:
    errors = [f"-Werror={name}" for name in NOT_IN_MSVC]
    return ["clang", "-std=c11", "-fsyntax-only", "-fopenmp", *errors, *OUR_HEADERS, *PYTHON, str(source)]


def in_msvc_mode(folder: Path, variant: str) -> list[str]:
    for name, text in STAND_INS.items():
        (folder / name).write_text(text)
    (probe := folder / "headers.c").write_text('#include "common/runtime.h"\n#include "common/wide.h"\n')
    flags = BUILD["flags_for"](variant, "msvc", "win-amd64", [])
    options = ["/Zs", "/WX", "/D_OPENMP=200203", "-Xclang", "-ffreestanding", f"/I{folder}"]
    return [
        "clang",
        "--driver-mode=cl",
        "--target=x86_64-pc-windows-msvc",
        *options,
        *flags,
        *OUR_HEADERS,
        "--",
        str(probe),
    ]


def check_openmp(source: Path) -> int:
    """Returns the number of loops. Version 2.0 has few clauses, no min or max, and only signed counters."""
    text = source.read_text()
    for pragma in re.findall(r"#pragma omp (.*)", text):
        clauses = pragma
        while "(" in clauses:
            clauses = re.sub(r"\([^()]*\)", "", clauses)
        assert set(clauses.split()) <= OPENMP_2, pragma
        assert set(re.findall(r"reduction\((.*?):", pragma)) <= {"+"}, pragma
    loops = list(re.finditer(r"#pragma omp for.*\n.*#endif.*\n\s*for \((\w+) =", text))
    assert len(loops) == text.count("#pragma omp for"), source
    for loop in loops:
        kind = re.findall(rf"^  (\w[\w ]*) {loop[1]};", text[: loop.start()], re.MULTILINE)[-1]
        assert kind in ("int", "long", "Py_ssize_t", "int32_t", "int64_t"), f"{source}: a counter is {kind}"
    return len(loops)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        modules = sources()
        commands = [in_msvc_mode(Path(folder), variant) for variant in ("baseline", "avx2", "avx512")]
        commands += [
            *map(as_plain_c, modules),
            *(for_macos(m, cpu) for m in modules for cpu in LINUX_HEADERS),
        ]
        failures = sum(done.returncode != 0 for done in pool.map(subprocess.run, commands))
    print(f"{len(modules)} modules, {sum(map(check_openmp, modules))} parallel loops, {failures} failures")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
