"""gensim's `LsiModel`, by our truncated SVD."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._utils import validation
from ..._utils.errors import warn
from ..._utils.linalg.sparse import Csr
from ..._utils.linalg.svd import truncated_svd
from ..._utils.threads import thread_count
from ..._utils.types import PathLike
from ...serialization.pickling import stored_as
from .._bow import Bags
from .._topics import LsiFactors, TopicModel
from .._unsupported import require_default
from ..matutils import Sparse2Corpus, argsort
from ..utils import is_corpus


@stored_as("compat.LsiModel")
class LsiModel(TopicModel):
    """A call's documents are decomposed together, so the arguments of gensim's streaming have no effect."""

    def __init__(
        self,
        corpus: Iterable[Any] | None = None,
        num_topics: int = 200,
        id2word: Mapping[int, str] | None = None,
        chunksize: int = 20_000,
        decay: float = 1.0,
        distributed: bool = False,
        onepass: bool = True,
        power_iters: int = 2,
        extra_samples: int = 100,
        dtype: Any = np.float64,
        random_seed: int | None = None,
    ) -> None:
        require_default(distributed=(distributed, False))
        self.num_topics, self.decay = validation.integer("num_topics", num_topics), decay
        self.chunksize, self.dtype, self.random_seed = chunksize, np.dtype(dtype).name, random_seed
        self.onepass, self.power_iters, self.extra_samples = onepass, power_iters, extra_samples
        self.projection, self.docs_processed = LsiFactors(), 0
        if (matrix := self._first_matrix(corpus, id2word)) is not None:
            self.add_documents(Sparse2Corpus(matrix, documents_columns=False))

    def __str__(self) -> str:
        return (
            f"LsiModel<num_terms={self.num_terms}, num_topics={self.num_topics}, decay={self.decay}, "
            f"chunksize={self.chunksize}>"
        )

    def __getitem__(self, bow: Any, scaled: bool = False, chunksize: int = 512) -> Any:
        """`scaled` divides each factor by its singular value."""
        is_many, bow = is_corpus(bow)
        if is_many:
            return self._apply(bow, **{"scaled": True} if scaled else {})
        return self._one(bow, scaled)

    def add_documents(
        self, corpus: Iterable[Any], chunksize: int | None = None, decay: float | None = None
    ) -> None:
        """The earlier documents count as their factors, times `decay`."""
        self._add(self._matrix(corpus), self.decay if decay is None else decay)

    def get_topics(self) -> NDArray[Any]:
        return np.array(self._factors().T)

    def show_topic(self, topicno: int, topn: int = 10) -> list[tuple[str, float]]:
        if topicno >= (factors := self._factors()).shape[1]:
            return []
        weights = factors[:, topicno]
        best = argsort(np.abs(weights), topn, reverse=True).tolist()
        return [(self.id2word[term], weights[term]) for term in best if term in self.id2word]

    def show_topics(
        self, num_topics: int = -1, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> Any:
        topics = range(self._factors().shape[1])
        return self._shown(topics if num_topics < 0 else topics[:num_topics], num_words, log, formatted)

    def save(self, fname: PathLike, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        super().save(fname, *args, **kwargs)

    def _factors(self) -> NDArray[Any]:
        if self.projection.u is None:
            raise ValueError("The model has seen no documents yet. Call add_documents.")
        return np.asarray(self.projection.u[:, : self.num_topics])

    def _add(self, matrix: Csr, decay: float) -> None:
        from scipy.sparse import csr_matrix, vstack

        if not matrix.nnz:
            warn("These documents have no terms, so nothing was learned.")
            return
        self.docs_processed += matrix.shape[0]
        if self.projection.u is not None:
            matrix = vstack([csr_matrix((decay * self.projection.s * self.projection.u).T), matrix], "csr")
        rank, rng = min(self.num_topics, *matrix.shape), validation.generator(self.random_seed or 0)
        _, values, right = truncated_svd(matrix, rank, rng, thread_count(), False)
        found = np.count_nonzero(values)
        self.projection.u = right[:, :found].astype(self.dtype)
        self.projection.s = values[:found].astype(self.dtype)

    def _one(self, bow: Any, scaled: bool = False) -> Any:
        return self._transform(Bags.of([bow]), scaled).lists()[0]

    def _transform(self, bags: Bags, scaled: bool = False) -> Bags:
        factors = self._factors()
        if bags.n_documents == 1:
            rows = (bags.weights @ factors[bags.within(len(factors)).ids])[None]
        else:
            rows = bags.matrix(len(factors)).astype(factors.dtype) @ factors
        rows = rows / self.projection.s[: self.num_topics] if scaled else rows
        return Bags.of_dense(rows, np.abs(rows) > 1e-9)
