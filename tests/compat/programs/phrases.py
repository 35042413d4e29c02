"""From phrases to Word2Vec."""

from gensim.models import Phrases, Word2Vec
from gensim.models.phrases import Phraser


def main(sentences, **options):
    bigrams = Phraser(Phrases(sentences, min_count=5, threshold=30, connector_words={"of", "the", "and"}))
    trigrams = Phrases(bigrams[sentences], min_count=5, threshold=0.7, scoring="npmi").freeze()
    joined = [trigrams[bigrams[sentence]] for sentence in sentences]
    model = Word2Vec(joined, workers=2, **options)
    return {"phrases": [bigrams.phrasegrams, trigrams.phrasegrams], "joined": joined, "wv": model.wv}
