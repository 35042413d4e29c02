"""pyLDAvis's picture of a topic model as one file that needs no network."""

import importlib
import json
from importlib.resources import files
from types import ModuleType
from typing import Any

import numpy as np

from .._utils.types import Doubles, Key, State

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head><meta charset="utf-8"><title>Topics</title><style>{style}</style></head>
<body>
<div id="topics"></div>
<script>{d3}</script>
<script>{ldavis}</script>
<script>new LDAvis("#topics", {data});</script>
</body>
</html>
"""


def pyldavis(feature: str) -> ModuleType:
    """Its package asks for gensim, which we do not need, and which Python 3.15 cannot install."""
    try:
        return importlib.import_module("pyLDAvis")
    except ImportError as error:
        raise ImportError(
            f"{feature} needs pyLDAvis: run `pip install --no-deps pyLDAvis` and "
            "`pip install pandas scikit-learn jinja2 numexpr funcy`."
        ) from error


def prepared(
    topic_word: Doubles,
    doc_topic: Doubles,
    lengths: Doubles,
    words: list[Key],
    frequencies: Doubles,
    options: State,
) -> Any:
    if len(topic_word) < 2:
        raise ValueError("pyLDAvis needs at least two topics.")
    prepare = pyldavis("to_pyldavis").prepare
    defaults = {"sort_topics": False, "n_jobs": 1, "mds": _principal_coordinates}
    return prepare(topic_word, doc_topic, lengths, list(map(str, words)), frequencies, **defaults | options)


def _principal_coordinates(topic_word: Any) -> Doubles:
    """Of the Jensen-Shannon divergences. pyLDAvis uses `eig`, which gives complex numbers in NumPy 2.5."""
    from scipy.spatial.distance import pdist, squareform

    squares = squareform(pdist(np.asarray(topic_word), "jensenshannon")) ** 4
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    return np.asarray(vectors[:, :-3:-1] * np.sqrt(values[:-3:-1].clip(0)))


def render_pyldavis_page(prepared_data: Any) -> str:
    """Return the HTML of pyLDAvis's `PreparedData`. Topics are numbered from 1."""
    data = json.dumps(json.loads(prepared_data.to_json()))
    names = {"style": "ldavis.v1.0.0.css", "d3": "d3.v5.min.js", "ldavis": "ldavis.v3.0.0.js"}
    parts = {part: (files("pyLDAvis") / "js" / name).read_text("utf-8") for part, name in names.items()}
    # Version 3.4 misnames its axis, which then keeps its first scale under every topic's bars.
    parts["ldavis"] = parts["ldavis"].replace('.attr("x", "xaxis")', '.attr("class", "xaxis")')
    return _PAGE.format(data=data.replace("<", "\\u003c"), **parts)  # A word may be "</script>".
