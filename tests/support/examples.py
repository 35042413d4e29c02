"""Small objects of every kind that users store, and all that the public interface shows of one.

This file uses public names only, so that it runs under any release.
"""

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

import textmodels as tm
from textmodels import compat

SAVED = Path(__file__).parents[1] / "saved"
TEXTS = ["The café opens early", "", "the cafés open late"] * 5
LABELS = ["early", "none", "late"] * 5
SENTENCES = [text.lower().split() for text in TEXTS]
COUNTS = csr_matrix([[2, 0, 1, 0], [0, 3, 1, 0], [1, 1, 0, 0], [4, 0, 0, 1]])
COLUMNS = ["tea", "jam", "oil", "salt"]


def corpus():
    return tm.Corpus(TEXTS, tokenizer=tm.Tokenizer(stop_words=["the"], stem="english"))


def cleaner():
    return tm.Tokenizer(numbers=False, strip="html")


def cleaned():
    columns = {"text": [f"<p>{text}</p> 1" for text in TEXTS], "label": LABELS, "score": [0.5, None, 2] * 5}
    read = tm.Corpus(columns, field="text", keep=["label", "score"], tokenizer=cleaner())
    return (
        tm.Phrases(connectors=["opens"], threshold=0.9)
        .fit_transform(read)
        .filter(stop_words=["the"], min_df=2)
    )


def vectors():
    return tm.KeyedVectors(["café", "open", "late"], [[1, 0], [1, 1], [-1, 2]])


def word2vec(**options):
    return tm.Word2Vec(3, sample=0, epochs=2, workers=1, **options)


def graph():
    return tm.Graph([("café", "open", 1), ("open", 7, 2), (7, "café", 3)], directed=True)


def network():
    net = tm.BayesianNetwork().add("é", [False, True], table=[0.25, 0.75])
    return net.add("b", ["n/a", 7], ["é"], np.eye(2))


def with_attribute(model):
    getattr(model, "wv", model).set_vecattr("open", "colour", "red")
    return model


def gensim_model(**options):
    return with_attribute(compat.Word2Vec(SENTENCES, vector_size=3, sample=0, workers=1, **options))


def scores(method, lines, folder):
    (folder / "scored.txt").write_text(lines, "utf-8")
    return getattr(vectors(), method)(folder / "scored.txt")


SAVEABLE = {
    "Alignment": lambda: tm.Alignment().fit(
        vectors(), tm.KeyedVectors(vectors(), vectors().vectors[:, ::-1])
    ),
    "BayesianNetwork": network,
    "BayesianNetwork-learned": lambda: tm.BayesianNetwork.learn(
        {"dose": [0.5, 1, 2, 4] * 9, "cured": [False, False, True, True] * 9}, bins=2, bootstrap=2
    ),
    "Cooccurrence": lambda: tm.Cooccurrence().fit(corpus()),
    "Cooccurrence-matrix": lambda: tm.Cooccurrence.from_matrix(COUNTS, range(4), COLUMNS),
    "Corpus": corpus,
    "DocumentEmbedding": lambda: tm.DocumentEmbedding(vectors()).fit(corpus()),
    "GloVe": lambda: tm.GloVe(3, epochs=2).fit(corpus()),
    "GloVe-matrix": lambda: tm.GloVe(3, epochs=2).fit(SAVEABLE["Cooccurrence-matrix"]()),
    "KeyedVectors": lambda: tm.KeyedVectors(["a b", 7], [[1, 2], [3, 4.5]]),
    "LDA": lambda: tm.LDA(2, epochs=20).fit(corpus()),
    "LDA-matrix": lambda: tm.LDA(2, epochs=20, min_df=2).fit(COUNTS, words=COLUMNS),
    "BM25": lambda: tm.BM25(k1=1.2, ngram_range=(1, 2)).fit(corpus()),
    "Bootstrap": lambda: tm.Bootstrap(word2vec(min_count=1), runs=2).fit(TEXTS * 2),
    "Doc2Vec": lambda: tm.Doc2Vec(3, sample=0, epochs=2).fit(corpus(), tags=LABELS),
    "Doc2Vec-dm": lambda: tm.Doc2Vec(3, dm=True, sample=0, epochs=2, tokenizer=cleaner()).fit(TEXTS),
    "FastText": lambda: tm.FastText(3, sample=0, epochs=2).fit(corpus()),
    "Item2Vec": lambda: tm.Item2Vec(3, epochs=2).fit(SENTENCES),
    "Node2Vec": lambda: tm.Node2Vec(3, sample=0, epochs=2).fit(graph()),
    "KeyedVectors-subwords": lambda: SAVEABLE["FastText"]().wv,
    "Corpus-cleaned": cleaned,
    "TfIdf-cleaned": lambda: tm.TfIdf(tokenizer=cleaner(), ngram_range=(1, 2)).fit(cleaned()),
    "DMR": lambda: tm.DMR(2, covariates="label", epochs=20).fit(cleaned()),
    "LabeledLDA": lambda: tm.LabeledLDA(extra_topics=1, epochs=9).fit(cleaned(), LABELS),
    "LDA-seeded": lambda: tm.LDA(2, seed_words={"tea": ["late"]}, epochs=9).fit(corpus()),
    "LSI": lambda: tm.LSI(2).fit(corpus()),
    "LSI-matrix": lambda: tm.LSI(2).fit(COUNTS),
    "NaiveBayes": lambda: tm.NaiveBayes().fit(corpus(), LABELS),
    "NaiveBayes-matrix": lambda: tm.NaiveBayes(kind="bernoulli").fit(COUNTS, [0, 1, 1, 0]),
    "PMIEmbedding": lambda: tm.PMIEmbedding(2).fit(corpus()),
    "Phrases": lambda: tm.Phrases().fit(tm.Phrases().fit_transform(corpus())),
    "TfIdf": lambda: tm.TfIdf().fit(corpus()),
    "TfIdf-matrix": lambda: tm.TfIdf(min_df=2).fit(COUNTS, words=COLUMNS),
    "Word2Vec": lambda: word2vec().fit(corpus()),
    "Word2Vec-cbow": lambda: word2vec(sg=False).fit(corpus()),
    "Word2Vec-hierarchical": lambda: word2vec(objective="hierarchical").fit(corpus()),
    "Word2Vec-nce": lambda: word2vec(objective="nce", bias=True).fit(corpus()),
    "Word2Vec-pairs": lambda: word2vec().fit_pairs([("a", 1), ("b", 2), ("b", 3)] * 5),
    "Word2Vec-skip-gram": lambda: word2vec().fit(tm.Phrases().fit_transform(corpus())),
    "Word2Vec-softmax": lambda: word2vec(objective="softmax").fit(corpus()),
    "Word2Vec-tied": lambda: word2vec(tied=True, bias=True).fit(corpus()),
    "Word2Vec-tree": lambda: word2vec(objective="hierarchical", bias=True).fit_pairs(
        [("a", 1), ("b", 2)] * 5
    ),
    "compat.KeyedVectors": lambda: gensim_model().wv,
    "compat.Word2Vec": gensim_model,
    "compat.Word2Vec-hierarchical": lambda: gensim_model(hs=1, negative=0),
}


def picklable(folder):
    """Those that can be saved, and what only a pickle can hold. `folder` is for scratch files."""
    return {name: make() for name, make in SAVEABLE.items()} | {
        "AnalogyScore": scores("evaluate_analogies", ": one\ncafé open late café\n", folder),
        "Association": tm.KeyedVectors(range(4), [[1, 0], [0, 1], [2, 1], [1, 3]]).weat([0], [1], [2], [3]),
        "Graph": graph(),
        "Interval": SAVEABLE["Bootstrap"]().similarity("late", "early"),
        "BatchPosterior": network().query_batch("é", [{"b": 7}, {}]),
        "BayesianNetwork-without-tables": tm.BayesianNetwork().add("a", [0, 1]),
        "Diverged": tm.Diverged("in epoch 3"),
        "GloVe-function": tm.GloVe(3, epochs=2, cell_weight=np.sqrt).fit(corpus()),
        "Independence": network().add("c", [0, 1], table=[0.5, 0.5]).local_independencies(),
        "LDA-unfitted": tm.LDA(7, alpha=0.5),
        "Posterior": network().query(evidence={"b": 7}),
        "SimilarityScore": scores("evaluate_similarity", "café open 5\ncafé late 1\nopen late 3\n", folder),
        "TfIdf-function": tm.TfIdf().fit(tm.Corpus(TEXTS, tokenizer=str.split)),
        "Tokenizer": corpus().tokenizer,
        "Trace": network().gibbs(samples=20, chains=2),
        "Vocabulary": corpus().vocabulary,
        "classes": [tm.LDA, tm.GloVe, tm.Word2Vec, tm.BayesianNetwork, tm.Trace, compat.Word2Vec],
        "compat.LineSentence": compat.LineSentence("text.txt", limit=3),
    }


def load(name, path, mmap):
    if name.startswith("compat."):
        return getattr(compat, name.split(".")[1].split("-")[0]).load(path, mmap="r" if mmap else None)
    return tm.load(path, mmap=mmap)


def content(value):
    """As JSON values. What is computed and not stored is rounded, since CPUs differ in the last bits."""
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, tm.Tokenizer) or (callable(value) and hasattr(value, "layers")):
        return value(TEXTS[0] + " " + TEXTS[2])
    if callable(value):
        return value.__name__
    if describe := DESCRIPTIONS.get(type(value)):
        return describe(value)
    if hasattr(value, "get_params"):
        return model_content(value)
    if dataclasses.is_dataclass(value):
        return {name: content(item) for name, item in vars(value).items()}
    if isinstance(value, Mapping):
        return [[key, content(item)] for key, item in value.items()]
    if isinstance(value, list | tuple):
        return list(map(content, value))
    value = value.toarray() if hasattr(value, "toarray") else value
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def rounded(answer):
    return (np.round(np.array(content(answer), float), 3) + 0).tolist()


def model_content(model):
    fitted = model.__sklearn_is_fitted__()
    learned = [name for name in dir(model) if name in ("wv", "dv") or (name.endswith("_") and name[0] != "_")]
    shown = {
        name: content(getattr(model, name)) for name in [*model.get_params(deep=False), *learned * fitted]
    }
    if "dv" in learned:  # Its inference is training, which a later kernel may do with other random numbers.
        return shown | {"inferred": model.transform(TEXTS[:3]).any(axis=1).tolist()}
    of_matrix = fitted and model.tokenizer_ is None
    for method in "transform", "predict_proba", "search":
        if fitted and hasattr(model, method):
            documents = COUNTS if of_matrix else TEXTS[:3]
            shown[method] = rounded(getattr(model, method)(documents[0] if method == "search" else documents))
    if fitted and hasattr(model, "recommend"):
        shown["next"] = [[key, round(p, 3)] for key, p in model.recommend(["the", "café"])]
    if fitted and isinstance(model, tm.Word2Vec):
        shown["contexts"] = [[key, round(p, 3)] for key, p in model.predict_context(model.wv.index_to_key[0])]
    return shown


def vectors_content(vectors):
    shown = {"keys": list(vectors), "vectors": content(vectors.vectors), "counts": content(vectors.counts)}
    with suppress(KeyError):
        shown["unseen"] = rounded(100 * vectors["opened"])
    return shown


def network_content(net):
    def table(variable):
        try:
            return net.table(variable).tolist()
        except tm.NotFittedError:
            return None

    shown = {name: [net.states(name), net.parents(name), table(name)] for name in net.variables}
    if (strengths := getattr(net, "arc_strength_", None)) is not None:
        shown["strengths"] = {name: column.tolist() for name, column in strengths.items()}
        shown["binned"] = net.predict("cured", [{"dose": 1.2}, {"dose": 3}]).tolist()
    return shown


DESCRIPTIONS = {
    tm.Alignment: lambda a: {"matrix": content(a.matrix_), "late": [key for key, _ in a.translate("late")]},
    tm.BayesianNetwork: network_content,
    tm.Corpus: lambda c: {
        "documents": list(c),
        "words": c.vocabulary.words,
        "tokenizer": content(c.tokenizer),
        "metadata": {name: list(map(str, column)) for name, column in getattr(c, "metadata", {}).items()},
    },
    tm.Diverged: str,
    getattr(tm, "Graph", None): lambda g: [g.nodes, g.n_edges, g.directed, sorted(map(str, g.walks(1, 3)))],
    tm.KeyedVectors: vectors_content,
    tm.Phrases: lambda p: {
        "phrases": [[*pair, score] for pair, score in p.phrases_.items()],
        "text": p.tokenizer_(TEXTS[0]),
    },
    tm.Posterior: lambda p: [content(dict(p)), p.method, p.converged, p.log_evidence],
    tm.Trace: lambda t: [content(t.samples), content(t.marginal("b")), rounded([t.rhat("b"), t.ess("b")])],
    tm.Vocabulary: lambda v: [v.words, content(v.counts), content(v.index)],
    compat.KeyedVectors: lambda v: {
        "native": content(v.to_native()),
        "colour": v.get_vecattr("open", "colour"),
    },
    compat.LineSentence: lambda lines: [lines.source, lines.limit],
    compat.Word2Vec: lambda model: {
        "wv": content(model.wv),
        "contexts": [[key, round(p, 3)] for key, p in model.to_native().predict_context("open")],
        **{name: getattr(model, name) for name in ("alpha", "hs", "negative", "corpus_count", "train_count")},
    },
}

CHECKPOINT_TEXT = SAVED / "checkpoints/text.txt"
STOPPED_AFTER = 2
RESUMABLE = {
    "skip-gram": lambda: tm.Word2Vec(8, sample=0, epochs=4, workers=1),
    "cbow": lambda: tm.Word2Vec(8, sg=False, sample=0, epochs=4, workers=1),
    "nce": lambda: tm.Word2Vec(8, objective="nce", bias=True, tied=True, sample=0, epochs=4, workers=1),
    "hierarchical": lambda: tm.Word2Vec(8, objective="hierarchical", sample=0, epochs=4, workers=1),
    "softmax": lambda: tm.Word2Vec(8, objective="softmax", sample=0, epochs=4, workers=1),
    "glove": lambda: tm.GloVe(8, epochs=4, workers=2),
    "glove-gd": lambda: tm.GloVe(8, optimizer="gd", epochs=4, workers=2),
    "lda": lambda: tm.LDA(4, epochs=4, workers=2),
    "lda-sparse": lambda: tm.LDA(170, epochs=4, workers=2),
    "lda-seeded": lambda: tm.LDA(4, seed_words={"first": ["word1", "word2"]}, epochs=4, workers=2),
    "labelled": lambda: tm.LabeledLDA(extra_topics=3, epochs=4, workers=2),
    "dmr": lambda: tm.DMR(4, covariates="group", epochs=4, workers=2),
    "fasttext": lambda: tm.FastText(8, sample=0, epochs=4, workers=1),
    "doc2vec": lambda: tm.Doc2Vec(8, train_words=True, sample=0, epochs=4, workers=1),
    "node2vec": lambda: tm.Node2Vec(8, walks=2, length=10, sample=0, epochs=4, workers=1),
    "skip-gram-defaults": lambda: tm.Word2Vec(8, workers=1),
    "fasttext-defaults": lambda: tm.FastText(8, workers=1),
    "doc2vec-defaults": lambda: tm.Doc2Vec(8, workers=1),
    "item2vec": lambda: tm.Item2Vec(8, min_count=5, epochs=4, workers=1),
}
RESUMABLE_ON_A_CLUSTER = ["skip-gram", "fasttext", "glove", "lda"]  # of three workers with one thread each


def fit_resumable(model, **options):
    """On the checkpoints' text, with whatever else the model needs."""
    lines = CHECKPOINT_TEXT.read_text("utf-8").splitlines()
    groups = [f"group{i % 3}" for i in range(len(lines))]
    if isinstance(model, tm.Node2Vec):
        return model.fit([tuple(line.split()[1:3]) for line in lines], **options)
    if isinstance(model, tm.LabeledLDA):
        return model.fit(lines, groups, **options)
    if isinstance(model, tm.DMR):
        (source := tm.Corpus(lines)).metadata["group"] = groups
        return model.fit(source, **options)
    return model.fit(CHECKPOINT_TEXT, **options)


def outcome(model):
    """What a resumed run must agree on."""
    if hasattr(model, "log_likelihood_"):
        return {"words": model.words_, "history": model.log_likelihood_}
    return {"words": list(model.wv), "history": model.loss_}
