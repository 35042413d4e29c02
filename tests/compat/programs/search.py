"""From a dictionary to TF-IDF to LSI to similarity."""

import tempfile

from gensim import corpora, models, similarities
from gensim.parsing.preprocessing import remove_stopwords, stem_text
from gensim.utils import simple_preprocess

STOP_WORDS = {"the", "of", "and", "to", "in", "is", "that", "it", "for", "on", "you", "this"}


def main(documents, num_topics=200):
    texts = [simple_preprocess(stem_text(remove_stopwords(text, STOP_WORDS))) for text in documents]
    dictionary = corpora.Dictionary(texts)
    dictionary.filter_extremes(no_below=3, no_above=0.5)
    with tempfile.TemporaryDirectory() as folder:
        corpora.MmCorpus.serialize(f"{folder}/bags.mm", (dictionary.doc2bow(text) for text in texts))
        corpus = corpora.MmCorpus(f"{folder}/bags.mm")
        tfidf = models.TfidfModel(corpus)
        lsi = models.LsiModel(tfidf[corpus], id2word=dictionary, num_topics=num_topics, random_seed=0)
        by_terms = similarities.SparseMatrixSimilarity(tfidf[corpus], num_features=len(dictionary))
        by_factors = similarities.MatrixSimilarity(lsi[tfidf[corpus]], num_features=num_topics)
        queries = [tfidf[dictionary.doc2bow(text)] for text in texts[:500]]
        return {
            "ids": dictionary.token2id,
            "bags": list(corpus),
            "weights": queries,
            "factors": lsi.get_topics(),
            "singular values": lsi.projection.s,
            "by terms": [by_terms[query] for query in queries],
            "by factors": [by_factors[lsi[query]] for query in queries],
        }
