"""LDA with coherence."""

import gensim
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel


def main(documents, held_out, num_topics=20, **options):
    texts = [gensim.utils.simple_preprocess(text, deacc=True, min_len=3) for text in documents]
    dictionary = Dictionary(texts)
    dictionary.filter_extremes(no_below=5, no_above=0.1)
    corpus = [dictionary.doc2bow(text) for text in texts]
    lda = gensim.models.ldamodel.LdaModel(corpus, num_topics, dictionary, random_state=0, **options)
    later = [dictionary.doc2bow(gensim.utils.simple_preprocess(text)) for text in held_out]
    return {
        "topics": lda.print_topics(),
        "c_v": CoherenceModel(lda, texts=texts, dictionary=dictionary, topn=10).get_coherence(),
        "NPMI": CoherenceModel(lda, texts=texts, coherence="c_npmi", topn=10).get_coherence(),
        "bound": lda.log_perplexity(later, total_docs=len(corpus)),
        "vectors": gensim.matutils.corpus2dense(lda[corpus], num_topics).T,
        "later": gensim.matutils.corpus2dense([lda.get_document_topics(bag) for bag in later], num_topics).T,
    }
