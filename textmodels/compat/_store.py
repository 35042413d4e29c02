"""The storing half of gensim's `KeyedVectors`: keys, vectors, their attributes, and files."""

from pathlib import Path
from typing import Any, NoReturn, Self, cast

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.key_errors import position_of
from .._utils.types import Floats, Key, PathLike, State
from ..io.atomic_write import compressed_write
from ..io.files import TextReader
from ..io.outputs import OutputKind
from ..serialization.registry import stored_field
from ..vectors import keyed_vectors as native
from ..vectors.keyed_vectors import keyed, with_rows
from ..vectors.lookup import find_rows
from ..vectors.search import unit_rows
from ._observed import ObservedDict, ObservedList
from ._saving import SaveLoad
from ._unsupported import require_default, require_utf8

_VOCABULARY_FILE = OutputKind.from_pattern("a file of words and counts", rb"\S+ \d+\r?\n")


class Store(SaveLoad):
    """The native keys are read-only, so a program gets mutable copies, whose edits `_native` applies."""

    _wrapped_class_name = "KeyedVectors"
    _applied: native.KeyedVectors = stored_field("vectors")
    _attributes: dict[str, dict[Key, Any]] = stored_field("attributes")  # all but "count"
    _keys: ObservedList | None = stored_field("keys", ObservedList)
    _indices: ObservedDict | None = stored_field("indices", ObservedDict)
    _pending_vectors: Floats | None = stored_field("pending_vectors")  # of another length than `_applied`

    def __init__(
        self, vector_size: int, count: int = 0, dtype: Any = np.float32, mapfile_path: None = None
    ) -> None:
        """`count` reserves nothing: rows come with their keys."""
        require_default(dtype=(np.dtype(dtype).name, "float32"), mapfile_path=(mapfile_path, None))
        self._applied = native.KeyedVectors([], np.empty((0, validation.integer("vector_size", vector_size))))
        self._keys = self._indices = self._pending_vectors = None
        self._attributes = {}

    @property
    def _native(self) -> native.KeyedVectors:
        self._apply_edits()
        return self._applied

    @_native.setter
    def _native(self, vectors: native.KeyedVectors) -> None:
        if vectors.index_to_key is not self._applied.index_to_key:
            self._keys = self._indices = None
        self._applied, self._pending_vectors = vectors, None

    def to_native(self) -> native.KeyedVectors:
        """The library's own class, over the same memory."""
        return self._native

    @property
    def vectors(self) -> Floats:
        return self._applied.vectors if self._pending_vectors is None else self._pending_vectors

    @vectors.setter
    def vectors(self, vectors: Floats) -> None:
        is_key_edit = self._keys is not None and self._keys.is_modified
        if is_key_edit or len(vectors) != len(self._applied):
            self._pending_vectors = np.asarray(vectors)
        else:
            self._applied.vectors, self._pending_vectors = vectors, None

    @property
    def vector_size(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def index_to_key(self) -> list[Key]:
        if self._keys is None:
            self._keys = ObservedList(self._applied)
            self._keys.is_modified = False
        return self._keys

    @index_to_key.setter
    def index_to_key(self, keys: list[Key]) -> None:
        self._keys = keys if keys is self._keys else ObservedList(keys)

    @property
    def key_to_index(self) -> dict[Key, int]:
        if self._indices is None:
            self._indices = ObservedDict(self._applied.key_to_index)
            self._indices.is_modified = False
        if not self._indices.is_modified and len(self) == len(self.vectors):
            self._apply_edits()
        return self._indices

    @key_to_index.setter
    def key_to_index(self, indices: dict[Key, int]) -> None:
        self._indices = indices if indices is self._indices else ObservedDict(indices)

    @property
    def norms(self) -> Floats:
        lengths: Floats = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        return lengths

    @property
    def vectors_lockf(self) -> NoReturn:
        raise AttributeError("textmodels.compat cannot lock vectors against training.")

    def __len__(self) -> int:
        return len(self._applied if self._keys is None else self._keys)

    def __contains__(self, key: object) -> bool:
        return key in self._get_indices() if type(key) is str else self.has_index_for(key)

    def __getitem__(self, keys: Any) -> Floats:
        if type(keys) is str or validation.is_key(keys):
            return self.get_vector(keys)
        return self.vectors[[self.get_index(key) for key in keys]]

    def __setitem__(self, keys: Any, weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def __repr__(self) -> str:
        return f"KeyedVectors<vector_size={self.vector_size}, {len(self)} keys>"

    def get_index(self, key: Any, default: int | None = None) -> int:
        """An integer that is no key is a position."""
        if (type(key) is str or validation.is_key(key)) and (row := self._get_indices().get(key)) is not None:
            return row
        if isinstance(key, int | np.integer) and 0 <= key < len(self):
            return int(key)
        if default is None and not isinstance(key, str):
            raise KeyError(f"Key {key!r} not present")
        return position_of(key, self._get_indices()) if default is None else default

    def has_index_for(self, key: object) -> bool:
        return self.get_index(key, -1) >= 0

    def get_vector(self, key: Any, norm: bool = False) -> Floats:
        """A read-only view."""
        row: Floats = self.vectors[self.get_index(key)]
        row = unit_rows(row[None])[0] if norm else row
        row.setflags(write=False)
        return row

    def word_vec(self, *args: Any, **kwargs: Any) -> Floats:
        return self.get_vector(*args, **kwargs)

    def get_normed_vectors(self) -> Floats:
        return self._native.get_normed_vectors()

    def fill_norms(self, force: bool = False) -> None:
        """There is nothing to do, since norms are never out of date."""

    def unit_normalize_all(self) -> None:
        self.vectors = self.get_normed_vectors()

    def init_sims(self, replace: bool = False) -> None:
        if replace:
            self.unit_normalize_all()

    def get_vecattr(self, key: Any, attr: str) -> Any:
        row = self.get_index(key)
        if attr == "count" and self._native.counts is not None:
            return self._native.counts[row]
        return self._attributes[attr].get(self.index_to_key[row], 0)

    def set_vecattr(self, key: Any, attr: str, val: Any) -> None:
        row = self.get_index(key)
        if attr != "count":
            self._attributes.setdefault(attr, {})[self.index_to_key[row]] = val
            return
        counts = np.zeros(len(self), np.int64) if self._native.counts is None else self._native.counts
        self._native.counts = counts = np.require(counts, None, "W")
        counts[row] = val

    def add_vector(self, key: Key, vector: Any) -> int:
        self.add_vectors([key], [vector])
        return self.get_index(key)

    def add_vectors(
        self, keys: Any, weights: Any, extras: dict[str, Any] | None = None, replace: bool = False
    ) -> None:
        """A key that is there already keeps its vector, unless `replace` is true."""
        keys = [validation.key(key) for key in ([keys] if validation.is_key(keys) else keys)]
        rows, old = np.atleast_2d(np.asarray(weights, np.float32)), self._native
        if keys and rows.shape != (len(keys), self.vector_size):
            raise ValueError(
                f"{len(keys)} keys need shape {(len(keys), self.vector_size)}, not {rows.shape}."
            )
        chosen = {key: i for i, key in enumerate(keys) if replace or key not in old.key_to_index}
        if new := [key for key in chosen if key not in old.key_to_index]:
            counts = None if old.counts is None else np.pad(old.counts, (0, len(new)))
            vectors = np.pad(old.vectors, ((0, len(new)), (0, 0)))
            self._native = with_rows(old, [*old, *new], vectors, counts)
        if chosen:
            self.vectors[find_rows(self._native.key_to_index, chosen)] = rows[list(chosen.values())]
        for attr, values in (extras or {}).items():
            for key, i in chosen.items():
                self.set_vecattr(key, attr, values[i])

    def sort_by_descending_frequency(self) -> None:
        counts = np.array([self.get_vecattr(key, "count") for key in self.index_to_key], np.int64)
        order = np.argsort(-counts, kind="stable")
        keys = [self.index_to_key[row] for row in order]
        self._native = with_rows(self._native, keys, self.vectors[order], counts[order])

    def save(self, fname: PathLike, separately: object = None, sep_limit: object = None) -> None:  # type: ignore[override]
        """One file in our own format, and no pickle."""
        super().save(fname)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Vectors with subwords come as `FastTextKeyedVectors`."""
        return super().load(fname, mmap)

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        require_default(
            append=(append, False),
            sort_attr=(sort_attr, "count"),
            total_vec=(total_vec or len(self), len(self)),
        )
        require_default(write_header=(write_header or not binary, True))
        ordered = self._over(self._native)
        if self._native.counts is not None or fvocab:
            ordered.sort_by_descending_frequency()
        vectors = native.KeyedVectors([f"{prefix}{key}" for key in ordered.index_to_key], ordered.vectors)
        vectors.save(fname, format="word2vec-binary" if binary else "word2vec" if write_header else "glove")
        if fvocab:
            with compressed_write(fvocab, _VOCABULARY_FILE) as file:
                file.writelines(
                    f"{key} {ordered.get_vecattr(i, 'count')}\n".encode()
                    for i, key in zip(ordered.index_to_key, vectors, strict=True)
                )

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: Any = np.float32,
        no_header: bool = False,
    ) -> Self:
        """The format is detected from the content. Without `fvocab`, counts are ranks."""
        require_utf8(encoding)
        require_default(datatype=(np.dtype(datatype).name, "float32"))
        vectors = native.KeyedVectors.load(fname, limit=limit or None, errors=unicode_errors)
        vectors.counts = np.arange(len(vectors), 0, -1)
        if fvocab:
            counts = dict(
                line.rsplit(" ", 1) for line in TextReader(None, unicode_errors).lines(Path(fvocab)) if line
            )
            vectors.counts = np.array([int(counts.get(str(key), 0)) for key in vectors], np.int64)
        return cls._over(vectors)

    @classmethod
    def _over(cls, vectors: native.KeyedVectors) -> Self:
        result = cls(vectors.vector_size)
        result._native = vectors
        return result

    def __getstate__(self) -> State:
        stored = self.__class__.__new__(self.__class__)
        vars(stored).update(super().__getstate__())
        if self._keys is not None and not self._keys.is_modified:
            stored._keys = None
        if self._indices is not None and not self._indices.is_modified:
            stored._indices = None
        return vars(stored)

    def _get_indices(self) -> dict[Any, int]:
        """Return the index of each key: as in gensim, by `key_to_index` if the program has edited that."""
        if self._indices is not None and self._indices.is_modified:
            return self._indices
        return self._native.key_to_index

    def _apply_edits(self) -> None:
        if self._pending_vectors is None and (self._keys is None or not self._keys.is_modified):
            return
        old, vectors = self._applied, self.vectors
        keys = validation.distinct_keys("index_to_key", self.index_to_key)
        if len(keys) != len(vectors):
            raise ValueError(
                f"len(index_to_key) is {len(keys):,}, but vectors has {len(vectors):,} rows. "
                "They must be equal."
            )
        rows = np.array([old.key_to_index.get(key, -1) for key in keys], np.int64)
        if len(keys) == len(old):  # A new key in place of another is a renaming.
            rows = np.where(rows < 0, np.arange(len(keys)), rows)
        counts = None if old.counts is None else np.append(old.counts, 0)[rows]
        is_same_space = vectors is old.vectors or np.array_equal(
            vectors[rows >= 0], old.vectors[rows[rows >= 0]]
        )
        self._applied = (
            with_rows(old, keys, vectors, counts)
            if is_same_space
            else keyed(keys, vectors, counts, tokenizer=old.tokenizer)
        )
        self._pending_vectors, cast(ObservedList, self._keys).is_modified = None, False
        if self._indices is not None and not self._indices.is_modified:
            self._indices.clear()
            self._indices.update(self._applied.key_to_index)
            self._indices.is_modified = False

    def _get_native_model(self) -> native.KeyedVectors:
        vectors = self._native
        if self._indices is not None and self._indices.is_modified:
            if self._indices != vectors.key_to_index:
                raise ValueError("key_to_index was edited and does not match index_to_key. Edit both alike.")
            self._indices.is_modified = False
        return vectors

    def _check(self) -> None:
        if not isinstance(self._applied, native.KeyedVectors) or not isinstance(self._attributes, dict):
            raise ValueError("it holds no vectors.")

    @classmethod
    def _create_empty(cls) -> Self:
        return cls._over(native.KeyedVectors([], np.empty((0, 1))))

    @classmethod
    def _opens(cls, saved: type) -> bool:
        return issubclass(saved, Store)

    def _vector(self, term: Any) -> NDArray[Any]:
        return self.get_vector(term) if validation.is_key(term) else np.asarray(term, np.float32)
