"""The entry point: checks the model, has the workers read the text, and hands over to that model's method."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias, TypeVar

from .._utils import validation
from .._utils.optional_dependencies import require
from .._utils.types import PathLike
from ..base.checkpoint import read_start_version
from ..base.epochs import Callback
from ..base.estimator import Estimator
from ..base.fitting import Fit
from ..corpus.corpus import Corpus
from ..corpus.layers import AnyTokenizer
from ..corpus.tokenizer import following
from ..documents.naive_bayes import NaiveBayes, NaiveBayesFit
from ..documents.tfidf import TfIdf, TfIdfFit
from ..embeddings.cooccurrence import Cooccurrence, CooccurrenceFit
from ..embeddings.fasttext.model import FastText, FastTextFit
from ..embeddings.glove.model import GloVe, GloVeFit
from ..embeddings.word2vec.fitting import Word2VecFit
from ..embeddings.word2vec.model import Word2Vec
from ..topics.fitting import LDAFit
from ..topics.lda import LDA
from .cluster import Cluster
from .counts import fit_cooccurrence, fit_naive_bayes, fit_tfidf
from .fasttext import fit_fasttext
from .glove import fit_glove
from .lda import fit_lda
from .reading import ShardReader
from .tasks import Imports
from .text import SharedText
from .word2vec import fit_word2vec

Model = TypeVar("Model", bound=Estimator)

# A model's kind of `Fit`, and the function that runs it on a cluster.
_Method: TypeAlias = tuple[Callable[..., Fit[Any, Any]], Callable[[Any, SharedText], None]]

_COUNTED: dict[type, _Method] = {
    Cooccurrence: (CooccurrenceFit, fit_cooccurrence),
    TfIdf: (TfIdfFit, fit_tfidf),
    NaiveBayes: (NaiveBayesFit, fit_naive_bayes),
}
_TRAINED: dict[type, _Method] = {
    Word2Vec: (Word2VecFit, fit_word2vec),
    FastText: (FastTextFit, fit_fasttext),
    GloVe: (GloVeFit, fit_glove),
    LDA: (LDAFit, fit_lda),
}
_LOCAL_ONLY = {"objective": "softmax", "true_negatives": True, "optimizer": "gd"}


def fit(
    model: Model,
    source: Any,
    client: Any,
    *,
    field: str | None = None,
    label: str | None = None,
    tokenizer: "AnyTokenizer | None" = None,
    delimiter: str | None = None,
    missing: Literal["error", "empty"] = "error",
    encoding: str | None = None,
    errors: str = "strict",
    callback: Callback | None = None,
    checkpoint: PathLike | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Model:
    """Fit a `Word2Vec`, `FastText`, `GloVe`, `LDA`, `Cooccurrence`, `TfIdf` or `NaiveBayes`, and return it.

    `source` is a file, folder, glob or fsspec URL that every worker can read, a list of those, or a Dask bag
    of documents. `client` is a `distributed.Client`. `label` is the field with the class, for `NaiveBayes`.
    `storage_options` are fsspec's, for URLs. They go to the workers, and into no message or file.
    `callback` and `checkpoint` are as for the model's own `fit`, and the rest as for `Corpus`.
    """
    options = {
        "field": field,
        "delimiter": delimiter,
        "missing": missing,
        "encoding": encoding,
        "errors": errors,
    }
    fit_with(
        ShardReader(tokenizer, options, label), model, source, client, callback, checkpoint, storage_options
    )
    return model


def fit_with(
    reader: ShardReader,
    model: Any,
    source: Any,
    client: Any,
    callback: Callback | None,
    checkpoint: PathLike | None,
    storage_options: Mapping[str, Any] | None = None,
) -> SharedText:
    """Whatever is wrong with the arguments is said before any text is read."""
    kind = _checked_kind(model, reader.label, callback, checkpoint)
    make_fit, run_fit = (_TRAINED | _COUNTED)[kind]
    started = make_fit(model, callback, checkpoint, True) if kind in _TRAINED else make_fit(model)
    tokenizer = following(read_start_version(checkpoint), _tokenizer_of(model, reader.tokenizer))
    reader = replace(reader, tokenizer=tokenizer)
    Corpus([], tokenizer=reader.tokenizer, **reader.options)
    if not isinstance(storage_options, Mapping | None):
        raise TypeError(f"storage_options must be a dict, not a {type(storage_options).__name__}.")
    if not isinstance(client, require("distributed", "Training on a cluster", "dask").Client):
        raise TypeError(f"client must be a distributed.Client, such as Client(address), not {client!r}.")
    if client.asynchronous:
        raise TypeError("client must be an ordinary Client, not one made with asynchronous=True.")
    imports = Imports(__name__) if kind is Word2Vec else Imports(__name__, "scipy.sparse", "scipy.special")
    cluster = Cluster(client, None if model.workers in (None, -1) else started.threads, imports)
    try:
        if kind in _TRAINED:
            cluster.require_peer_interface()
        text = SharedText(cluster, source, reader, model.progress, storage_options)
        run_fit(started, text)
    finally:
        cluster.futures_in_use.release()
    return text


def _tokenizer_of(model: Any, given: "AnyTokenizer | None") -> "AnyTokenizer | None":
    if validation.ngram_range(getattr(model, "ngram_range", (1, 1))) != (1, 1):
        raise ValueError("ngram_range is not available on a cluster. Call the model's own fit.")
    own = getattr(model, "tokenizer", None)
    if None not in (own, given) and own != given:
        raise ValueError(f"The model's tokenizer is {own!r}, and fit was given {given!r}. Give only one.")
    return own or given


def _checked_kind(model: Any, label: object, callback: object, checkpoint: object) -> type:
    methods, name = _TRAINED | _COUNTED, type(model).__name__
    if (kind := next((kind for kind in methods if isinstance(model, kind)), None)) is None:
        names = ", ".join(kind.__name__ for kind in methods)
        raise TypeError(f"{name} cannot be fitted on a cluster. These can: {names}.")
    if type(model).fit is not kind.fit:  # type: ignore[attr-defined]
        raise TypeError(f"{name} has a fit method of its own, which a cluster would pass over.")
    for argument, value in _LOCAL_ONLY.items():
        if getattr(model, argument, None) == value:
            raise ValueError(f"{name} with {argument}={value!r} needs all counts in one place: call its fit.")
    if getattr(model, "seed_words", None):
        raise ValueError("seed_words is not available on a cluster. Call the model's own fit.")
    if (label is None) == (kind is NaiveBayes):
        raise ValueError("NaiveBayes needs label=, the field with the class, and no other model takes it.")
    if kind in _COUNTED and (callback is not None or checkpoint is not None):
        raise ValueError(f"{name} has no epochs, so it takes no callback or checkpoint.")
    return kind
