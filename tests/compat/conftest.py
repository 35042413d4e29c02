from types import SimpleNamespace

import numpy as np
import pytest

from textmodels import compat


@pytest.fixture(scope="session")
def lee(data):
    """300 news stories."""
    import gensim

    documents = data("corpora/lee_background.cor").read_text("utf-8").splitlines()
    texts = list(map(gensim.utils.simple_preprocess, documents))
    dictionary = gensim.corpora.Dictionary(texts)
    dictionary.filter_extremes(3, 0.3)
    return SimpleNamespace(
        documents=documents, texts=texts, words=dictionary, bags=list(map(dictionary.doc2bow, texts))
    )


def assert_same(ours, theirs, tolerance):
    if hasattr(theirs, "toarray"):
        ours, theirs = ours.toarray(), theirs.toarray()
    if isinstance(theirs, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance)
    elif isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        assert_same([ours[key] for key in theirs], list(theirs.values()), tolerance)
    elif isinstance(theirs, list | tuple):
        assert isinstance(ours, type(theirs)) and len(ours) == len(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, tolerance)
    elif isinstance(theirs, float | np.floating):
        assert abs(ours - theirs) <= tolerance * max(1, abs(theirs)) or ours == theirs
    else:
        assert ours == theirs


@pytest.fixture
def alike():
    """Holds what a job returns with `compat` against what it returns with gensim."""
    import gensim

    return lambda job, tolerance=1e-9: assert_same(job(compat), job(gensim), tolerance)
