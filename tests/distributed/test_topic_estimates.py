"""A topic model from a cluster estimates prevalence without its corpus."""

import dask.bag
import numpy as np

import textmodels as tm
from textmodels.distributed import fit


def test_prevalence_is_unshrunk_and_survives_a_checkpoint(client, tmp_path):
    rng, groups = np.random.default_rng(0), np.arange(400) % 2
    texts = [" ".join(f"{'ab'[group]}word{index}" for index in rng.integers(10, size=6)) for group in groups]
    bag, tables = dask.bag.from_sequence(texts, npartitions=4), []
    for _ in range(2):  # The second call finds a finished checkpoint.
        model = tm.LDA(2, alpha=0.5, epochs=12, optimize_priors=False)
        tables.append(fit(model, bag, client, checkpoint=tmp_path / "run").prevalence(groups))
    assert tables[0] == tables[1] == model.prevalence(groups, corpus=texts)
    assert model.doc_topic_.max() < 0.93
    np.testing.assert_allclose(np.sort(tables[0]["share"]), [0, 0, 1, 1], atol=0.03)
