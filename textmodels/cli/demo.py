"""`textmodels demo`: trains on the prose in Python's own source, which needs no download."""

import os
import re
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

import textmodels as tm

from . import common
from .common import Arguments, Commands

_WORDS = ("socket", "directory", "integer", "thread", "exception", "month", "encoding", "list")
_SKIPPED = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}
_PROSE = re.compile(r'"""(.*?)"""|((?:^[ \t]*#[^\n]*\n)+)', re.DOTALL | re.MULTILINE)


def register(commands: Commands) -> None:
    common.add_run_options(common.add_command(commands, "demo", demo), bar=True)


def demo(arguments: Arguments) -> None:
    """Train word2vec on the documentation strings and comments of Python's standard library."""
    library = Path(sysconfig.get_path("stdlib"))
    corpus = tm.Corpus(_prose(library), tokenizer=tm.Tokenizer(min_length=2))
    if corpus.n_tokens < 50_000:
        raise FileNotFoundError(f"The demo reads Python's source files, and {library} has too few of them.")
    options = common.given(arguments, ["seed", "workers", "progress"])
    start = time.perf_counter()
    model = tm.Word2Vec(epochs=30, min_count=15, **options).fit(corpus)
    seconds = time.perf_counter() - start
    found = {word: model.most_similar(word, topn=6) for word in _WORDS if word in model.wv}
    lines = [
        f"Trained {model.epochs} epochs on {corpus.n_tokens:,} words of Python's documentation strings "
        f"and comments in {seconds:.1f} s.\n",
        *(f"{word:>10}: {', '.join(str(key) for key, _ in near)}" for word, near in found.items()),
        "\nOn your own text: textmodels train my.txt -o my.safetensors",
    ]
    common.report(arguments, found, lines)


def _prose(library: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(library):
        subfolders[:] = sorted(set(subfolders) - _SKIPPED)
        for name in sorted(names):
            if name.endswith(".py"):
                source = Path(folder, name).read_text("utf-8", errors="replace")
                yield from (docstring or comment for docstring, comment in _PROSE.findall(source))
