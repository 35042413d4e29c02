"""Vectors by key, and the questions that one asks of them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Literal, Self, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._utils import validation
from .._utils.arrays import select_top_k
from .._utils.caching import cached_property, uncached
from .._utils.keys import READ_ONLY_MESSAGE, KeyList, freeze_keys
from .._utils.optional_dependencies import require
from .._utils.types import Floats, Ids, Key, Longs, PathLike, State
from ..base.estimator import require_fitted
from ..corpus import tokenizer as tokenizers
from ..corpus.layers import AnyTokenizer
from ..io.signatures import is_model_file
from ..serialization.arrays import pack_keys, read_array, read_keys
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..serialization.saveable import Saveable
from . import evaluation
from .association import Association, association
from .composition import Composer
from .fasttext_files import write_fasttext
from .lookup import Neighbours, find_rows, pair_keys_with_scores, report_nonfinite_key, to_key_list
from .queries import (
    KeyResolver,
    QueryTerm,
    QueryTerms,
    is_vector,
    validate_query,
    warn_if_composed,
    weighted_terms,
)
from .reading import holds_vectors, read_vectors, vector_file
from .search import all_cosines, distinct, nearest_rows, nearest_to_one, unit_rows, unit_sum, without
from .subwords import NgramHash, Subwords
from .writing import VectorFormat, infer_format, write_vectors

Space = TypeVar("Space", bound="KeyedVectors")


@stored_as("KeyedVectors")
class KeyedVectors(Saveable):
    """One vector for each key. Keys are `str` or `int`, and a key is never taken for a position.

    Searches are exact, by cosine. A zero vector has cosine 0 with every other. Vectors from `FastText`
    have subwords, so they can look up and query unseen words; `in`, `len` and results cover the keys only.
    """

    tokenizer: "AnyTokenizer | None"
    """The tokenizer of the training text, with its phrases; None if that is not known."""
    _keys: KeyList = stored_field("keys", freeze_keys)
    _vectors: Floats = stored_field("vectors")
    _counts: Longs | None = stored_field("counts")
    _subwords: Subwords | None = stored_field("subwords")
    _trained_ngrams: Ids | None = stored_field("trained_ngrams")  # see `_get_trained_ngrams`

    def __init__(self, keys: Iterable[Key], vectors: ArrayLike) -> None:
        self._keys = KeyList(validation.distinct_keys("keys", keys))
        self.counts = self.tokenizer = self._subwords = self._trained_ngrams = None
        self.vectors = vectors

    @property
    def index_to_key(self) -> list[Key]:
        """The key of each row. It is read-only: see `add_vectors`, `select_keys` and `rename_keys`."""
        return self._keys

    @index_to_key.setter
    def index_to_key(self, keys: object) -> None:
        raise AttributeError(READ_ONLY_MESSAGE)

    @property
    def vectors(self) -> Floats:
        """The float32 matrix, one row a key. It may be changed or replaced: nothing is cached.

        Subwords are dropped when other vectors are assigned to it, also by `-=` or `/=`.
        """
        return self._vectors

    @vectors.setter
    def vectors(self, vectors: ArrayLike) -> None:
        matrix = np.asarray(vectors)
        if matrix.dtype.kind not in "fiub":
            raise TypeError(f"vectors must be real numbers, not {matrix.dtype}.")
        if matrix.ndim != 2 or len(matrix) != len(self) or not matrix.shape[1]:
            raise ValueError(
                f"{len(self):,} keys need a matrix with a row for each, not shape {matrix.shape}."
            )
        if self._subwords is not None and (
            matrix is self._vectors or not np.array_equal(matrix, self._vectors, equal_nan=True)
        ):
            self._subwords = None  # After `-=` both are one array, so the change is unknown.
        self._vectors = np.require(matrix, np.float32, ["C", "A"])

    @property
    def counts(self) -> Longs | None:
        """How often each key occurred in training, or None if that is not known."""
        return self._counts

    @counts.setter
    def counts(self, counts: ArrayLike | None) -> None:
        array = None if counts is None else np.asarray(counts, np.int64)
        if array is not None and array.shape != (len(self),):
            raise ValueError(f"counts must be None or have shape ({len(self)},); got {array.shape}.")
        self._counts = array

    @property
    def vector_size(self) -> int:
        """The number of dimensions."""
        return int(self.vectors.shape[1])

    @property
    def key_to_index(self) -> dict[Key, int]:
        """The row of each key. It is read-only, as `index_to_key` is."""
        return self._keys.indices

    @key_to_index.setter
    def key_to_index(self, indices: object) -> None:
        raise AttributeError(READ_ONLY_MESSAGE)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __contains__(self, key: object) -> bool:
        return (type(key) is str or validation.is_key(key)) and key in self._keys.indices

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """A copy of one key's vector, or a matrix for several keys. A word of unknown n-grams has zeros."""
        if not isinstance(keys, str) and isinstance(keys, Iterable):
            return self._resolver.resolve_keys(keys, require_trained=False)[1]
        row = self._keys.indices.get(keys if type(keys) is str else validation.key(keys))
        if row is None:
            return np.array(self._resolver.resolve_keys([keys], require_trained=False)[1][0])
        return np.array(self._vectors[row])

    def __repr__(self) -> str:
        return f"<KeyedVectors of {len(self):,} keys in {self.vector_size} dimensions>"

    def add_vectors(self, keys: Iterable[Key], vectors: ArrayLike) -> Self:
        """Return a copy with more keys, whose rows follow the existing ones.

        Parameters
        ----------
        keys : the new keys, which must not be present already. Their `counts` are 0.
        vectors : a matrix with one row for each.

        Examples
        --------
        >>> tm.KeyedVectors(["fox"], [[1, 2]]).add_vectors(["<pad>"], [[0, 0]]).key_to_index
        {'fox': 0, '<pad>': 1}
        """
        added = KeyedVectors(to_key_list(keys), vectors)
        if added.vector_size != self.vector_size:
            raise ValueError(f"vectors must have {self.vector_size} columns; got {added.vector_size}.")
        if duplicates := [key for key in added if key in self]:
            raise ValueError(
                f"{duplicates[0]!r} is already a key. To replace its vector, assign to its row of vectors."
            )
        counts = None if self.counts is None else np.pad(self.counts, (0, len(added)))
        return self._derive([*self, *added], np.concatenate([self.vectors, added.vectors]), counts)

    def select_keys(self, keys: Iterable[Key]) -> Self:
        """Return a copy with only these keys, in the given order.

        Parameters
        ----------
        keys : distinct keys, all of which are present.

        Examples
        --------
        >>> tm.KeyedVectors(["fox", "jay", "owl"], np.eye(3)).select_keys(["owl", "fox"]).index_to_key
        ['owl', 'fox']
        """
        selected = validation.distinct_keys("keys", to_key_list(keys))
        rows = find_rows(self.key_to_index, selected)
        return self._derive(selected, self.vectors[rows], None if self.counts is None else self.counts[rows])

    def rename_keys(self, mapping: Mapping[Key, Key]) -> Self:
        """Return a copy in which some keys have other names.

        Parameters
        ----------
        mapping : from present keys to their new names. The resulting keys must be distinct.

        Examples
        --------
        >>> tm.KeyedVectors(["fox", "jay"], np.eye(2)).rename_keys({"jay": "blue jay"}).index_to_key
        ['fox', 'blue jay']
        """
        if not isinstance(mapping, Mapping):
            raise TypeError(f"mapping must be a dict from keys to their new names; got {mapping!r:.60}.")
        keys, rows = list(self), find_rows(self.key_to_index, mapping).tolist()
        for row, new_key in zip(rows, mapping.values(), strict=True):
            keys[row] = new_key
        keys = validation.distinct_keys("the renamed keys", keys)
        return self._derive(keys, self.vectors.copy(), None if self.counts is None else np.array(self.counts))

    def get_normed_vectors(self) -> Floats:
        """A new matrix of the vectors at length 1."""
        with report_nonfinite_key(self.index_to_key, self.vectors):
            return unit_rows(self.vectors)

    def similarity(self, a: QueryTerm, b: QueryTerm) -> float:
        """The cosine of two keys or vectors."""
        with report_nonfinite_key(self.index_to_key, self.vectors):
            first, second = unit_rows(np.array([self._resolver.resolve_term(term)[1] for term in (a, b)]))
        return float(np.clip(first @ second, -1, 1))

    def most_similar(
        self,
        positive: QueryTerms = None,
        negative: QueryTerms = None,
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        exclude: Iterable[Key] | None = None,
        among: Iterable[Key] | None = None,
    ) -> Neighbours:
        """The keys nearest to the sum of the `positive` unit vectors less the `negative`, with their cosines.

        Each is a key, a vector, or a list of those or of (key, weight) pairs. The given keys are left out.
        `restrict_vocab` searches only the first so many keys, which after training are the most frequent.
        `exclude` lists more keys to leave out, and `among` the keys to choose from. All must be known.
        """
        topn = validation.integer("topn", topn, 0)
        limit = validation.optional_integer("restrict_vocab", restrict_vocab)
        if isinstance(negative, int) and negative not in self:
            raise TypeError(
                f"The second argument is negative=, and {negative} is no key. Is it topn={negative}?"
            )
        weighted = [*weighted_terms(positive, 1), *weighted_terms(negative, -1)]
        if not weighted:
            raise ValueError("most_similar needs a key or a vector, as positive or negative.")
        resolved = [self._resolver.resolve_term(term) for term, _ in weighted]
        excluded = {row for row, _ in resolved if row >= 0}
        if exclude is not None:
            excluded.update(find_rows(self.key_to_index, exclude).tolist())
        vectors = self.vectors[:limit]
        chosen = None if among is None else distinct(find_rows(self.key_to_index, among), len(vectors))
        with report_nonfinite_key(self.index_to_key, self.vectors):
            query = unit_sum(
                [(vector, weight) for (_, vector), (_, weight) in zip(resolved, weighted, strict=True)]
            )
            found = nearest_to_one(vectors, query, topn, excluded, chosen)
        return [(self.index_to_key[row], cosine) for row, cosine in found]

    def nearest(
        self,
        queries: Iterable[Key] | NDArray[np.floating[Any]],
        topn: int = 10,
        *,
        among: Iterable[Key] | None = None,
        workers: int | None = None,
    ) -> tuple[NDArray[Any], Floats]:
        """The neighbours of many keys, or of the rows of a float matrix: keys and cosines, one row a query.

        `among` lists the keys to choose from. A key is not its own neighbour, and `topn` is cut to what
        every query can have. Keys come as an int64 array if all are integers, and as objects otherwise.
        """
        topn = validation.integer("topn", topn, 0)
        chosen = None if among is None else distinct(find_rows(self.key_to_index, among), len(self))
        if hasattr(queries, "columns") or (isinstance(queries, list) and queries and is_vector(queries[0])):
            queries = np.asarray(queries, np.float64)
        with report_nonfinite_key(self.index_to_key, self.vectors):
            if isinstance(queries, np.ndarray) and queries.dtype.kind == "f":
                matrix = validate_query(queries, 2, self.vector_size)
                own = np.empty((len(queries), 0), np.int64)
            else:
                rows, matrix = self._resolver.resolve_keys(queries)
                own = rows[:, None]
            found = nearest_rows(self.vectors, unit_rows(matrix), topn + own.shape[1], chosen, workers)
        rows, cosines = without(*found, own, topn)
        return self._key_array[rows], cosines

    def analogy(
        self, a: Key, b: Key, c: Key, topn: int = 1, *, method: Literal["add", "mul"] = "add"
    ) -> Neighbours:
        """`a` is to `b` as `c` is to what?

        "add" ranks by the cosine with b - a + c. "mul" is Levy and Goldberg's 3CosMul: with each cosine
        mapped to [0, 1], that with b times that with c, over that with a.
        """
        if validation.choice("method", method, ["add", "mul"]) == "add":
            return self.most_similar([b, c], [a], topn)
        topn, (given, vectors) = validation.integer("topn", topn, 0), self._resolver.resolve_keys([a, b, c])
        with report_nonfinite_key(self.index_to_key, self.vectors):
            near_a, near_b, near_c = (1 + all_cosines(self.vectors, unit_rows(vectors))) / 2
        scores = near_b * near_c / (near_a + 1e-6)
        best = select_top_k(scores, topn + 3)
        best = best[~np.isin(best, given)][:topn]
        return pair_keys_with_scores(self.index_to_key, best, scores[best])

    def doesnt_match(self, keys: Iterable[Key]) -> Key:
        """The key that is furthest from the mean of all."""
        rows, vectors = self._resolver.resolve_keys(listed := to_key_list(keys))
        if len(rows) < 2:
            raise ValueError(f"doesnt_match needs at least two keys, not {len(rows)}.")
        with report_nonfinite_key(self.index_to_key, self.vectors):
            units = unit_rows(vectors)
        return validation.key(listed[np.argmin(units @ units.mean(axis=0))])

    def weat(self, x: Iterable[Key], y: Iterable[Key], a: Iterable[Key], b: Iterable[Key]) -> Association:
        """Are the words `x` nearer than `y` to `a` rather than `b`? Gives `effect_size` and `p_value`.

        This is the test of Caliskan, Bryson and Narayanan (2017). An unknown word is an error, or a warning
        if subwords compose it. The p-value is about the choice of words; for other chance, see `Bootstrap`.
        """
        sets = {"x": to_key_list(x), "y": to_key_list(y), "a": to_key_list(a), "b": to_key_list(b)}
        units = self._resolver.resolve_word_sets(**sets)
        warn_if_composed([self], chain(*sets.values()))
        return association(*units)

    def evaluate_analogies(
        self, path: PathLike, *, restrict_vocab: int | None = 30_000
    ) -> evaluation.AnalogyScore:
        """Answer a file of questions `a b c d`, among the first `restrict_vocab` keys and ignoring case."""
        limit = validation.optional_integer("restrict_vocab", restrict_vocab)
        with report_nonfinite_key(self.index_to_key, self.vectors):
            return evaluation.score_analogies(self.index_to_key[:limit], self.vectors[:limit], path)

    def evaluate_similarity(self, path: PathLike) -> evaluation.SimilarityScore:
        """Correlate cosines with a file of `word word score`, ignoring case."""
        with report_nonfinite_key(self.index_to_key, self.vectors):
            return evaluation.score_similarity(self.index_to_key, self.vectors, path)

    def save(self, path: PathLike, *, format: VectorFormat | None = None) -> None:
        """Write the vectors to one file, atomically.

        Parameters
        ----------
        path : the file. It is compressed if its name ends in .gz, .bz2 or .xz.
        format : by default, "word2vec" (text) for a name that ends in .txt or .vec; "word2vec-binary" for
            .bin, or "fasttext" if the vectors have subwords; and otherwise "native". "glove" is text without
            a header. Only "native" keeps the tokenizer, integer keys and keys with spaces, and can be
            mapped. "native" and "fasttext" keep subwords and counts.

        Examples
        --------
        >>> tm.KeyedVectors(["fox", "jay"], np.eye(2)).save("vectors.txt.gz")
        """
        if format is None:
            format = infer_format(path, has_subwords=self._subwords is not None)
        if validation.choice("format", format, get_args(VectorFormat)) == "native":
            super().save(path)
        elif format == "fasttext":
            write_fasttext(path, self.index_to_key, self.vectors, self.counts, self._subwords)
        else:
            write_vectors(path, self.index_to_key, self.vectors, format)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        mmap: bool = False,
        limit: int | None = None,
        errors: str = "strict",
        member: str | None = None,
    ) -> Self:
        """Read our own format, word2vec's text or binary, GloVe's, or fastText's .vec or .bin.

        Any may be compressed.
        `limit` keeps the first so many rows. `errors="replace"` accepts keys that are not UTF-8.
        `member` names the file in a zip or tar archive that holds several of vectors.
        """
        limit = validation.optional_integer("limit", limit)
        if is_model_file(path) and member is None:
            return first_rows(super().load(path, mmap=mmap), limit)
        if mmap and holds_vectors(path):
            raise ValueError(f"{path} cannot be mapped: only our own format can. Load it and save it once.")
        result = cls._of(*read_vectors(vector_file(path, member), limit, errors))
        if len(result) == limit:  # The n-grams of the omitted keys were trained too.
            result._trained_ngrams = np.empty(0, np.int32)
        return result

    def to_gensim(self) -> Any:
        """A copy as gensim's `KeyedVectors`. Integer keys become strings: there they are positions."""
        names = validation.distinct_keys("the keys as strings", map(str, self))
        result = require("gensim.models", "to_gensim", "gensim").KeyedVectors(self.vector_size)
        result.index_to_key, result.key_to_index = names, {name: row for row, name in enumerate(names)}
        result.vectors, result.next_index = self.vectors.copy(), len(self)
        if self.counts is not None:
            result.expandos["count"] = self.counts.copy()
        return result

    @classmethod
    def from_gensim(cls, kv: Any) -> Self:
        """A copy of gensim's `KeyedVectors`, or of a model's, with its subwords."""
        if not hasattr(kv := getattr(kv, "wv", kv), "expandos"):
            raise TypeError(f"from_gensim takes the KeyedVectors of gensim 4, not {kv!r:.60}.")
        rows = sorted(kv.key_to_index.values())  # Rows that gensim has only reserved have no key.
        result = cls([kv.index_to_key[row] for row in rows], kv.vectors[rows])
        counts = kv.expandos["count"][rows].astype(np.int64) if "count" in kv.expandos else None
        # For a file without counts, gensim makes up a count-down.
        result.counts = None if counts is None or (counts == np.arange(len(rows), 0, -1)).all() else counts
        if getattr(kv, "bucket", 0) and kv.max_n >= max(1, kv.min_n):
            buckets = np.arange(kv.bucket, dtype=np.int32)
            hash = NgramHash(max(1, kv.min_n), kv.max_n, kv.bucket)
            result._subwords = Subwords(hash, buckets, buckets, np.array(kv.vectors_ngrams, np.float32))
        return result

    @classmethod
    def _of(
        cls,
        keys: list[Key],
        vectors: Floats,
        counts: Longs | None,
        subwords: Subwords | None = None,
        tokenizer: "AnyTokenizer | None" = None,
    ) -> Self:
        """Return vectors for keys that are known to be distinct. A `KeyList` is shared, not copied."""
        result = object.__new__(cls)
        result._keys, result._subwords, result._trained_ngrams = freeze_keys(keys), None, None
        result.vectors, result.counts = vectors, counts
        result._subwords, result.tokenizer = subwords, tokenizer
        return result

    def _derive(self, keys: list[Key], vectors: Floats, counts: Longs | None) -> Self:
        """Return other rows of the same space, with the same subwords, tokenizer and subclass attributes."""
        result = self._of(keys, vectors, counts, self._subwords, self.tokenizer)
        result._trained_ngrams = None if self._subwords is None else self._get_trained_ngrams()
        vars(result).update(uncached(self) | vars(result))
        return result

    def _get_trained_ngrams(self) -> Ids:
        """Return the sorted fingerprints of the training vocabulary's n-grams; empty if that is not known."""
        if self._trained_ngrams is None:
            assert self._subwords is not None
            self._trained_ngrams = np.unique(self._subwords.hash.compute_fingerprints(self._keys)[1])
        return self._trained_ngrams

    def _get_composer(self) -> Composer:
        assert self._subwords is not None
        return Composer(
            self.key_to_index, self.vectors, self._subwords, self._get_trained_ngrams(), self.tokenizer
        )

    @property
    def _resolver(self) -> KeyResolver:
        get_composer = None if self._subwords is None else self._get_composer
        return KeyResolver(self._keys.indices, self._vectors, get_composer)

    @cached_property
    def _key_array(self) -> NDArray[Any]:
        fit_int64 = all(isinstance(key, int) and -(2**63) <= key < 2**63 for key in self)
        return np.array(self.index_to_key, np.int64 if fit_int64 else object)

    def __getstate__(self) -> State:
        return uncached(self)

    def _state(self) -> State:
        return {
            "keys": pack_keys(self._keys),
            "vectors": self.vectors,
            "counts": self.counts,
            "subwords": None if self._subwords is None else self._subwords.to_state(),
            "trained_ngrams": None if self._subwords is None else self._get_trained_ngrams(),
            "tokenizer": tokenizers.to_state(self.tokenizer),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        keys = read_keys(state, "keys")
        counts = None if state["counts"] is None else read_array(state, "counts", np.int64, len(keys))
        vectors = read_array(state, "vectors", np.float32, len(keys), None)
        subwords = state.get("subwords") and Subwords.from_state(state["subwords"], vectors.shape[1])
        result = cls._of(
            keys, vectors, counts, subwords or None, tokenizers.from_state(state.get("tokenizer"))
        )
        if state.get("trained_ngrams") is not None:
            result._trained_ngrams = read_array(state, "trained_ngrams", np.int32, None)
        return result


keyed = KeyedVectors._of


def get_key_resolver(keyed_vectors: KeyedVectors) -> KeyResolver:
    return keyed_vectors._resolver


def get_composer(keyed_vectors: KeyedVectors) -> Composer:
    """For vectors that have subwords."""
    return keyed_vectors._get_composer()


def subwords_of(space: KeyedVectors) -> Subwords | None:
    return space._subwords


def with_vectors(space: Space, vectors: Floats) -> Space:
    """The same keys, counts and tokenizer, with other vectors."""
    return space._of(space.index_to_key, vectors, space.counts, None, space.tokenizer)


def with_rows(space: Space, keys: list[Key], vectors: Floats, counts: Longs | None) -> Space:
    """Return other rows of `space`, with its subwords and tokenizer. `keys` must be distinct."""
    return space._derive(keys, vectors, counts)


def first_rows(space: Space, count: int | None) -> Space:
    if count is None:
        return space
    counts = None if space.counts is None else space.counts[:count]
    return space._derive(space.index_to_key[:count], space.vectors[:count], counts)


def vectors_of(given: object) -> KeyedVectors:
    """Themselves, or those of a model."""
    require_fitted(given)
    if not isinstance(vectors := getattr(given, "wv", given), KeyedVectors):
        raise TypeError(f"KeyedVectors are needed, or a model that has them, not {given!r:.60}.")
    return vectors
