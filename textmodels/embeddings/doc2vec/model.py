"""The Doc2Vec model."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal, Self

import numpy as np

from ..._utils import validation
from ..._utils.caching import cached_property, forget_caches
from ..._utils.threads import thread_count
from ..._utils.types import Floats, Key, Longs, PathLike, State
from ...base.constraints import BOOLEAN, get_recorded_params, validate_params
from ...base.epochs import Callback
from ...base.fitting import EpochFit
from ...base.transformer import Transformer
from ...corpus.corpus import Corpus, encoded, read_for_fit, read_for_model
from ...corpus.encoded import Encoded
from ...corpus.layers import AnyTokenizer
from ...corpus.pandas_index import require_same_index
from ...corpus.text_model import TOKENIZER, TextModel
from ...serialization.arrays import read_array
from ...serialization.pickling import stored_as
from ...serialization.registry import stored_field
from ...serialization.saveable import get_state, load_from_state
from ...vectors.keyed_vectors import KeyedVectors
from ...vectors.lookup import Neighbours
from ..base import EpochEmbedding
from ..validation import select_training_vocabulary
from ..word2vec.defaults import DOCUMENT_EPOCHS, choose_document_epochs
from ..word2vec.fitting import require_training
from ..word2vec.settings import CORPUS_CONSTRAINTS, make_settings
from ..word2vec.weights import Weights
from .inference import Inference, Sampling
from .tags import Tags
from .trainer import Doc2VecSettings, Doc2VecTrainer

_RATES = 0.03, 0.05  # for DBOW and DM


@stored_as("Doc2Vec")
class Doc2Vec(EpochEmbedding, TextModel, Transformer):
    """Learns a vector for each document, by having it predict the document's words.

    Parameters
    ----------
    dm : a document's vector and the words of a window together predict its centre (PV-DM); or if False the
        document's vector alone predicts each word (PV-DBOW), which is faster and mostly better.
    train_words : with DBOW, also train word vectors by skip-gram. DM always trains them.
    epochs : passes over the text, and over each document in `transform`. None is 20, or up to 80 for short
        documents in a corpus of under ten million tokens.
    learning_rate : the first rate, which falls linearly to zero, also in `transform`. None is 0.03 for DBOW
        and 0.05 for DM.
    tokenizer : splits raw text, as for `Corpus`.

    The other parameters are those of `Word2Vec`, with negative sampling.

    Attributes
    ----------
    dv : `KeyedVectors` of the fitted documents, by tag or else by position. Its counts are their known words.
    wv : `KeyedVectors` of the words. In DBOW without `train_words`, these are the vectors that documents
        predict: two words are then near if they occur in the same kind of document.
    loss_, tokenizer_ : as for `Word2Vec`.
    """

    dv: KeyedVectors
    _words: list[Key] = stored_field("keys")
    _counts: Longs = stored_field("counts")
    _outputs: Floats | None = stored_field("outputs")
    _form: State = stored_field("form")
    _inference_seed: int = stored_field("seed")
    _fitted_epochs: int = stored_field("fitted_epochs")

    _parameter_constraints: ClassVar = {
        **CORPUS_CONSTRAINTS,
        "dm": BOOLEAN.mark_recorded(),
        "train_words": BOOLEAN.mark_recorded(),
        "negative": CORPUS_CONSTRAINTS["negative"].mark_recorded(),
        "sample": CORPUS_CONSTRAINTS["sample"].mark_recorded(),
        "shrink_windows": BOOLEAN.mark_recorded(),
        "tokenizer": TOKENIZER,
    }

    def __init__(
        self,
        vector_size: int = 100,
        *,
        dm: bool = False,
        train_words: bool = False,
        window: int = 5,
        min_count: int = 5,
        max_vocab: int | None = None,
        negative: int = 5,
        ns_exponent: float = 0.75,
        sample: float | Literal["auto"] = "auto",
        epochs: int | None = None,
        learning_rate: float | None = None,
        shrink_windows: bool = True,
        tokenizer: "AnyTokenizer | None" = None,
        deterministic: bool = False,
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vector_size = vector_size
        self.dm = dm
        self.train_words = train_words
        self.window = window
        self.min_count = min_count
        self.max_vocab = max_vocab
        self.negative = negative
        self.ns_exponent = ns_exponent
        self.sample = sample
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.shrink_windows = shrink_windows
        self.tokenizer = tokenizer
        self.deterministic = deterministic
        self.seed = seed
        self.workers = workers
        self.progress = progress

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        tags: Iterable[Key | Iterable[Key]] | None = None,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Train afresh on anything that `Corpus` reads. `y` is ignored.

        `tags` has a tag, or a list of tags, for each document. Documents with the same tag share its vector.
        `callback` and `checkpoint` are as for `Word2Vec`.
        """
        Doc2VecFit(self, callback, checkpoint).train(X, tags)
        return self

    def transform(self, X: Any) -> Floats:
        """One row a document, which depends on no other. One without a known word gets zeros."""
        return self._framed(self._infer(X), X)

    def fit_transform(self, X: Any, y: object = None, *, tags: Iterable[Any] | None = None) -> Floats:
        """`fit` and then `transform`, reading the text once. Unlike `dv`, the rows are like later ones."""
        return self._framed(self._infer(Doc2VecFit(self, None, None).train(X, tags)), X)

    def search(self, query: Any, topn: int = 10) -> Neighbours:
        """Return the keys in `dv` and the cosines of the fitted documents that are nearest to one query.

        Parameters
        ----------
        query : a text, or a list of tokens. Without a known word it has no results.
        topn : the maximum number of results.

        Examples
        --------
        >>> model = tm.Doc2Vec(8).fit(["red fox", "blue jay"] * 5, tags=["mammal", "bird"] * 5)
        >>> model.search("jay", topn=1)[0][0]
        'bird'
        """
        topn = validation.integer("topn", topn, 0)
        (vector,) = self._infer([query])
        if isinstance(query, list | tuple):
            texts = [item for item in query if isinstance(item, str) and len(item.split()) > 1]
            if texts and not any(" " in str(word) for word in self.wv):  # Otherwise a token may have spaces.
                raise ValueError(
                    f"A list is the tokens of one query, but {texts[0]!r:.60} is a text. "
                    "Call search once for each text."
                )
        return self.dv.most_similar(vector, topn=topn) if vector.any() else []

    def _infer(self, X: Any) -> Floats:
        self._require_whole()
        threads = thread_count(self.workers)
        epochs = self._fitted_epochs if self.epochs is None else self.epochs
        settings = Doc2Vec(**self._form, epochs=epochs, learning_rate=self.learning_rate)._checked().words
        text = encoded(
            read_for_model(X, self.tokenizer_, threads, self.progress, self.wv.index_to_key, is_query=True)
        )
        outputs = self.wv.vectors if self._outputs is None else self._outputs
        inference = Inference(self.wv, outputs, self._sampling, settings, self._inference_seed, threads)
        return inference.vectors(text, self.progress)

    @cached_property
    def _sampling(self) -> Sampling:
        return Sampling.of(self._counts, Doc2Vec(**self._form)._checked().words)

    def _require_whole(self) -> None:
        shape = len(self.wv), self._form["vector_size"]
        if self.wv.vectors.shape != shape or self.wv.index_to_key != self._words:
            raise ValueError("The keys or dimensions of wv were changed, so the model is no longer whole.")

    def _checked(self) -> Doc2VecSettings:
        params = validate_params(self)
        words = make_settings(vars(params) | {"sg": not params.dm}, _RATES, DOCUMENT_EPOCHS)
        return Doc2VecSettings(words, params.train_words)

    def _column_names(self) -> list[str]:
        return self._numbered("doc2vec", self.wv.vector_size)

    def _adopt(
        self, words: KeyedVectors, counts: Longs, outputs: Floats | None, form: State, seed: int
    ) -> None:
        forget_caches(self)
        self.wv, self._words, self._counts = words, words.index_to_key, counts
        self._outputs, self._form, self._inference_seed = outputs, form, seed

    def _learned_state(self) -> State:
        self._require_whole()
        return {
            **super()._learned_state(),
            "dv": get_state(self.dv),
            "outputs": self._outputs,
            "counts": self._counts,
            "form": self._form,
            "seed": self._inference_seed,
            "fitted_epochs": self._fitted_epochs,
        }

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        form, shape = {name: state["form"][name] for name in get_recorded_params(self)}, self.wv.vectors.shape
        settings, self.dv = Doc2Vec(**form)._checked(), load_from_state(KeyedVectors, state["dv"])
        counts = read_array(state, "counts", np.int64, len(self.wv))
        if (
            {shape[1], self.dv.vector_size} != {settings.words.vector_size}
            or not len(counts)
            or counts.min() < 1
        ):
            raise ValueError("its vectors or counts do not fit its arguments.")
        outputs = read_array(state, "outputs", np.float32, *shape) if settings.has_word_inputs else None
        self._adopt(self.wv, counts, outputs, form, validation.integer("seed", state["seed"], 0))
        self._fitted_epochs = validation.integer("fitted_epochs", state["fitted_epochs"])


class Doc2VecFit(EpochFit["AnyTokenizer | None", Weights]):
    def __init__(self, model: Doc2Vec, callback: Callback | None, checkpoint: PathLike | None) -> None:
        self._model, self.settings = model, model._checked()
        self._form = get_recorded_params(model)
        super().__init__(model, callback, checkpoint, on_cluster=False)
        if self.checkpoint:
            self.settings = Doc2Vec(**self.checkpoint.params)._checked()

    def train(self, X: Any, given_tags: object) -> Corpus:
        require_same_index(X, given_tags, "tags")
        model = self._model
        if isinstance(X, list | tuple) and X and hasattr(X[0], "tags"):
            raise TypeError(
                "Give tagged documents in two parts: "
                "fit([d.words for d in documents], tags=[d.tags for d in documents])."
            )
        corpus = read_for_fit(X, model.tokenizer, self.threads, self.progress, self.checkpoint.start_version)
        text, tags = encoded(corpus), Tags.checked(given_tags, len(corpus))
        words = select_training_vocabulary(
            text, *validation.vocabulary_limits(model.min_count, model.max_vocab)
        )
        self._resolve_defaults(text, words.counts)
        rng = self.checkpoint.begin(words.words, text.ids, text.offsets, *tags)
        self._seed = int(rng.integers(2**53))
        self._trainer = Doc2VecTrainer(self.settings, text, words, tags, rng, self.threads)
        self.run(corpus.tokenizer, self._trainer)
        require_training(self._trainer, model.sample)
        return corpus

    def _resolve_defaults(self, text: Encoded, word_counts: Longs) -> None:
        settings = self.settings.words.resolve_defaults(text.n_tokens, word_counts)
        if self.settings.words.has_auto_epochs:
            mean_length = word_counts.sum() / np.count_nonzero(np.diff(text.offsets))
            settings = settings._replace(epochs=choose_document_epochs(text.n_tokens, mean_length))
        self.settings, self._form["sample"] = self.settings._replace(words=settings), settings.sample

    def publish(self, source: "AnyTokenizer | None", learned: Weights) -> None:
        model, outputs, counts = self._model, learned.outputs.vectors, learned.word_counts().copy()
        if self.settings.has_word_inputs:
            model._adopt(learned.words, counts, outputs, self._form, self._seed)
        else:
            model._adopt(learned.outputs, counts, None, self._form, self._seed)
        model.dv, model._fitted_epochs = self._trainer.document_vectors, self.settings.words.epochs
        model.tokenizer_ = model.wv.tokenizer = source
