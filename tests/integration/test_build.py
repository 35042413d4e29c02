"""The choices of the build on platforms that are not here, and what runs when a build lacks something."""

import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import textmodels as tm
from tests.support.samples import run_python
from textmodels import _ext
from textmodels._utils import threads
from textmodels._utils.memory import memory_limit

INTEL, ARM = ["baseline", "avx2", "avx512"], ["baseline", "neon"]
windows = pytest.mark.skipif(sys.platform != "win32", reason="only on Windows")


@pytest.fixture(scope="module")
def build():
    return runpy.run_path(str(Path(__file__).parents[2] / "setup.py"))


@pytest.mark.parametrize(
    ("target", "machine", "archflags", "variants", "tag"),
    [
        ("macosx-10.9-universal2", "arm64", None, ARM, "macosx-11.0-arm64"),
        ("macosx-10.9-universal2", "x86_64", None, INTEL, "macosx-10.9-x86_64"),
        ("macosx-10.15-universal2", "arm64", "-arch x86_64", INTEL, None),
        ("macosx-10.9-universal2", "arm64", "-arch arm64 -arch x86_64", [*INTEL, "neon"], None),
        ("macosx-14.0-arm64", "arm64", None, ARM, None),
        ("macosx-11.0-arm64", "x86_64", "-arch arm64", ARM, None),
        ("linux-aarch64", "aarch64", None, ARM, None),
        ("linux-x86_64", "x86_64", "-arch arm64", INTEL, None),
        ("linux-ppc64le", "ppc64le", None, ["baseline"], None),
        ("win-amd64", "AMD64", None, INTEL, None),
        ("win-arm64", "ARM64", None, ARM, None),
    ],
)
def test_each_platform_gets_its_variants(build, target, machine, archflags, variants, tag):
    environment = {"ARCHFLAGS": archflags} if archflags else {}
    build["narrow_universal_build"](target, machine, environment)
    assert environment.get("_PYTHON_HOST_PLATFORM") == tag
    assert build["variants_for"](tag or target, environment.get("ARCHFLAGS")) == variants


def test_each_compiler_gets_its_flags(build):
    flags = build["flags_for"]
    assert flags("avx512", "msvc", "win-amd64", INTEL) == ["/O2", "/arch:AVX512"]
    assert {"-mavx2", "-Wa,-muse-unaligned-vector-move"} <= {*flags("avx2", "gcc", "win-amd64", INTEL)}
    both = flags("avx2", "clang", "macosx-10.9-universal2", [*INTEL, "neon"])
    assert {both[at - 1] for at, flag in enumerate(both) if flag.startswith("-m")} == {"-Xarch_x86_64"}


def test_homebrews_openmp_is_tried_on_macos(build, tmp_path, monkeypatch):
    (tmp_path / "opt/libomp/include").mkdir(parents=True)
    (tmp_path / "opt/libomp/include/omp.h").touch()
    monkeypatch.setenv("HOMEBREW_PREFIX", str(tmp_path))
    wanted = [f"-L{tmp_path}/opt/libomp/lib", f"-Wl,-rpath,{tmp_path}/opt/libomp/lib", "-lomp"]
    assert wanted in [linking for _, linking in build["openmp_choices"]("macosx-14.0-arm64")]
    assert len(list(build["openmp_choices"]("linux-x86_64"))) == 1


def test_a_slow_build_runs_and_says_so_once(monkeypatch, request):
    request.addfinalizer(threads._warn_of_a_slow_build.cache_clear)
    threads._warn_of_a_slow_build.cache_clear()
    monkeypatch.setattr(_ext.runtime, "OPENMP", 0)
    monkeypatch.setattr(_ext.runtime, "has_avx2", lambda: True)
    monkeypatch.setattr(_ext, "_FOLDER", Path(__file__).parent)
    monkeypatch.delenv("TEXTMODELS_ISA", raising=False)
    assert _ext._chosen_isa() == "baseline"
    with pytest.warns(RuntimeWarning) as caught:
        threads.thread_count(), threads.thread_count(4)
    first, second = (str(warning.message) for warning in caught)
    assert "without OpenMP" in first and "lacks the avx" in second


@pytest.mark.parametrize(
    ("release", "expected"),
    [("20.6.0", "avx2"), ("21.2.0", "avx2"), ("21.3.0", "avx512"), ("24.0.0", "avx512")],
)
def test_avx512_needs_macos_12_2(monkeypatch, release, expected):
    monkeypatch.setattr(_ext, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(_ext, "os", SimpleNamespace(uname=lambda: SimpleNamespace(release=release)))
    monkeypatch.setattr(_ext.runtime, "has_avx512", lambda: True)
    monkeypatch.setattr(_ext.runtime, "has_avx2", lambda: True)
    assert _ext.cpu_isas()[0] == expected


def test_assertions_are_compiled_only_into_the_checked_build(build):
    macros = dict(build["extension"]("common/alias", Path("alias.pyx")).define_macros)
    assert ("NDEBUG" in macros) != build["CHECKED"]


def test_the_memory_limit_is_known():
    assert 1e8 < memory_limit() < 1e14


def test_pictures_and_the_report_need_neither_gensim_nor_pyldavis(tmp_path):
    code = """
        import sys
        sys.modules["gensim"] = sys.modules["pyLDAvis"] = None
        import textmodels as tm
        texts = [f"{'cat dog' if i % 2 else 'tax law'} " * 5 for i in range(20)]
        model = tm.LDA(2, epochs=5, max_df=1.0).fit(texts)
        model.report(sys.argv[1], texts)
        tm.plot.topics(model)
        try:
            model.to_pyldavis()
        except ImportError as error:
            print(error)
    """
    assert "pip install --no-deps pyLDAvis" in run_python(code, tmp_path / "report.html", MPLBACKEND="agg")
    assert "tax" in (tmp_path / "report.html").read_text("utf-8")


def test_saving_over_a_mapped_file_works_or_says_why_not(tmp_path):
    path = tmp_path / "мои vectors é"
    tm.KeyedVectors(["a"], [[1, 2]]).save(path)
    mapped = tm.load(path, mmap=True)
    if os.name == "nt":
        with pytest.raises(PermissionError, match="loaded with mmap=True. The old file is unchanged"):
            mapped.save(path)
    else:
        mapped.save(path)
    assert tm.load(path).vectors.tolist() == [[1, 2]] and list(tmp_path.iterdir()) == [path]


@windows
def test_redirected_output_keeps_any_word(tmp_path):
    tm.KeyedVectors(["кот", "пёс"], [[1, 2], [1, 3]]).save(tmp_path / "vectors")
    command = [sys.executable, "-m", "textmodels", "similar", tmp_path / "vectors", "кот"]
    assert subprocess.run(command, capture_output=True).stdout.decode().split()[:2] == ["кот", "пёс"]
