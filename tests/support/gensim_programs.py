"""Runs a program that was written for gensim, with its imports as they are or replaced."""

import re
from pathlib import Path


def swapped(source):
    source = re.sub(
        r"^(\s*)import gensim$", r"\1import textmodels.compat as gensim", source, flags=re.MULTILINE
    )
    return re.sub(r"^(\s*)from gensim\b", r"\1from textmodels.compat", source, flags=re.MULTILINE)


def program(name, is_swapped):
    source, names = (Path(__file__).parents[1] / f"compat/programs/{name}.py").read_text("utf-8"), {}
    exec(compile(swapped(source) if is_swapped else source, name, "exec"), names)
    return names["main"]
