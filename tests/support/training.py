"""Training runs that use two threads, for tests and their subprocesses."""

from functools import cache

import textmodels as tm
from tests.support.networks import grid
from tests.support.samples import planted_rows, several_threads


@cache
def long_text():
    """Enough tokens and distinct words that every model uses two threads."""
    return tm.Corpus(planted_rows(20_000, size=100))


def threaded(train):
    def checked():
        corpus = long_text()
        with several_threads():
            return train(corpus)

    return checked


TRAINING = {
    "word2vec": threaded(
        lambda text: tm.Word2Vec(8, epochs=1, deterministic=True, workers=2).fit(text).wv.vectors
    ),
    "glove": threaded(lambda text: tm.GloVe(8, epochs=2, workers=2).fit(text).wv.vectors),
    "lsi": threaded(lambda text: tm.LSI(4, workers=2).fit_transform(text[:2000])),
    "lda": threaded(lambda text: tm.LDA(4, epochs=2, max_df=1.0, workers=2).fit_transform(text)),
    "gibbs": threaded(lambda _: grid(4).gibbs(samples=2000, workers=2).samples["g3_3"]),
}
