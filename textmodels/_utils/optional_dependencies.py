"""Libraries that only some features need."""

import importlib
from types import ModuleType

_PACKAGES = {
    "text": "PyStemmer simplemma stopwordsiso",
    "plot": "matplotlib arviz fast-sugiyama",
    "dask": "distributed fsspec",
    "tables": "pyarrow python-calamine",
    "stats": "patsy",
    "gensim": "gensim",
}


def require(module: str, feature: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{feature} needs the `{extra}` extra: run `pip install {_PACKAGES[extra]}`."
        ) from error
