import ast
import re
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path

import networkx
import pytest

import textmodels as tm
from tests.support.samples import run_python

PACKAGE = Path(tm.__file__).parent
LAYERS = [  # A package may import from the layers below its own.
    {"__main__"},
    {"cli", ""},  # "" is `textmodels` itself, whose names lead to any model.
    {"compat", "distributed", "plot"},
    {"model_selection"},
    {"topics", "graphs", "sessions"},
    {"embeddings", "documents", "bayes"},
    {"stats"},
    {"vectors"},
    {"corpus"},
    {"tables"},
    {"base"},
    {"serialization"},
    {"io"},
    {"_utils"},
    {"_ext", "__version__"},
]
# the only model packages that a model package may import
BUILT_ON = {"topics": {"documents"}, "graphs": {"embeddings"}, "sessions": {"embeddings"}}
MODELS = LAYERS[4] | LAYERS[5]
OF_NAMED_TUPLES = {"_asdict", "_fields", "_make", "_replace"}
SAVING_HOOKS = {"_state", "_from_state"}  # Every package overrides these, and only serialization calls them.
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): path.read_text("utf-8")
    for path in sorted(PACKAGE.rglob("*.py"))
    if path != PACKAGE / "__init__.py"
}


def package_of(path):
    return path.split("/")[0].removesuffix(".py")


def layer_of(package):
    return next((i for i, layer in enumerate(LAYERS) if package in layer), 1)


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in OF_NAMED_TUPLES


def imports(path, source):
    """Each name that is imported from this project, as its parts after `textmodels`."""
    home = ".".join(["textmodels", *path.split("/")[:-1]])
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = (
                resolve_name("." * node.level + (node.module or ""), home) if hasattr(node, "level") else ""
            )
            for name in node.names:
                top, *parts = f"{module}.{name.name}".strip(".").split(".")
                if top == "textmodels":
                    yield parts or [""]


def upward_imports(sources):
    for path, source in sources.items():
        own = package_of(path)
        for other, *_ in imports(path, source):
            is_sideways = own in MODELS and other in MODELS and other not in BUILT_ON.get(own, ())
            if (
                other != own
                and (own, other) != ("cli", "")
                and (layer_of(other) <= layer_of(own) or is_sideways)
            ):
                yield f"{path} imports {other or 'textmodels'}"


def is_own_object(node):
    return ast.unparse(node) in ("self", "cls", "super()")


def foreign_private_names(sources):
    """An object's private names are for its own package. A subclass may use those that it inherits."""
    defined = defaultdict(set)
    for path, source in sources.items():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef):
                defined[package_of(path)].add(node.name)
            elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
                defined[package_of(path)].add(node.target.id)
            elif (
                isinstance(node, ast.Attribute)
                and is_own_object(node.value)
                and isinstance(node.ctx, ast.Store)
            ):
                defined[package_of(path)].add(node.attr)
    for path, source in sources.items():
        own = package_of(path)
        allowed = defined[own] if own in ("base", "serialization") else defined[own] - SAVING_HOOKS
        for node in ast.walk(ast.parse(source)):
            is_foreign = isinstance(node, ast.Attribute) and not is_own_object(node.value)
            if is_foreign and is_private(node.attr) and node.attr not in allowed:
                yield f"{path} uses {node.attr}"
        for other, *rest in imports(path, source):
            if other != own and any(map(is_private, rest)):
                yield f"{path} imports {'.'.join([other, *rest])}"


def test_imports_point_down_only():
    assert list(upward_imports(SOURCES)) == []


def find_import_cycles(sources):
    """Return the groups of modules that import each other, also inside functions and for type checking."""
    modules = {tuple(path.removesuffix(".py").removesuffix("/__init__").split("/")): path for path in sources}
    graph = networkx.DiGraph()
    for path, source in sources.items():
        for parts in imports(path, source):
            if imported_path := modules.get(tuple(parts)) or modules.get(tuple(parts[:-1])):
                graph.add_edge(path, imported_path)
    return [sorted(group) for group in networkx.strongly_connected_components(graph) if len(group) > 1]


def test_no_modules_import_each_other():
    assert find_import_cycles(SOURCES) == []


def test_an_import_cycle_is_detected():
    lookup_source = SOURCES["vectors/lookup.py"] + "def f():\n    from .keyed_vectors import KeyedVectors\n"
    cycles = find_import_cycles(SOURCES | {"vectors/lookup.py": lookup_source})
    assert any({"vectors/lookup.py", "vectors/keyed_vectors.py"} <= set(cycle) for cycle in cycles)


def test_no_package_uses_anothers_private_names():
    assert list(foreign_private_names(SOURCES)) == []


@pytest.mark.parametrize(
    ("check", "path", "source"),
    [
        (upward_imports, "corpus/new.py", "from ..vectors import search"),
        (upward_imports, "corpus/new.py", "def f():\n    import textmodels"),
        (upward_imports, "io/new.py", "from .. import LDA"),
        (upward_imports, "topics/new.py", "from ..embeddings.pmi import PMIEmbedding"),
        (upward_imports, "compat/new.py", "import textmodels.distributed.text"),
        (foreign_private_names, "topics/new.py", "corpus._ids"),
        (foreign_private_names, "embeddings/new.py", "model.wv._state()"),
        (foreign_private_names, "cli/new.py", "from ..compat._store import Store"),
        (foreign_private_names, "plot/new.py", "from ..bayes.graph import _reached"),
    ],
)
def test_a_planted_breach_is_found(check, path, source):
    package = {name: text for name, text in SOURCES.items() if package_of(name) == package_of(path)}
    assert [breach.split()[0] for breach in check(package | {path: source})] == [path]


def test_every_public_name_resolves():
    imports_for_type_checkers = re.findall(
        r"import (\w+) as \1", (PACKAGE / "__init__.py").read_text("utf-8")
    )
    assert {*imports_for_type_checkers, "get_include", "load"} == set(tm.__all__)
    assert all(getattr(tm, name).__name__ == name for name in tm.__all__)


def test_word2vec_imports_no_heavy_library():
    code = """
        import sys
        import textmodels as tm
        tm.Word2Vec(4, min_count=1, sample=0).fit(["a b c"]).most_similar("a")
        print({"scipy", "sklearn", "tqdm", "pandas"} & set(sys.modules))
    """
    assert run_python(code) == "set()"
