"""Doc2Vec, in its two steps, and vectors for later documents."""

from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.utils import simple_preprocess


def main(documents, held_out, **options):
    tagged = [TaggedDocument(simple_preprocess(text), [number]) for number, text in enumerate(documents)]
    model = Doc2Vec(workers=2, **options)
    model.build_vocab(tagged)
    model.train(tagged, total_examples=model.corpus_count, epochs=model.epochs)
    return {
        "vectors": [model.dv[number] for number in range(len(tagged))],
        "later": [model.infer_vector(simple_preprocess(text)) for text in held_out],
    }
