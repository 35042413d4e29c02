"""Release 459fdeb laid the state of GloVe and LDA out by threads, but only on input too large to store."""

import json
import lzma
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import textmodels as tm

SAVED = Path(__file__).parents[1] / "saved/threaded-459fdeb"


def counts(size):
    rows, columns = np.indices((size, size))
    return 1 + (rows * columns + columns**2) % 7 * (rows % 2 == columns % 2)


def glove(**options):
    """The release gave its four threads 8 groups, and they would now get 4."""
    counted = tm.Cooccurrence.from_matrix(counts(1400)[:, :190], range(1400), range(190))
    return tm.GloVe(2, epochs=1, workers=options.pop("workers")).fit(counted, **options).wv.vectors[::50]


def lda(num_topics=2, **options):
    model = tm.LDA(num_topics, epochs=9, min_df=1, max_df=1.0, workers=options.pop("workers"))
    return model.fit(scipy.sparse.csr_matrix(counts(210)), **options).topic_word_[:2, ::10]


def sparse_lda(**options):
    return lda(300, **options)


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("fit", [glove, lda, sparse_lda])
def test_a_finished_checkpoint_gives_the_releases_model(fit, workers, tmp_path):
    stored, path = SAVED / fit.__name__, tmp_path / "checkpoint"
    path.write_bytes(lzma.decompress(stored.with_suffix(".xz").read_bytes()))
    expected = json.loads(stored.with_suffix(".json").read_text())
    np.testing.assert_allclose(fit(workers=workers, checkpoint=path), expected, rtol=1e-6)


@pytest.mark.parametrize(
    "model", [tm.GloVe(2, epochs=3), tm.LDA(2, epochs=3, min_df=1, max_df=1.0)], ids=type
)
def test_a_new_checkpoint_resumes_with_other_threads(model, tmp_path):
    is_lda, path = isinstance(model, tm.LDA), tmp_path / "checkpoint"
    data = (
        scipy.sparse.csr_matrix(counts(270))
        if is_lda
        else tm.Cooccurrence.from_matrix(counts(520), range(520))
    )

    def result(workers, **options):
        model.set_params(workers=workers).fit(data, **options)
        return model.topic_word_ if is_lda else model.wv.vectors

    result(7, checkpoint=path, callback=lambda *_: True)
    assert np.array_equal(result(2, checkpoint=path), result(7))


if __name__ == "__main__":  # Run once with the release, to record the files.
    for fit in glove, lda, sparse_lda:
        stored, path = SAVED / fit.__name__, Path(sys.argv[1], fit.__name__)
        stored.with_suffix(".json").write_text(json.dumps(fit(workers=4, checkpoint=path).tolist()))
        stored.with_suffix(".xz").write_bytes(lzma.compress(path.read_bytes()))
