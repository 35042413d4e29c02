"""gensim's `Doc2Vec`."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from ..._utils import validation
from ..._utils.arrays import offsets_of
from ..._utils.caching import cached_property, forget_caches
from ..._utils.errors import warn
from ..._utils.types import Floats, Key, PathLike, State
from ...corpus.corpus import Corpus
from ...corpus.encoded import Encoded
from ...corpus.vocabulary import Vocabulary
from ...embeddings.doc2vec.inference import Inference, Sampling
from ...embeddings.doc2vec.tags import Tags
from ...embeddings.doc2vec.trainer import Doc2VecSettings, Doc2VecTrainer
from ...embeddings.word2vec.fitting import Word2VecFit
from ...embeddings.word2vec.weights import fill_randomly
from ...serialization.pickling import stored_as
from ...vectors import keyed_vectors as native
from ...vectors.lookup import find_rows
from .._keyed_vectors import KeyedVectors
from .._tagged import TaggedCorpus, TaggedDocument, TaggedLineDocument
from .._unsupported import require_default
from .._vocabulary import TrimRule
from .._word2vec import Word2Vec
from .word2vec import FAST_VERSION

__all__ = ["FAST_VERSION", "Doc2Vec", "TaggedDocument", "TaggedLineDocument"]


@stored_as("compat.Doc2Vec")
class Doc2Vec(Word2Vec):
    """With gensim 4's arguments and defaults. Given documents, the constructor trains."""

    dm_concat = 0
    _is_readable_as_native = False

    def __init__(
        self,
        documents: Any = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: None = None,
        dv_mapfile: None = None,
        comment: str | None = None,
        trim_rule: TrimRule | None = None,
        callbacks: Iterable[Any] = (),
        window: int = 5,
        epochs: int = 10,
        shrink_windows: bool = True,
        **kwargs: Any,
    ) -> None:
        require_default(dm_concat=(dm_concat, 0), dv=(dv, None), dv_mapfile=(dv_mapfile, None))
        require_default(dm_mean=(1 if dm_mean is None or not dm else dm_mean, 1))
        self.dbow_words, self.dv = int(dbow_words), KeyedVectors(vector_size)
        super().__init__(
            documents,
            corpus_file,
            vector_size,
            sg=int(not dm),
            comment=comment,
            trim_rule=trim_rule,
            callbacks=callbacks,
            window=window,
            epochs=epochs,
            shrink_windows=shrink_windows,
            **kwargs,
        )

    def __getitem__(self, tag: Any) -> Floats:
        """A document's vector, or else a word's."""
        if not validation.is_key(tag):
            return np.array([self[each] for each in tag])
        return self.dv[tag] if tag not in self.wv.key_to_index or tag in self.dv else self.wv[tag]

    @property
    def dm(self) -> bool:
        return not self.sg

    @property
    def dbow(self) -> int:
        return self.sg

    @property
    def docvecs(self) -> KeyedVectors:
        return self.dv

    def to_native(self) -> NoReturn:
        raise NotImplementedError(
            "Doc2Vec has no native twin. Its vectors have: dv.to_native(), wv.to_native()."
        )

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
        require_default(update=(update, False))
        corpus = self._read(corpus_iterable, corpus_file)
        counts = corpus.tag_counts()
        super().build_vocab(corpus, None, False, progress_per, keep_raw_vocab, trim_rule, min_count)
        vectors = np.empty((len(counts), self.vector_size), np.float32)
        fill_randomly(vectors, self._new_rows_rng or np.random.default_rng())
        self.dv._native = native.keyed(list(counts), vectors, np.array(list(counts.values()), np.int64))
        forget_caches(self)

    def train(  # type: ignore[override]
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
        callbacks: Iterable[Any] = (),
        compute_loss: bool = False,
    ) -> None:
        rates: State = {"start_alpha": start_alpha, "end_alpha": end_alpha}
        more: State = {"word_count": word_count, "callbacks": callbacks, "compute_loss": compute_loss}
        super().train(corpus_iterable, corpus_file, epochs=epochs, **rates | more)

    def infer_vector(
        self,
        doc_words: Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Floats:
        """The same words always give the same vector. The rate falls to 0, whatever `min_alpha` is."""
        if isinstance(doc_words, str):
            raise TypeError("doc_words must be a list of tokens, not a string. Split it first.")
        settings = self._start_fit(model := self._built()).settings._replace(
            epochs=validation.integer("epochs", epochs or self.epochs),
            learning_rate=self._rate("alpha", alpha or self.alpha),
        )
        words, outputs = model.wv, model.context_vectors_.vectors
        if words.vectors.shape != outputs.shape:
            raise ValueError("The keys or dimensions of wv were changed, so the model is no longer whole.")
        if (form := settings._replace(epochs=1)) not in self._samplings:
            self._samplings.clear()
            self._samplings[form] = Sampling.of(words.counts, settings)
        inference = Inference(words, outputs, self._samplings[form], settings, self.seed or 0, 1)
        vector: Floats = inference.vectors(_encoded(doc_words), False)[0]
        return vector

    def similarity_unseen_docs(
        self,
        doc_words1: Iterable[Key],
        doc_words2: Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.float32:
        first, second = (
            self.infer_vector(words, alpha, min_alpha, epochs) for words in (doc_words1, doc_words2)
        )
        return np.float32(self.dv.cosine_similarities(first, second[None])[0])

    def save_word2vec_format(
        self,
        fname: PathLike,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: PathLike | None = None,
        binary: bool = False,
    ) -> None:
        if word_vec and doctag_vec:
            require_default(fvocab=(fvocab, None))
        if word_vec and not doctag_vec:
            self.wv.save_word2vec_format(fname, fvocab, binary)
        elif doctag_vec:
            both = self.wv.vectors_for_all(self.wv.index_to_key if word_vec else [])
            both.add_vectors([f"{prefix}{tag}" for tag in self.dv.index_to_key], self.dv.vectors)
            both.save_word2vec_format(fname, binary=binary)

    @cached_property
    def _samplings(self) -> dict[Any, Sampling]:
        return {}

    def _read(self, sentences: Any, corpus_file: PathLike | None) -> TaggedCorpus:
        return TaggedCorpus.read(sentences, corpus_file, self._threads())

    def _settings(self) -> State:
        """Plain DBOW has no window, so that may be 0."""
        require_default(hs=(self.hs, 0))
        return super()._settings() | ({"window": 1} if self.sg and not self.dbow_words else {})

    def _shortest_text(self) -> int:
        return 1

    def _make_trainer(self, fit: Word2VecFit, known: Encoded, corpus: Corpus) -> Doc2VecTrainer:
        assert isinstance(corpus, TaggedCorpus)
        weights = fit.go_on()
        words = Vocabulary(weights.words.index_to_key, weights.word_counts())
        np.take(
            find_rows(weights.words.key_to_index, known.vocabulary).astype(np.int32), known.ids, out=known.ids
        )
        settings = Doc2VecSettings(fit.settings, bool(self.dbow_words))
        text = Encoded(known.ids, known.offsets, words)
        trainer = Doc2VecTrainer(settings, text, words, self._tags(corpus), fit.generator(), fit.threads)
        trainer.start_from_weights(weights)
        trainer.documents[: len(self.dv), : self.vector_size] = self.dv.vectors
        return trainer

    def _tags(self, corpus: TaggedCorpus) -> Tags:
        """Documents without a known tag share one more row, which is thrown away."""
        index, spare = self.dv.key_to_index, len(self.dv)
        if unknown := next(((tag,) for own in corpus.tags for tag in own if tag not in index), None):
            warn(f"build_vocab did not see the tag {unknown[0]!r}, so it gets no vector. Use infer_vector.")
        lists = [list({index[tag]: None for tag in own if tag in index}) or [spare] for own in corpus.tags]
        rows = np.array([row for own in lists for row in own], np.int32)
        return Tags(list(range(spare + 1)), offsets_of(np.array(list(map(len, lists)), np.int64)), rows)

    def _take_results(self, model: Any, trainer: Any) -> None:
        super()._take_results(model, trainer)
        self.dv._native = native.with_vectors(self.dv._native, trainer.document_vectors.vectors[:-1])


def _encoded(tokens: Iterable[Key]) -> Encoded:
    """One document. Inference counts its words itself."""
    index: dict[Key, int] = {}
    ids = np.array([index.setdefault(token, len(index)) for token in tokens], np.int32)
    return Encoded(ids, np.array([0, len(ids)], np.int64), Vocabulary(index, np.ones(len(index))))
