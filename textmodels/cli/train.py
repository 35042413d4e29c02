"""`textmodels train`"""

import time
from typing import Any

import textmodels as tm

from . import cluster, common, sequences
from .common import Arguments, Commands
from .estimator_options import add_estimator_options, configure_model

_MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "skipgram": ("Word2Vec", {"sg": True}),
    "cbow": ("Word2Vec", {"sg": False}),
    "fasttext": ("FastText", {}),
    "doc2vec": ("Doc2Vec", {}),
    "node2vec": ("Node2Vec", {}),
    "item2vec": ("Item2Vec", {}),
    "glove": ("GloVe", {}),
    "pmi": ("PMIEmbedding", {}),
}


_HELP = {
    "vector_size": "dimensions",
    "window": "words on each side, or: sentence",
    "min_count": "leave out rarer words",
    "max_vocab": "keep only so many words",
    "epochs": "passes over the text; by default, chosen by the corpus's size",
    "learning_rate": "default: chosen by the model",
    "objective": "word2vec: negative, nce, hierarchical or softmax",
    "tied": "word2vec: one vector for a word in both roles",
    "true_negatives": "word2vec: redraw noise that occurs with the word",
    "deterministic": "word2vec: the same bytes for the same seed and workers",
    "negative": "word2vec: noise words for each true pair",
    "ns_exponent": "word2vec: noise is drawn by count to this power",
    "sample": "word2vec: subsample words more frequent than this; 0 keeps all",
    "shrink_windows": "word2vec: let near words count more",
    "min_n": "fasttext: characters in the shortest n-gram",
    "max_n": "fasttext: and in the longest",
    "buckets": "fasttext: that the n-grams are hashed to",
    "sg": "fasttext: skip-gram rather than CBOW",
    "dm": "doc2vec: PV-DM rather than DBOW",
    "train_words": "doc2vec: with DBOW, also train word vectors",
    "walks": "node2vec: from each node, in each epoch",
    "length": "node2vec: of a walk",
    "p": "node2vec: a step back weighs 1/p",
    "q": "node2vec: a step away weighs 1/q",
    "x_max": "glove: the count from which a cell has full weight",
    "weight_exponent": "glove: of the weight of smaller counts",
    "cell_weight": "glove: glove or indicator",
    "optimizer": "glove: adagrad, sgd or gd",
    "bias": "learn biases",
    "shift": "pmi: subtract the logarithm of this",
    "smoothing": "pmi: the power of the contexts' counts",
    "eigenvalue_power": "pmi: the power of the singular values",
    "memory": "glove and pmi: for the counts, such as 500MB; the rest goes to disk",
}


def register(commands: Commands) -> None:
    parser = common.add_command(commands, "train", train)
    parser.add_argument(
        "corpus", nargs="+", metavar="CORPUS", help="files (a document a line) or folders; edges; events"
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    common.add_checkpoint(parser)
    cluster.add_scheduler(parser)
    add_estimator_options(parser, {label: name for label, (name, _) in _MODELS.items()}, _HELP)
    common.add_text_options(parser)
    sequences.add_options(parser)
    common.add_run_options(parser)


def train(arguments: Arguments) -> None:
    """Learn vectors from text, a graph or sessions, and save them."""
    name, fixed = _MODELS[arguments.model or "skipgram"]
    model = configure_model(getattr(tm, name)(**fixed), arguments)
    if arguments.model and any(getattr(model, key) != value for key, value in fixed.items()):
        raise ValueError(f"--sg and --no-sg must not contradict --model {arguments.model}. Give only one.")
    sequences.check_options(arguments)
    start = time.perf_counter()
    resumable = common.checkpoint_of(model, arguments)
    paths = common.text_inputs(cluster.local_names(arguments))
    if arguments.scheduler:
        sizes = dict(zip(["documents", "tokens"], cluster.fit(model, arguments), strict=True))
    elif name == "Node2Vec":
        model.fit(graph := sequences.read_graph(paths, arguments), **resumable)
        sizes = {"edges": graph.n_edges}
    else:
        corpus = (sequences.read_sessions if name == "Item2Vec" else common.read_corpus)(paths, arguments)
        model.fit(corpus, **resumable)
        sizes = {"documents": len(corpus), "tokens": corpus.n_tokens}
    common.save_embedding(model, arguments.output)
    seconds, n_keys, (unit, size) = time.perf_counter() - start, len(model.wv), list(sizes.items())[-1]
    keys = {"Node2Vec": "nodes", "Item2Vec": "items"}.get(name, "words")
    common.report(
        arguments,
        {
            "model": arguments.output,
            **sizes,
            keys: n_keys,
            "vector_size": model.wv.vector_size,
            "loss": getattr(model, "loss_", []),
            "seconds": seconds,
        },
        [f"Learned {n_keys:,} {keys} from {size:,} {unit} in {seconds:.1f} s.", f"Saved {arguments.output}"],
    )
