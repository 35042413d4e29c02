"""gensim's `FastText`, and fastText's own files."""

import inspect
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from ..._utils import validation
from ..._utils.types import PathLike, State
from ...base.epochs import Callback
from ...embeddings.fasttext import model as native
from ...embeddings.word2vec.fitting import Word2VecFit
from ...embeddings.word2vec.weights import Weights, tree_for
from ...io.urls import to_local_path
from ...serialization.pickling import stored_as
from ...vectors import fasttext_files as files
from ...vectors.keyed_vectors import KeyedVectors as NativeVectors
from ...vectors.keyed_vectors import keyed, subwords_of
from .._keyed_vectors import FastTextKeyedVectors
from .._unsupported import require_default, require_utf8
from .._vocabulary import TrimRule
from .._word2vec import Word2Vec

_OF_WORD2VEC = inspect.signature(Word2Vec).parameters


@stored_as("compat.FastText")
class FastText(Word2Vec):
    """With gensim 4's arguments and defaults. Given sentences, the constructor trains."""

    wv: FastTextKeyedVectors
    _native_class = native.FastText

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: PathLike | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Any = hash,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = 3,
        max_n: int = 6,
        sorted_vocab: int = 1,
        bucket: int = 2_000_000,
        trim_rule: TrimRule | None = None,
        batch_words: int = 10_000,
        callbacks: Iterable[Any] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        require_default(word_ngrams=(word_ngrams, 1))
        if not (max_n and bucket):
            raise ValueError("max_n=0 or bucket=0 leaves no n-grams. For vectors without them, use Word2Vec.")
        shared = {name: value for name, value in locals().items() if name in _OF_WORD2VEC}
        self.min_n, self.max_n, self.bucket = min_n, max_n, bucket
        super().__init__(**shared)

    @classmethod
    def load_fasttext_format(cls, model_file: PathLike, encoding: str = "utf8") -> Self:
        require_utf8(encoding)
        (words, vectors, counts, subwords), training = files.read_fasttext_model(to_local_path(model_file))
        arguments, outputs = training
        is_tree = arguments.loss == files.HIERARCHICAL
        assert subwords is not None
        model = cls(
            vector_size=arguments.dim,
            window=arguments.ws,
            epochs=arguments.epoch,
            min_count=arguments.min_count,
            sample=arguments.t,
            sg=int(arguments.model == files.SKIP_GRAM),
            hs=int(is_tree),
            negative=0 if is_tree else arguments.neg or 5,  # 0 marks a file without output weights.
            min_n=subwords.hash.min_n,
            max_n=subwords.hash.max_n,
            bucket=subwords.hash.n_buckets,
        )
        if not training.is_trainable:
            outputs[:] = 0
        keys = validation.distinct_keys(
            "its words", (word.decode(errors="backslashreplace") for word in words)
        )
        fit, counts = model._start_fit(model._configured()), np.maximum(counts, 1)
        sides = keyed(keys, vectors, counts, subwords), keyed(keys, outputs, counts)
        fit.publish(None, Weights(*sides, np.zeros(len(keys), np.float32), tree_for(counts, fit.settings)))
        model.wv._native, model.corpus_total_words = sides[0], int(counts.sum())
        return model

    def _new_vectors(self) -> FastTextKeyedVectors:
        return FastTextKeyedVectors(self.vector_size, self.min_n, self.max_n, self.bucket)

    def _settings(self) -> State:
        return super()._settings() | {"min_n": self.min_n, "max_n": self.max_n, "buckets": self.bucket}

    def _start_fit(self, model: Any, callback: Callback | None = None) -> Word2VecFit:
        return native.FastTextFit(model, callback)

    def _start_weights(self, fit: Word2VecFit) -> Weights:
        """Before the first training no n-gram has a row, and all rows start at random."""
        weights = fit.go_on()
        if not len(self.wv._subwords().buckets):
            fit.start = None
        elif not weights.outputs.vectors.any():
            raise ValueError(
                "This model came from a fastText file without output weights for negative sampling, so "
                "training cannot continue. Use textmodels.FastText(...).fit(X, initial=wv.to_native())."
            )
        return weights

    def _with_new_words(self, before: Weights, after: Weights) -> Weights:
        """A new word starts from its n-grams, if those are trained."""
        words, subwords = after.words, subwords_of(before.words) or self._new_vectors()._subwords()
        if len(subwords.buckets):
            words.vectors[len(before.words) :] = subwords.compose(words.index_to_key[len(before.words) :])
        return after._replace(words=keyed(words.index_to_key, words.vectors, words.counts, subwords))


def load_facebook_model(path: PathLike, encoding: str = "utf-8") -> FastText:
    return FastText.load_fasttext_format(path, encoding)


def load_facebook_vectors(path: PathLike, encoding: str = "utf-8") -> FastTextKeyedVectors:
    require_utf8(encoding)
    return FastTextKeyedVectors._over(NativeVectors.load(path, errors="backslashreplace"))


def save_facebook_model(
    model: FastText, path: PathLike, encoding: str = "utf-8", lr_update_rate: int = 100, word_ngrams: int = 1
) -> None:
    """Without negative sampling, the file has no output weights."""
    require_utf8(encoding)
    require_default(word_ngrams=(word_ngrams, 1))
    vectors = model.to_native().wv
    arguments = files.Arguments(
        model.vector_size,
        model.window,
        model.epochs,
        model.min_count,
        model.negative,
        loss=files.NEGATIVE_SAMPLING if model.negative else files.HIERARCHICAL,
        model=files.SKIP_GRAM if model.sg else files.CBOW,
        lr_update_rate=lr_update_rate,
        t=model.sample,
    )
    outputs = model.syn1neg if model.negative else np.zeros_like(vectors.vectors)
    if outputs.shape != vectors.vectors.shape:
        raise ValueError("The keys of wv were changed, so the model is no longer whole.")
    training = files.Training(arguments, outputs)
    files.write_fasttext(
        path, vectors.index_to_key, vectors.vectors, vectors.counts, subwords_of(vectors), training
    )
