"""gensim's `Word2Vec`, which builds a vocabulary and trains in two steps."""

import copy
import inspect
import math
import time
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self, cast

import numpy as np

from .._utils import validation
from .._utils.arrays import select_top_k
from .._utils.errors import warn
from .._utils.threads import thread_count
from .._utils.types import Floats, Key, PathLike, State
from ..base.epochs import Callback
from ..base.estimator import check_settings
from ..corpus.corpus import Corpus, encoded
from ..corpus.encoded import Encoded
from ..corpus.vocabulary import Vocabulary
from ..embeddings.word2vec import model as native
from ..embeddings.word2vec.fitting import Word2VecFit, require_same_form
from ..embeddings.word2vec.huffman import HuffmanTree
from ..embeddings.word2vec.layout import SecondLoss
from ..embeddings.word2vec.weights import Weights
from ..serialization.arrays import read_array
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..serialization.saveable import Saveable
from ..vectors.keyed_vectors import with_vectors
from ..vectors.lookup import pair_keys_with_scores
from ._keyed_vectors import KeyedVectors
from ._saving import SaveLoad
from ._sentences import corpus_of
from ._unsupported import GENSIM_3_HINT, refuse_hooks, require_default
from ._vocabulary import TrimRule, chosen_words

_HOOKS = (
    "_do_train_job _do_train_epoch _train_epoch _train_epoch_corpusfile _worker_loop _worker_loop_corpusfile "
    "_job_producer _get_next_alpha _get_thread_working_mem _raw_word_count _clear_post_train _scan_vocab "
    "_check_training_sanity _check_corpus_sanity _log_progress _log_epoch_progress _log_epoch_end "
    "_log_train_end scan_vocab prepare_vocab prepare_weights init_weights update_weights create_binary_tree "
    "make_cum_table"
)
_CBOW_PACE = 1.2  # At this multiple of its rate, our CBOW gets as far in a short run as gensim's.
_SETTINGS = "vector_size", "sg", "window", "min_count", "negative", "ns_exponent", "epochs", "shrink_windows"


class CallbackAny2Vec:
    """Override any of these. gensim's own callbacks work too."""

    def on_train_begin(self, model: Any) -> None: ...
    def on_epoch_begin(self, model: Any) -> None: ...
    def on_epoch_end(self, model: Any) -> None: ...
    def on_train_end(self, model: Any) -> None: ...


def _restore_second_loss(stored: Any) -> SecondLoss:
    """Validate the (tree, nodes) pair of a file. A pickle holds the named tuple itself."""
    if isinstance(stored, SecondLoss):
        return stored
    tree, nodes = stored
    nodes = read_array({"nodes": nodes}, "nodes", np.float32, None, None)
    return SecondLoss(HuffmanTree.from_state(tree, len(nodes)), nodes)


@stored_as("compat.Word2Vec")
class Word2Vec(SaveLoad):
    """With gensim 4's arguments and defaults. Given sentences, the constructor trains."""

    max_vocab_size = None
    _native_class: Any = native.Word2Vec
    _model: Any = stored_field("model")
    # Kept until the next training, so that two calls of build_vocab never give two words the same start.
    _new_rows_rng: np.random.Generator | None = stored_field("generator")
    # Only with both `hs` and `negative`.
    _second_loss: SecondLoss | None = stored_field("second_loss", _restore_second_loss)

    def __init_subclass__(cls) -> None:
        refuse_hooks(cls, _HOOKS.split())

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Any = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10_000,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        require_default(
            max_vocab_size=(max_vocab_size, None), null_word=(null_word, 0), sorted_vocab=(sorted_vocab, 1)
        )
        self.vector_size, self.window, self.shrink_windows = vector_size, window, shrink_windows
        self.alpha, self.min_alpha, self.epochs = alpha, min_alpha, epochs
        self.min_count, self.max_final_vocab, self.sample = min_count, max_final_vocab, sample
        self.sg, self.hs, self.cbow_mean = sg, hs, cbow_mean
        self.negative, self.ns_exponent = negative, ns_exponent
        self.seed, self.workers, self.batch_words = seed, workers, batch_words
        self.compute_loss, self.comment = compute_loss, comment
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.wv, self._model = self._new_vectors(), self._native_class()
        self._new_rows_rng = self._second_loss = None
        check_settings(self._configured())
        if sentences is not None or corpus_file is not None:
            corpus = self._read(sentences, corpus_file)
            self.build_vocab(corpus, trim_rule=trim_rule)
            self.train(
                corpus,
                total_examples=len(corpus),
                epochs=epochs,
                compute_loss=compute_loss,
                callbacks=callbacks,
            )

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"
        )

    def __getitem__(self, key: Any) -> Any:
        raise TypeError(f"Index model.wv, not the model. {GENSIM_3_HINT}")

    @property
    def layer1_size(self) -> int:
        return self.vector_size

    @property
    def random(self) -> np.random.RandomState:
        """For programs that seed it before `infer_vector`, which here needs no seed."""
        return np.random.RandomState((self.seed or 0) % 2**32)

    def to_native(self) -> Any:
        """The library's own class, over the same memory."""
        return copy.copy(self._built())

    @property
    def syn1neg(self) -> Floats:
        vectors: Floats = self._built().context_vectors_.vectors
        return vectors

    @syn1neg.setter
    def syn1neg(self, vectors: Floats) -> None:
        self._built().context_vectors_.vectors = vectors

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
    ) -> None:
        corpus = self._read(corpus_iterable, corpus_file)
        self._add_words(corpus.vocabulary, update, keep_raw_vocab, trim_rule, min_count)
        self.corpus_count, self.corpus_total_words = len(corpus), corpus.n_tokens

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        words = sorted((word for word in word_freq if word_freq[word]), key=lambda word: -word_freq[word])
        self._add_words(
            Vocabulary(map(validation.key, words), [word_freq[w] for w in words]),
            update,
            keep_raw_vocab,
            trim_rule,
        )
        self.corpus_count = corpus_count or 0

    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
    ) -> tuple[int, int]:
        """Returns the known tokens, and all tokens, over all epochs."""
        require_default(word_count=(word_count, 0))
        if epochs is None:
            raise ValueError("train needs epochs=, such as model.epochs.")
        self.alpha, self.min_alpha = start_alpha or self.alpha, end_alpha or self.min_alpha
        self.epochs, self.compute_loss, self.running_training_loss = epochs, compute_loss, 0.0
        corpus, callbacks = self._read(corpus_iterable, corpus_file), list(callbacks)
        start = time.perf_counter()

        def tell(event: str) -> None:
            for callback in callbacks:
                getattr(callback, event)(self)

        def take_results(model: native.Word2Vec) -> None:
            self._take_results(model, trainer)
            self.running_training_loss = trainer.loss_sum if compute_loss else 0.0

        def after_epoch(model: native.Word2Vec, epoch: int) -> None:
            take_results(model)
            tell("on_epoch_end")
            if epoch < epochs:
                tell("on_epoch_begin")

        check_settings(self._built())
        known = encoded(corpus).only(self.wv.key_to_index, self._threads())
        if known.longest_document() < self._shortest_text():
            message = "No sentence holds enough words of the vocabulary, so nothing was trained."
            if not self.train_count:  # The vectors would be random.
                raise ValueError(f"{message} An iterator is exhausted by build_vocab: pass a list.")
            warn(message)
            return 0, corpus.n_tokens * epochs
        tell("on_train_begin")
        tell("on_epoch_begin")
        model = self._built()  # The callbacks may have changed its settings.
        fit = self._start_fit(model, after_epoch if callbacks else None)
        fit.settings = fit.settings._replace(last_rate=self._rate("min_alpha", self.min_alpha))
        trainer = self._make_trainer(fit, known, corpus)
        fit.train(corpus.tokenizer, trainer)
        take_results(model)
        if not trainer.has_learned:
            warn(f"sample={self.sample} removed every pair of so short a text. Pass sample=0 to train on it.")
        self._new_rows_rng = None
        self.train_count += 1
        self.total_train_time += time.perf_counter() - start
        tell("on_train_end")
        return known.n_tokens * epochs, corpus.n_tokens * epochs

    def get_latest_training_loss(self) -> float:
        """With `compute_loss`: the sum over the epochs of the last `train` so far."""
        return self.running_training_loss

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> Any:
        """By the softmax of the scores alone, as gensim does. None if no word is known."""
        from scipy.special import log_softmax

        if not (known := [word for word in context_words_list if word in self.wv]):
            return None
        chances = np.exp(log_softmax(self.wv[known].mean(axis=0) @ self.syn1neg.T))
        best = select_top_k(chances, topn)
        return pair_keys_with_scores(self.wv._native.index_to_key, best, chances[best])

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)

    def save(
        self,
        fname: PathLike,
        separately: object = None,
        sep_limit: object = None,
        ignore: Collection[str] = (),
        pickle_protocol: int = 4,
    ) -> None:
        """One file in our own format. `textmodels.load` opens that of Word2Vec or FastText too."""
        self.wv._get_native_model()
        stored = copy.copy(self)
        stored._new_rows_rng, second_loss = None, self._second_loss
        stored._second_loss = cast(Any, second_loss and [second_loss.tree._asdict(), second_loss.nodes])
        SaveLoad.save(stored, fname, ignore=set(ignore) - {"wv", "dv"})

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None, *, rethrow: bool = False) -> Self:
        """As in gensim, `Word2Vec.load` opens a Doc2Vec or a FastText too."""
        return super().load(fname, mmap)

    def _get_native_model(self) -> Saveable:
        model: Saveable = self._built()
        return model

    def _check(self) -> None:
        if not isinstance(self._model, self._native_class) or self.wv._native is not self._model.wv:
            raise ValueError("wv is not that of the stored model.")
        if self._second_loss and self._second_loss.nodes.shape[1] != self.wv.vector_size:
            raise ValueError(f"the tree's nodes do not have {self.wv.vector_size} dimensions.")

    @classmethod
    def _create_empty(cls) -> Self:
        """A subclass's constructor sets what its file does not hold, unless it needs arguments."""
        try:
            inspect.signature(cls).bind()
        except TypeError:
            return cls.__new__(cls)
        return cls()

    def _new_vectors(self) -> KeyedVectors:
        return KeyedVectors(self.vector_size)

    def _settings(self) -> State:
        return {name: getattr(self, name) for name in _SETTINGS}

    def _rate(self, name: str, alpha: object) -> float:
        return validation.real(name, alpha, minimum=0) * (1 if self.sg or self.hs else _CBOW_PACE)

    def _shortest_text(self) -> int:
        return 2

    def _start_fit(self, model: Any, callback: Callback | None = None) -> Word2VecFit:
        return Word2VecFit(model, callback)

    def _make_trainer(self, fit: Word2VecFit, known: Encoded, corpus: Corpus) -> Any:
        weights = self._start_weights(fit)
        if self.hs and self.negative and len(counts := weights.word_counts()) > 1:
            tree, nodes = self._second_loss or (HuffmanTree.of(counts), weights.outputs.vectors[:0])
            nodes = np.pad(nodes, ((0, len(counts) - len(nodes)), (0, 0)))
            fit.second_loss = self._second_loss = SecondLoss(tree.grown(counts), nodes)
        return fit.make_further_trainer(known, weights, fit.generator())

    def _start_weights(self, fit: Word2VecFit) -> Weights:
        return fit.go_on()

    def _take_results(self, model: Any, trainer: Any) -> None:
        self.wv._native = model.wv
        if self._second_loss and trainer.nodes is not trainer.outputs:
            self._second_loss = self._second_loss._replace(
                nodes=np.array(trainer.nodes[:, : self.vector_size])
            )

    def _with_new_words(self, before: Weights, after: Weights) -> Weights:
        return after

    def _threads(self) -> int:
        """gensim's default of three would only slow a machine with fewer cores."""
        return min(thread_count(self.workers), thread_count())

    def _read(self, sentences: Any, corpus_file: PathLike | None) -> Corpus:
        return corpus_of(sentences, corpus_file, self._threads())

    def _configured(self) -> Any:
        """The native model with this one's attributes, which programs may change between calls."""
        require_default(cbow_mean=(self.cbow_mean or self.sg, 1))
        sample, counts = self.sample or 0, self.wv._native.counts
        if sample >= 1:  # Then it is the count above which words are thinned.
            sample = 0 if counts is None else min(1, sample * (3 + math.sqrt(5)) / 2 / counts.sum())
        return self._model.set_params(
            **self._settings(),
            seed=self.seed,
            sample=sample,
            learning_rate=self._rate("alpha", self.alpha),
            objective="hierarchical" if self.hs and not self.negative else "negative",
            workers=self._threads(),
            progress=False,
        )

    def _built(self) -> Any:
        if not self._model.__sklearn_is_fitted__():
            raise RuntimeError("The model has no vocabulary yet. Call build_vocab first.")
        model = self._configured()
        require_same_form(model)
        model.wv, contexts = self.wv._native, vars(model).get("context_vectors_")
        if (
            contexts is not None
            and len(contexts) == len(model.wv)
            and contexts.index_to_key != model.wv.index_to_key
        ):
            # As in gensim, rows are matched by index.
            model.context_vectors_ = with_vectors(model.wv, contexts.vectors)
        return model

    def _add_words(
        self,
        seen: Vocabulary,
        update: bool,
        keep_raw: bool,
        trim_rule: TrimRule | None,
        min_count: int | None = None,
    ) -> None:
        least = validation.integer("min_count", self.min_count if min_count is None else min_count, minimum=0)
        known = self.wv.key_to_index if update else None
        chosen, least = chosen_words(seen, least, self.max_final_vocab, trim_rule, known)
        model = self._built() if update else self._configured()
        fit = self._start_fit(model)
        before = fit.go_on() if update else Weights.empty(self.vector_size)
        if not update or self._new_rows_rng is None:
            self._new_rows_rng = fit.generator()
        after = before.grown(chosen, 1, None, fit.settings, self._new_rows_rng)
        fit.publish(model.tokenizer_ if update else None, self._with_new_words(before, after))
        self._second_loss = self._second_loss if update else None
        self.wv._native, self.effective_min_count = model.wv, least
        self.raw_vocab = dict(zip(seen, seen.counts.tolist(), strict=True)) if keep_raw else {}
