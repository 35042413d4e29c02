"""FastText, and the neighbours of a word that it has not seen."""

from gensim.models.fasttext import FastText


def main(sentences, unseen="governmnet", **options):
    model = FastText(workers=2, **options)
    model.build_vocab(corpus_iterable=sentences)
    model.train(corpus_iterable=sentences, total_examples=model.corpus_count, epochs=model.epochs)
    return {"wv": model.wv, "neighbours": [word for word, _ in model.wv.most_similar(unseen)]}
