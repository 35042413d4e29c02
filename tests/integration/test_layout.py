"""The tests mirror the package, and share code only through tests/support."""

import re
from pathlib import Path

import pytest

import textmodels as tm

TESTS_DIRECTORY = Path(__file__).parents[1]
# A regular expression, unlike `ast`, also finds the imports in source strings that subprocesses run.
IMPORT_PATTERN = re.compile(r"^\s*(?:from +(\S+) +import +(\([^)]*|.*)|import +(.*))", re.MULTILINE)
FORBIDDEN_PATTERN = re.compile(r"\.|(benchmarks|conftest)\b|test_|tests\b(?!\.support\b)")


def find_forbidden_imports(source):
    """Return the imported names that are relative, in benchmarks/, or in tests/ outside tests/support."""
    qualified_names = [
        f"{module}.{name}" if module else name
        for module, members, modules in IMPORT_PATTERN.findall(re.sub("#.*", "", source))
        for name in re.findall(r"(?:^|[,(])\s*([\w.*]+)", members or modules)
    ]
    return [name for name in qualified_names if FORBIDDEN_PATTERN.match(name)]


def test_tests_import_no_test_conftest_or_benchmark():
    violations = [
        f"{path.relative_to(TESTS_DIRECTORY)} imports {name}"
        for path in sorted(TESTS_DIRECTORY.rglob("*.py"))
        for name in find_forbidden_imports(path.read_text("utf-8"))
    ]
    assert violations == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from tests.conftest import EXAMPLES", ["tests.conftest.EXAMPLES"]),
        ("from tests import (\n    support,\n    conftest,\n)", ["tests.conftest"]),
        ("import os, tests.topics.test_lda as lda", ["tests.topics.test_lda"]),
        ("def run():\n    from benchmarks.kernels import jobs", ["benchmarks.kernels.jobs"]),
        ("from .test_lda import TEXTS", [".test_lda.TEXTS"]),
        ("CODE = '''\nimport conftest\n'''", ["conftest"]),
        ("from tests.support import samples\nimport tests.support.networks, textmodels", []),
    ],
)
def test_forbidden_imports_are_detected(source, expected):
    assert find_forbidden_imports(source) == expected


def test_each_package_has_a_test_directory():
    packages = {path.parent.name.lstrip("_") for path in Path(tm.__file__).parent.glob("*/__init__.py")}
    directories = {path.parent.name for path in TESTS_DIRECTORY.rglob("test_*.py")}
    assert directories == packages | {"integration", "backward_compatibility"}
