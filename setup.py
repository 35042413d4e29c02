"""Compiles the Cython kernels: the floating-point ones once for each instruction set.

TEXTMODELS_OPENMP=1 insists on OpenMP and 0 leaves it out; unset, it is used where the compiler has it.
TEXTMODELS_CHECKED=1 adds bounds checks and the address and undefined-behaviour sanitizers.
"""

import multiprocessing
import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, MutableMapping
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

SOURCES = Path("textmodels/_ext")
HEADERS = Path("textmodels/include")
GENERATED = Path("build/generated")
PLAIN_MODULES = [
    "bayes/orders",
    "bayes/scores",
    "bayes/variational",
    "common/alias",
    "common/memory",
    "common/runtime",
    "glove/tiling",
    "graphs/edges",
    "graphs/walks",
    "text/cooccurrence",
    "text/ids",
    "text/postings",
    "text/scan",
    "text/subwords",
    "text/terms",
    "text/weights",
    "topics/changes",
    "topics/overlaps",
    "topics/tally",
    "vectors/rows",
    "word2vec/plan",
]
VECTOR_MODULES = [
    "bayes/inference",
    "glove/sgd",
    "linalg/product",
    "sessions/softmax",
    "topics/cvb0",
    "topics/gibbs",
    "vectors/neighbours",
    "word2vec/deltas",
    "word2vec/sgd",
]
# These have an avx512 variant too. _ext/__init__.py names them again.
WIDE_MODULES = ["glove/sgd", "topics/gibbs", "vectors/neighbours", "word2vec/sgd"]

STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")  # Free-threaded Python has none.
OPENMP = os.environ.get("TEXTMODELS_OPENMP")
CHECKED = os.environ.get("TEXTMODELS_CHECKED") == "1"

GCC_FLAGS = ["-Wno-unused", "-fno-math-errno", "-fno-wrapv"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CHECKED else []
CHECKED_FLAGS = ["-O2", "-g1", "-w", "-fno-sanitize-address-use-after-scope"]  # That check is very slow.
AVX2 = ["-mavx2", "-mfma", "-mprfchw"]
INTEL_FLAGS = {"avx2": AVX2, "avx512": [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]}


def narrow_universal_build(target: str, machine: str, environment: MutableMapping[str, str]) -> None:
    """python.org's Python for macOS is for both CPUs, and Homebrew's OpenMP for one. So we build for that."""
    if target.endswith("universal2") and not environment.get("ARCHFLAGS"):
        release = target.split("-")[1]
        release = "11.0" if machine == "arm64" and release.startswith("10.") else release
        environment["ARCHFLAGS"] = f"-arch {machine}"
        environment["_PYTHON_HOST_PLATFORM"] = f"macosx-{release}-{machine}"  # the wheel's tag


def variants_for(target: str, archflags: str | None) -> list[str]:
    """`target` is a platform's name, such as "win-amd64". Only macOS heeds ARCHFLAGS."""
    cpus = archflags if archflags and target.startswith("macosx") else target
    intel = any(name in cpus for name in ("x86_64", "amd64", "universal2"))
    arm = any(name in cpus for name in ("aarch64", "arm64", "universal2"))
    return ["baseline", *(["avx2", "avx512"] if intel else []), *(["neon"] if arm else [])]


def flags_for(variant: str | None, compiler: str, target: str, variants: list[str]) -> list[str]:
    """`compiler` is "msvc", "clang" or "gcc". None is the variant of a plain module."""
    plain_c = ["-DTEXTMODELS_BASELINE"] if variant == "baseline" else []
    if compiler == "msvc":
        return ["/O2", *plain_c, *([f"/arch:{variant.upper()}"] if variant in INTEL_FLAGS else [])]
    vector = INTEL_FLAGS.get(variant or "", [])
    if {"avx2", "neon"} <= {*variants}:  # Each module is then compiled for both CPUs at once.
        vector = [part for flag in vector for part in ("-Xarch_x86_64", flag)]
    own = ["-fno-inline-functions-called-once"] if compiler == "gcc" else []
    if compiler == "gcc" and target.startswith("win") and vector:  # It cannot align the stack for AVX there.
        own.append("-Wa,-muse-unaligned-vector-move")
    return [*GCC_FLAGS, *SANITIZERS, *(CHECKED_FLAGS if CHECKED else ["-O3", "-g0"]), *own, *plain_c, *vector]


def openmp_choices(target: str) -> Iterator[tuple[list[str], list[str]]]:
    """Flags to compile and to link with. Apple's compiler has no library, so the usual ones are tried."""
    yield ["-fopenmp"], ["-fopenmp"]
    if not target.startswith("macosx"):
        return
    yield ["-Xpreprocessor", "-fopenmp"], ["-lomp"]
    homebrew = filter(None, [os.environ.get("HOMEBREW_PREFIX"), "/opt/homebrew", "/usr/local"])
    prefixes = [sys.base_prefix, *(f"{prefix}/opt/libomp" for prefix in homebrew)]  # The first is conda's.
    macports = "/opt/local/include/libomp", "/opt/local/lib/libomp"
    for include, lib in [*((f"{prefix}/include", f"{prefix}/lib") for prefix in prefixes), macports]:
        if Path(include, "omp.h").exists():
            yield ["-Xpreprocessor", "-fopenmp", f"-I{include}"], [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lomp"]


def extension(name: str, source: Path) -> Extension:
    macros = {"TEXTMODELS_INLINE_ALL": "1"} | ({"Py_LIMITED_API": "0x030B0000"} if STABLE_ABI else {})
    if not CHECKED:  # Python's own flags define it too, but CFLAGS in the environment replaces those.
        macros["NDEBUG"] = "1"
    return Extension(
        "textmodels._ext." + name.replace("/", "."),
        [source.as_posix()],
        include_dirs=[HEADERS.as_posix(), SOURCES.as_posix()],
        depends=[path.as_posix() for path in sorted(Path("textmodels").rglob("*.h"))],
        define_macros=list(macros.items()),
        py_limited_api=STABLE_ABI,
    )


def extensions(variants: list[str]) -> list[Extension]:
    modules = [extension(name, SOURCES / f"{name}.pyx") for name in PLAIN_MODULES]
    GENERATED.mkdir(parents=True, exist_ok=True)
    modules.append(extension("views", GENERATED / "views.c"))  # Cython's memoryview code, shared
    for name in VECTOR_MODULES:
        for variant in variants:
            if variant == "avx512" and name not in WIDE_MODULES:
                continue
            stub = GENERATED / f"{name}_{variant}.pyx"
            if not stub.exists():
                stub.parent.mkdir(exist_ok=True)
                stub.write_text(f'include "{(SOURCES / name).as_posix()}.pyx"\n')
            modules.append(extension(f"{name}_{variant}", stub))
    return modules


def target_and_variants() -> tuple[str, list[str]]:
    return sysconfig.get_platform(), variants_for(sysconfig.get_platform(), os.environ.get("ARCHFLAGS"))


class BuildKernels(build_ext):
    """Chooses the flags once the compiler is known. Without OpenMP every kernel runs on one thread."""

    def build_extensions(self) -> None:
        (target, variants), compiler = target_and_variants(), self.compiler_name()
        compile_flags, link_flags = self.openmp_flags(compiler, target) if OPENMP != "0" else ([], [])
        for module in self.extensions:
            variant = next((variant for variant in variants if module.name.endswith(f"_{variant}")), None)
            module.extra_compile_args = flags_for(variant, compiler, target, variants) + compile_flags
            module.extra_link_args = SANITIZERS + link_flags
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()

    def get_ext_filename(self, fullname: str) -> str:
        """Also where the build for Windows runs on another system."""
        name = super().get_ext_filename(fullname)
        return name.replace(".abi3.so", ".pyd") if sysconfig.get_platform().startswith("win") else name

    def compiler_name(self) -> str:
        if self.compiler.compiler_type == "msvc":
            return "msvc"
        asked = subprocess.run([*self.compiler.compiler_so[:2], "--version"], capture_output=True, text=True)
        return "clang" if "clang" in asked.stdout else "gcc"

    def openmp_flags(self, compiler: str, target: str) -> tuple[list[str], list[str]]:
        if compiler == "msvc":
            return ["/openmp"], []
        probe = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"
        if found := next((flags for flags in openmp_choices(target) if self.builds(probe, *flags)), None):
            return found
        if OPENMP == "1":
            raise CompileError("TEXTMODELS_OPENMP is 1, but this compiler has no OpenMP.")
        self.warn("this compiler has no OpenMP: textmodels will run on one thread")
        return [], []

    def builds(self, program: str, compile_flags: list[str], link_flags: list[str]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "probe.c").write_text(program)
            linking = link_flags + os.environ.get("LDFLAGS", "").split()
            try:
                objects = self.compiler.compile([f"{folder}/probe.c"], folder, extra_postargs=compile_flags)
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=linking)
            except (CompileError, LinkError):
                return False
        return True


if __name__ == "__main__":
    narrow_universal_build(sysconfig.get_platform(), platform.machine(), os.environ)
    setup(
        cmdclass={"build_ext": BuildKernels},
        options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
        ext_modules=cythonize(
            extensions(target_and_variants()[1]),
            build_dir="build/c-checked" if CHECKED else "build/c",
            include_path=["."],
            nthreads=os.cpu_count() if multiprocessing.get_all_start_methods()[0] == "fork" else 0,
            shared_utility_qualified_name="textmodels._ext.views",
            compiler_directives={
                "language_level": 3,
                "boundscheck": CHECKED,
                "wraparound": False,
                "initializedcheck": False,
                "cdivision": True,
                "show_performance_hints": not CHECKED,
            },
        ),
    )
