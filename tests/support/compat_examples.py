"""A small one of each of `compat`'s classes that can be saved, and what it answers."""

import numpy as np

from textmodels.compat import corpora, models, similarities

TEXTS = [
    text.split() for text in ["new york is big", "new york is old", "a café is small", "a café is old"] * 3
]
WORDS = corpora.Dictionary(TEXTS)
BAGS = list(map(WORDS.doc2bow, TEXTS))
SMALL = {"vector_size": 3, "min_count": 1, "sample": 0, "workers": 1, "epochs": 2}
ADAPTERS = {
    "Dictionary": lambda: WORDS,
    "Doc2Vec": lambda: models.Doc2Vec([models.doc2vec.TaggedDocument(t, [t[0], 1]) for t in TEXTS], **SMALL),
    "FastText": lambda: models.FastText(TEXTS, bucket=50, **SMALL),
    "FastTextKeyedVectors": lambda: ADAPTERS["FastText"]().wv,
    "FrozenPhrases": lambda: ADAPTERS["Phrases"]().freeze(),
    "LdaModel": lambda: models.LdaModel(BAGS, 2, WORDS, alpha="auto", random_state=0),
    "LdaMulticore": lambda: models.LdaMulticore(BAGS, 2, random_state=0),
    "LsiModel": lambda: models.LsiModel(BAGS, 2, WORDS),
    "MatrixSimilarity": lambda: similarities.MatrixSimilarity(BAGS),
    "Phrases": lambda: models.Phrases(TEXTS, 1, 0.5, scoring="npmi", connector_words={"is"}),
    "Similarity": lambda: similarities.Similarity(None, BAGS, len(WORDS), num_best=2),
    "SparseMatrixSimilarity": lambda: similarities.SparseMatrixSimilarity(BAGS),
    "TfidfModel": lambda: models.TfidfModel(dictionary=WORDS, wlocal=np.sqrt),
    "Word2Vec": lambda: models.Word2Vec(TEXTS, hs=1, **SMALL),
    "Word2Vec.annotated": lambda: add_note(models.Word2Vec(TEXTS, **SMALL)),
}


def add_note(model):
    model.note = {"ids": np.arange(3), "words": WORDS, "function": np.sqrt}
    return model


def class_of(name):
    homes = corpora, models, models.phrases, models.fasttext, similarities
    class_name = name.partition(".")[0]
    return next(vars(home)[class_name] for home in homes if class_name in vars(home))


def answers(thing):
    """As lists, with numbers rounded so that they are the same on every CPU."""

    def rounded(values):
        return np.round(np.array(values, float), 3).tolist()

    if isinstance(thing, corpora.Dictionary):
        return [
            list(thing.values()),
            rounded(thing.doc2bow(TEXTS[2])),
            list(thing.dfs.values()),
            thing.num_docs,
        ]
    if isinstance(thing, models.Doc2Vec):
        return [thing.dv.index_to_key, rounded(thing.dv.vectors), rounded(thing.syn1neg), thing.dm]
    if isinstance(thing, models.FastText):
        return rounded(thing.wv[["york", "yorks"]])
    if isinstance(thing, models.KeyedVectors):
        return rounded(thing[["york", "yorks"]])
    if note := getattr(thing, "note", None):
        return [note["ids"].tolist(), note["words"].token2id, note["function"].__name__]
    if isinstance(thing, models.Word2Vec):
        return rounded([*thing.wv.vectors, *thing.syn1neg, *thing._second_loss.nodes])
    if hasattr(thing, "analyze_sentence"):
        return list(thing[TEXTS[:3]])
    return [rounded(thing[BAGS[2]]), [thing.print_topic(0, 2)] if hasattr(thing, "print_topic") else []]
