import dask.bag
import numpy as np

import textmodels as tm
from tests.support.samples import planted_rows

ON_LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "dashboard_address": "127.0.0.1:0",
    "threads_per_worker": 1,
    "silence_logs": "WARNING",
}
ROWS = planted_rows()
WALKS = dask.bag.from_sequence(ROWS.tolist(), npartitions=4)
MODELS = {
    "word2vec": lambda: tm.Word2Vec(16, epochs=3, sample=0),
    "fasttext": lambda: tm.FastText(16, epochs=3, sample=0, min_n=2, max_n=3),
    "glove": lambda: tm.GloVe(16, epochs=3),
    "lda": lambda: tm.LDA(4, epochs=3, max_df=1.0),
}


def learned(model):
    if isinstance(model, tm.LDA):
        return model.topic_word_.tolist(), model.doc_topic_.tolist(), model.log_likelihood_
    return model.wv.vectors.tolist(), model.context_vectors_.vectors.tolist(), model.loss_


def assert_same_tfidf(found, expected):
    assert (found.words_, found.tokenizer_) == (expected.words_, expected.tokenizer_)
    np.testing.assert_array_equal(found.idf_, expected.idf_)
    np.testing.assert_array_equal(found._documents.toarray(), expected._documents.toarray())
