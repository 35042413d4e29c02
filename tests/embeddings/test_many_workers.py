"""Word2vec under the schedule of a large machine, which one thread imitates."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import textmodels as tm
from textmodels._ext.common import runtime
from textmodels.embeddings.word2vec import trainer

SCRIPT = """
import textmodels as tm
from textmodels.embeddings.word2vec import trainer
trainer._TOKENS_PER_THREAD = 1
corpus = tm.load({path!r})
print([tm.Word2Vec(32, sg={sg}, epochs=2, workers=n).fit(corpus).loss_[-1] for n in (1, 128)])
"""


@pytest.mark.skipif(not runtime.OPENMP, reason="needs OpenMP")
@pytest.mark.parametrize("sg", [True, False])
def test_stale_hot_rows_do_not_raise_the_loss(articles, sg, tmp_path):
    articles.save(path := tmp_path / "corpus")
    command = [sys.executable, "-c", SCRIPT.format(path=str(path), sg=sg)]
    one, many = json.loads(subprocess.check_output(command, env=os.environ | {"OMP_THREAD_LIMIT": "1"}))
    assert many != one
    assert many == pytest.approx(one, rel=0.04)


@pytest.mark.parametrize("objective", ["negative", "hierarchical"])
def test_equally_frequent_keys_are_trained_alike(objective, monkeypatch):
    monkeypatch.setattr(trainer, "_TOKENS_PER_THREAD", 1)
    rng = np.random.default_rng(0)
    rows = 30 * rng.integers(30, size=(20_000, 1)) + rng.integers(30, size=(20_000, 20))
    model = tm.Word2Vec(16, sg=False, objective=objective, epochs=1, workers=30).fit(tm.Corpus(rows))
    norms = np.linalg.norm(model.wv.vectors, axis=1)
    assert norms[:16].mean() == pytest.approx(norms[16:].mean(), rel=0.2)
