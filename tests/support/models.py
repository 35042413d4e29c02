"""A factory for each estimator, its training data, and its fitted attributes."""

import numpy as np

import textmodels as tm
from tests.support.samples import labels_of, planted_edges, planted_text

TEXTS = planted_text()
LABELS = labels_of(TEXTS)  # All but classifiers ignore them.
MODELS = {
    "skip-gram": lambda: tm.Word2Vec(8, epochs=3, workers=1),
    "cbow": lambda: tm.Word2Vec(8, sg=False, epochs=3, workers=1),
    "hierarchical": lambda: tm.Word2Vec(8, objective="hierarchical", bias=True, epochs=3, workers=1),
    "tied nce": lambda: tm.Word2Vec(8, objective="nce", tied=True, window="sentence", epochs=3, workers=1),
    "fasttext": lambda: tm.FastText(8, min_n=2, epochs=3, workers=1),
    "dbow": lambda: tm.Doc2Vec(8, epochs=3, workers=1),
    "dm": lambda: tm.Doc2Vec(8, dm=True, epochs=3, workers=1),
    "node2vec": lambda: tm.Node2Vec(8, walks=2, length=20, q=2, epochs=3, workers=1),
    "item2vec": lambda: tm.Item2Vec(8, epochs=3, workers=1),
    "phrases": lambda: tm.Phrases(min_count=2, threshold=0, workers=1),
    "cooccurrence": lambda: tm.Cooccurrence(workers=1),
    "glove": lambda: tm.GloVe(8, epochs=3, workers=1),
    "glove by full gradient": lambda: tm.GloVe(8, optimizer="gd", epochs=3, workers=1),
    "pmi": lambda: tm.PMIEmbedding(8, workers=1),
    "tfidf": lambda: tm.TfIdf(workers=1),
    "bigrams": lambda: tm.TfIdf(ngram_range=(1, 2), workers=1),
    "bm25": lambda: tm.BM25(workers=1),
    "lsi": lambda: tm.LSI(4, workers=1),
    "naive bayes": lambda: tm.NaiveBayes(workers=1),
    "labeled lda": lambda: tm.LabeledLDA(extra_topics=2, epochs=3, workers=1),
    "lda": lambda: tm.LDA(4, epochs=3, workers=1),
}


def data_for(model, **options):
    """As many edges or texts as there are labels."""
    return planted_edges(**options)[:300] if isinstance(model, tm.Node2Vec) else planted_text(**options)


def plain(value):
    if isinstance(value, tm.KeyedVectors):
        return list(value), value.vectors.tolist(), plain(value.counts)
    if hasattr(value, "toarray"):
        return value.toarray().tolist()
    return value.tolist() if isinstance(value, np.ndarray) else value


def learned(model):
    names = [name for name in dir(model) if name in ("wv", "dv") or (name.endswith("_") and name[0] != "_")]
    assert len(names) > 1
    return {name: plain(getattr(model, name)) for name in names}
