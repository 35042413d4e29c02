"""gensim's `TfidfModel`: counts times log2(documents / those with the term), scaled to unit length."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import Any

import numpy as np

from ..._utils.errors import warn
from ..._utils.types import Doubles
from ...serialization.pickling import stored_as
from .._bow import Bags, blocks_of, is_pair
from .._saving import saved_by_name
from ..interfaces import TransformationABC
from ..utils import identity, is_corpus

_SHORT = 300  # A document of fewer terms is weighed sooner without NumPy.
# The SMART notation (Salton and Buckley, 1988). Each takes the counts and the bags that they are in.
_LOCAL: dict[str, Callable[[Doubles, Bags], Any]] = {
    "n": lambda counts, bags: counts,
    "t": lambda counts, bags: counts,
    "b": lambda counts, bags: (counts != 0).astype(np.float64),
    "l": lambda counts, bags: 1 + np.log2(counts),
    "d": lambda counts, bags: 1 + np.log2(1 + np.log2(counts)),
    "a": lambda counts, bags: 0.5 + 0.5 * counts / _largest(bags),
    "L": lambda counts, bags: (1 + np.log2(counts)) / (1 + np.log2(bags.totals(counts) / bags.sizes())),
}
_GLOBAL: dict[str, Callable[[Doubles, int], Any]] = {
    "n": lambda frequencies, n: np.ones_like(frequencies),
    "x": lambda frequencies, n: np.ones_like(frequencies),
    "f": lambda frequencies, n: np.log2(n / frequencies),
    "t": lambda frequencies, n: np.log2((n + 1) / frequencies),
    "p": lambda frequencies, n: np.log2(np.maximum((n - frequencies) / frequencies, 1)),
}


@saved_by_name
def df2idf(docfreq: Any, totaldocs: int, log_base: float = 2.0, add: float = 0.0) -> Any:
    return add + np.log(float(totaldocs) / docfreq) / np.log(log_base)


@stored_as("compat.TfidfModel")
class TfidfModel(TransformationABC):
    """`wlocal` maps a document's counts, and `wglobal` a term's documents and their total, to weights."""

    def __init__(
        self,
        corpus: Iterable[Any] | None = None,
        id2word: Mapping[int, str] | None = None,
        dictionary: Any = None,
        wlocal: Callable[[Any], Any] = identity,
        wglobal: Callable[[Any, int], Any] = df2idf,
        normalize: bool | Callable[[Any], Any] = True,
        smartirs: str | None = None,
        pivot: float | None = None,
        slope: float = 0.25,
    ) -> None:
        if smartirs is not None and not (
            len(smartirs) == 3 and smartirs[0] in _LOCAL and smartirs[1] in _GLOBAL and smartirs[2] in "nxcu"
        ):
            raise ValueError(f"smartirs takes a letter each of ntbldaL, nxftp and nxcu, not {smartirs!r}.")
        if pivot is not None and callable(normalize):
            raise ValueError("textmodels.compat cannot honour a pivot with a function as normalize.")
        self.id2word = dictionary if id2word is None else id2word
        self.wlocal, self.wglobal, self.normalize = wlocal, wglobal, normalize
        self.smartirs, self.pivot, self.slope, self.eps = smartirs, pivot, slope, 1e-12
        self.num_docs = self.num_nnz = 0
        self.idfs: dict[int, float] | None = None
        if dictionary is not None:
            if corpus is not None:
                warn(
                    "Given both a corpus and a dictionary, TfidfModel counts by the dictionary, as in gensim."
                )
            self.cfs = dict(dictionary.cfs)
            self._set(dict(dictionary.dfs), dictionary.num_docs, dictionary.num_nnz)
        elif corpus is not None:
            self.initialize(corpus)

    def __str__(self) -> str:
        return f"TfidfModel<num_docs={self.num_docs}, num_nnz={self.num_nnz}>"

    def __getitem__(self, bow: Any, eps: float = 1e-12) -> Any:
        """Weights of `eps` or less are left out."""
        self.eps = eps
        is_many, bow = is_corpus(bow)
        if is_many:
            return self._apply(bow)
        is_plain = (
            self.normalize is True and self.wlocal is identity and not self.smartirs and self.pivot is None
        )
        if is_plain and self.idfs and type(bow) is list and 0 < len(bow) < _SHORT and is_pair(bow[0]):
            weights = [(term, count * idf) for term, count in bow if abs(idf := self.idfs.get(term, 0)) > eps]
            norm = math.hypot(*[weight for _, weight in weights]) or 1
            return [(term, unit) for term, weight in weights if abs(unit := weight / norm) > eps]
        return self._transform(Bags.of([bow])).lists()[0]

    def initialize(self, corpus: Iterable[Any]) -> None:
        frequencies, n_documents = np.zeros(0, np.int64), 0
        for bags in blocks_of(corpus):
            counts = np.bincount(bags.ids, minlength=len(frequencies))
            counts[: len(frequencies)] += frequencies
            frequencies, n_documents = counts, n_documents + bags.n_documents
        ids = np.flatnonzero(frequencies)
        dfs = dict(zip(ids.tolist(), frequencies[ids].tolist(), strict=True))
        self._set(dfs, n_documents, int(frequencies.sum()))

    def _set(self, dfs: dict[int, int], n_documents: int, n_cells: int) -> None:
        self.dfs, self.num_docs, self.num_nnz = dfs, n_documents, n_cells
        seen = {term: frequency for term, frequency in dfs.items() if frequency}
        if self.smartirs is None and self.wglobal is not df2idf:
            self.idfs = {term: self.wglobal(frequency, n_documents) for term, frequency in seen.items()}
        else:
            weigh = df2idf if self.smartirs is None else _GLOBAL[self.smartirs[1]]
            weights = weigh(np.array(list(seen.values()), np.float64), n_documents)
            self.idfs = dict(zip(seen, weights.tolist(), strict=True))
        if self.smartirs is not None and self.smartirs[2] == "u" and n_documents and self.pivot is None:
            self.pivot = n_cells / n_documents

    def _transform(self, bags: Bags) -> Bags:
        if self.idfs is None:
            raise RuntimeError("The model has no frequencies yet. Give it a corpus or a dictionary.")
        idfs = np.fromiter(map(self.idfs.get, bags.ids.tolist(), repeat(0)), np.float64, len(bags.ids))
        bags = bags._replace(weights=self._local(bags) * idfs).kept(np.abs(idfs) > self.eps)
        if callable(self.normalize) and self.smartirs is None:
            bags = Bags.of(list(map(self.normalize, bags.lists())))
        else:
            bags = bags._replace(weights=bags.weights / self._norms(bags))
        return bags.kept(np.abs(bags.weights) > self.eps)

    def _local(self, bags: Bags) -> Any:
        if self.smartirs is not None:
            return _LOCAL[self.smartirs[0]](bags.weights, bags)
        if self.wlocal is identity:
            return bags.weights
        return np.concatenate([self.wlocal(counts) for counts in np.split(bags.weights, bags.offsets[1:-1])])

    def _norms(self, bags: Bags) -> Doubles | float:
        """A pivot (Singhal et al., 1996) draws each document's norm toward itself."""
        letter = self.smartirs[2] if self.smartirs else "c" if self.normalize else "n"
        if letter in "nx" and self.pivot is None:
            return 1.0
        norms = bags.sizes() if letter == "u" else np.sqrt(bags.totals(bags.weights**2))
        norms = np.where(norms > 0, norms, 1)
        return norms if self.pivot is None else (1 - self.slope) * self.pivot + self.slope * norms


def _largest(bags: Bags) -> Doubles:
    largest = np.zeros(bags.n_documents)
    np.maximum.at(largest, owners := bags.owners(), bags.weights)
    return largest[owners]
