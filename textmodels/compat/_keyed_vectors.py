"""The queries of gensim's `KeyedVectors`."""

import math
from collections.abc import Iterable
from itertools import compress
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.key_errors import UnknownKey
from .._utils.types import Floats, Key, PathLike
from ..serialization.pickling import stored_as
from ..vectors import evaluation
from ..vectors.composition import NO_TRAINED_NGRAM
from ..vectors.keyed_vectors import KeyedVectors as NativeVectors
from ..vectors.keyed_vectors import get_composer, keyed, subwords_of
from ..vectors.lookup import Neighbours, pair_keys_with_scores, report_nonfinite_key
from ..vectors.search import all_cosines, nearest_rows, unit_rows, without
from ..vectors.subwords import NgramHash, Subwords
from ._store import Store
from ._unsupported import require_default


@stored_as("compat.KeyedVectors")
class KeyedVectors(Store):
    """With gensim 4's methods and quirks: an integer that is no key is a position."""

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        weights = np.ones(len(keys := list(keys))) if weights is None else np.asarray(weights, np.float64)
        if not keys or len(weights) != len(keys):
            raise ValueError("A mean needs at least one key, and a weight for each.")
        used = [not (ignore_missing and validation.is_key(key)) or key in self for key in keys]
        get_vector = self._vector if ignore_missing else self._get_query_vector
        rows = np.array([get_vector(key) for key in compress(keys, used)]).reshape(-1, self.vector_size)
        are_keys = np.array(list(map(validation.is_key, compress(keys, used))), bool)
        rows[are_keys & pre_normalize] = unit_rows(rows[are_keys & pre_normalize])  # but not given vectors
        mean = (weights[used] @ rows / (np.abs(weights[used]).sum() or 1))[None].astype(np.float32)
        result: Floats = (unit_rows(mean) if post_normalize else mean)[0]
        return result

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Any:
        """With `topn=None`, the cosine of every key as an array."""
        weighted = [
            term if isinstance(term, tuple | list) else (term, sign)
            for terms, sign in [(positive, 1), (negative, -1)]
            for term in _listed(terms, self._native)
        ]
        terms = [term for term, _ in weighted]
        query = self.get_mean_vector(terms, [weight for _, weight in weighted], True, True, False)[None]
        if indexer is not None and topn is not None:
            return indexer.most_similar(query[0], topn)
        first, stop = (0, restrict_vocab) if restrict_vocab else (clip_start, clip_end or None)
        if topn is None:
            return all_cosines(self.vectors[first:stop], query)[0]
        given, topn = self._positions(terms), max(topn, 0)
        with report_nonfinite_key(self._native.index_to_key, self._native.vectors):
            rows, cosines = nearest_rows(self.vectors[first:stop], query, topn + len(given))
        rows, cosines = without(rows + first, cosines, given[None], topn)
        return pair_keys_with_scores(self._native.index_to_key, rows[0], cosines[0])

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        near, far = _listed(positive, self._native), _listed(negative, self._native)
        if not near:
            raise ValueError("most_similar_cosmul needs a positive key or vector.")
        queries = np.array([self.get_mean_vector([term], ignore_missing=False) for term in [*near, *far]])
        shifted = (1 + all_cosines(self.vectors[:restrict_vocab], queries)) / 2
        scores = shifted[: len(near)].prod(axis=0) / (shifted[len(near) :].prod(axis=0) + 1e-6)
        if topn is None:
            return scores
        best = np.argsort(-scores, kind="stable")
        best = best[~np.isin(best, self._positions([*near, *far]))][: max(topn, 0)]
        return pair_keys_with_scores(self._native.index_to_key, best, scores[best])

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(np.asarray(vector, np.float32), topn, restrict_vocab)

    @staticmethod
    def cosine_similarities(vector_1: Any, vectors_all: Any) -> Floats:
        cosines: Floats = all_cosines(np.asarray(vectors_all), unit_rows(np.asarray(vector_1)[None]))[0]
        return cosines

    def similarity(self, w1: Any, w2: Any) -> np.float32:
        first, second = (self.get_vector(key).astype(np.float64) for key in (w1, w2))
        if not math.isfinite(lengths := math.sqrt((first @ first) * (second @ second))):
            keys = [self.index_to_key[self.get_index(w)] if self.has_index_for(w) else w for w in (w1, w2)]
            return np.float32(self._native.similarity(*keys))  # slower, but it names the bad vector
        return np.float32(first @ second / (lengths or 1))

    def distance(self, w1: Any, w2: Any) -> np.float32:
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Any = ()) -> Floats:
        others = self[other_words] if len(other_words) else self.vectors
        return 1 - self.cosine_similarities(self._vector(word_or_vector), others)

    def n_similarity(self, ws1: Any, ws2: Any) -> np.float32:
        if not (len(ws1) and len(ws2)):
            raise ZeroDivisionError("n_similarity needs at least one key on each side.")
        first, second = (
            self.get_mean_vector(keys, pre_normalize=False, post_normalize=True) for keys in (ws1, ws2)
        )
        return np.float32(first @ second)

    def most_similar_to_given(self, key1: Any, keys_list: Any) -> Any:
        return max(keys_list, key=lambda key: float(self.similarity(key1, key)))

    def closer_than(self, key1: Any, key2: Any) -> list[Key]:
        distances = self.distances(key1)
        closer = np.flatnonzero(distances < distances[self.get_index(key2)])
        return [self.index_to_key[row] for row in closer if row != self.get_index(key1)]

    def rank(self, key1: Any, key2: Any) -> int:
        return len(self.closer_than(key1, key2)) + 1

    def rank_by_centrality(self, words: Iterable[Any], use_norm: bool = True) -> list[tuple[np.float32, Any]]:
        """Unknown words are left out."""
        if not (known := [word for word in words if word in self]):
            raise ValueError("None of the words is in the vocabulary.")
        rows = np.array([self.get_vector(word, use_norm) for word in known])
        scores = rows @ self.get_mean_vector(rows, post_normalize=True)
        return sorted(zip(scores, known, strict=True), key=lambda pair: -pair[0])

    def doesnt_match(self, words: Iterable[Any]) -> Any:
        return self.rank_by_centrality(words)[-1][1]

    def relative_cosine_similarity(self, wa: Any, wb: Any, topn: int = 10) -> float:
        nearest: Neighbours = self.similar_by_key(wa, topn)
        return float(self.similarity(wa, wb)) / sum(cosine for _, cosine in nearest)

    def vectors_for_all(
        self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        has = self.__contains__ if allow_inference else self.has_index_for
        known, result = list(filter(has, dict.fromkeys(keys))), self._without_keys()
        attributes = [*self._attributes, *["count"] * (self._native.counts is not None)] * copy_vecattrs
        result.add_vectors(
            known,
            self[known],
            {
                a: [self.get_vecattr(key, a) if self.has_index_for(key) else 0 for key in known]
                for a in attributes
            },
        )
        return result

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        """The accuracy, and each section's correct and incorrect questions; the last section is the total."""
        require_default(
            case_insensitive=(case_insensitive, True),
            similarity_function=(similarity_function, "most_similar"),
        )
        total: dict[str, Any] = {"section": "Total accuracy", "correct": [], "incorrect": []}
        sections: dict[str, dict[str, Any]] = {}
        keys, vectors = self.index_to_key[:restrict_vocab], self.vectors[:restrict_vocab]
        for name, question, right in evaluation.answered_questions(keys, vectors, analogies):
            section = sections.setdefault(name, {"section": name, "correct": [], "incorrect": []})
            for each in (section, total) if right is not None or dummy4unknown else ():
                each["correct" if right else "incorrect"].append(tuple(word.upper() for word in question))
        asked = len(total["correct"]) + len(total["incorrect"])
        return len(total["correct"]) / max(asked, 1), [*sections.values(), total]

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """SciPy's results for Pearson and Spearman, and the percentage of pairs with an unknown word."""
        from scipy.stats import pearsonr, spearmanr

        require_default(case_insensitive=(case_insensitive, True))
        keys, vectors = self.index_to_key[:restrict_vocab], self.vectors[:restrict_vocab]
        ratings, cosines = evaluation.rated_cosines(
            keys, vectors, pairs, delimiter, None if encoding == "utf8" else encoding
        )
        unknown = np.isnan(cosines)
        sides = (ratings, np.nan_to_num(cosines)) if dummy4unknown else (ratings[~unknown], cosines[~unknown])
        return pearsonr(*sides), spearmanr(*sides), 100 * float(unknown.mean())

    @classmethod
    def _wrap_native(cls, model: Any) -> Self:
        has_subwords = subwords_of(model) is not None and issubclass(FastTextKeyedVectors, cls)
        return cast(Self, FastTextKeyedVectors._over(model)) if has_subwords else cls._over(model)

    def _get_query_vector(self, term: Any) -> Any:
        """Return the vector of a term that must contribute to the result, or raise KeyError."""
        return self._vector(term)

    def _without_keys(self) -> "KeyedVectors":
        return type(self)(self.vector_size)

    def _positions(self, terms: Iterable[Any]) -> NDArray[np.int64]:
        keys = filter(self.has_index_for, filter(validation.is_key, terms))
        return np.array(list(map(self.get_index, keys)), np.int64)


@stored_as("compat.FastTextKeyedVectors")
class FastTextKeyedVectors(KeyedVectors):
    """Any word has a vector, so any word is `in` them. `key_to_index` has the vocabulary."""

    def __init__(
        self, vector_size: int, min_n: int, max_n: int, bucket: int, count: int = 0, dtype: Any = np.float32
    ) -> None:
        super().__init__(vector_size, count, dtype)
        none = np.empty(0, np.int32)
        subwords = Subwords(NgramHash(min_n, max_n, bucket), none, none, self.vectors)
        self._native = keyed([], self.vectors, None, subwords)

    @classmethod
    def _over(cls, vectors: NativeVectors) -> Self:
        result = cls.__new__(cls)  # The constructor needs the n-grams' settings, which `vectors` may lack.
        KeyedVectors.__init__(result, vectors.vector_size)
        result._native = vectors
        return result

    def _without_keys(self) -> KeyedVectors:
        return KeyedVectors(self.vector_size)

    @property
    def min_n(self) -> int:
        return self._subwords().hash.min_n

    @property
    def max_n(self) -> int:
        return self._subwords().hash.max_n

    @property
    def bucket(self) -> int:
        return self._subwords().hash.n_buckets

    @property
    def vectors_vocab(self) -> Floats:
        """Each word's own row, as a read-only copy."""
        return _read_only(self._subwords().own_rows(self.index_to_key, self.vectors))

    @property
    def vectors_ngrams(self) -> Floats:
        """A row for each bucket, as a read-only copy. Those that no word has are zeros."""
        subwords, rows = self._subwords(), np.zeros((self.bucket, self.vector_size), np.float32)
        rows[subwords.buckets] = subwords.vectors[subwords.rows]
        return _read_only(rows)

    def __contains__(self, key: object) -> bool:
        return (isinstance(key, str) and subwords_of(self._native) is not None) or self.has_index_for(key)

    def __getitem__(self, keys: Any) -> Floats:
        if validation.is_key(keys):
            return self.get_vector(keys)
        return np.array(list(map(self.get_vector, keys)), np.float32).reshape(-1, self.vector_size)

    def get_vector(self, word: Any, norm: bool = False) -> Floats:
        if self.has_index_for(word) or word not in self:
            return super().get_vector(word, norm)
        vector: Floats = self._subwords().compose([word])[0]
        return unit_rows(vector[None])[0] if norm else vector

    @classmethod
    def load(cls, fname_or_handle: PathLike, mmap: str | None = None) -> Self:
        return super().load(fname_or_handle, mmap)

    def get_sentence_vector(self, sentence: Iterable[str]) -> Floats:
        return self.get_mean_vector(sentence)

    def _get_query_vector(self, term: Any) -> Any:
        is_composed = isinstance(term, str) and term in self and not self.has_index_for(term)
        if is_composed and not get_composer(self._native).has_trained_ngram([term])[0]:
            raise UnknownKey(term, self._native.key_to_index, NO_TRAINED_NGRAM)
        return self._vector(term)

    def unit_normalize_all(self) -> None:
        self.vectors[:] = self.get_normed_vectors()  # in place, which keeps the subwords

    def _subwords(self) -> Subwords:
        if (subwords := subwords_of(self._native)) is None:
            raise AttributeError("These vectors have no subwords: they had none, or `vectors` was replaced.")
        return subwords


def _read_only(rows: Floats) -> Floats:
    rows.flags.writeable = False
    return rows


def _listed(terms: Any, space: Any) -> list[Any]:
    """An array of integers is a vector, as in gensim, if it is as long as one and is not all keys."""
    if terms is None:
        return []
    kind = terms.dtype.kind if isinstance(terms, np.ndarray) and terms.ndim == 1 else None
    is_vector = kind == "f" or (
        kind in ("i", "u") and len(terms) == space.vector_size and not all(t in space for t in terms)
    )
    return [terms] if validation.is_key(terms) or is_vector else list(terms)
