"""Trains gensim's `LdaModel` by our Gibbs sampler."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.linalg.sparse import Csr
from .._utils.types import Doubles
from ..serialization.pickling import stored_as
from ..topics.gibbs.sampler import LDASampler, LDASettings
from ..topics.gibbs.tokens import tokens_of
from ..topics.priors import LARGEST, SMALLEST
from ._bow import Bags
from ._saving import SaveLoad
from .matutils import dirichlet_expectation

_FIRST_SWEEPS, _SWEEPS_PER_PASS = 100, 20
_TOKENS_PER_CELL = 2  # on average, where weights must stand for counts


@stored_as("compat.LdaState")
class LdaState(SaveLoad):
    """`sstats` has the tokens of each topic and word."""

    def __init__(self, eta: NDArray[Any], shape: tuple[int, int], dtype: Any = np.float32) -> None:
        self.eta, self.sstats, self.numdocs = eta, np.zeros(shape, dtype), 0

    def get_lambda(self) -> NDArray[Any]:
        return np.asarray(self.eta + self.sstats)

    def check(self, shape: tuple[int, int]) -> None:
        """It may come from a file, or have been edited."""
        counts = self.sstats
        if np.shape(counts) != shape or not (counts.min() >= 0 and counts.sum(axis=0).max() < 2**31):
            raise ValueError(f"state.sstats must be counts in shape {shape}, under 2^31 for each word.")
        if np.shape(self.eta) != shape[1:] or not SMALLEST / 2 < self.eta.min() <= self.eta.max() <= LARGEST:
            raise ValueError("state.eta must have a positive number for each word.")

    def get_Elogbeta(self) -> NDArray[Any]:
        return dirichlet_expectation(self.get_lambda())


def checked_alpha(alpha: Any, n_topics: int) -> Doubles:
    if alpha is None or isinstance(alpha, str):
        name = validation.choice("alpha", alpha or "symmetric", ["symmetric", "asymmetric", "auto"])
        weights = 1 / (np.arange(n_topics) + np.sqrt(n_topics)) if name == "asymmetric" else np.ones(n_topics)
        return np.asarray(weights / weights.sum())
    if len(given := [alpha] * n_topics if isinstance(alpha, Real) else list(alpha)) != n_topics:
        raise ValueError(f"alpha must be one number, or {n_topics} of them, not {alpha!r:.60}.")
    return np.array([validation.real("alpha", value, SMALLEST / 2, LARGEST) for value in given])


def checked_eta(eta: Any, n_topics: int) -> float:
    if eta is None or isinstance(eta, str):
        validation.choice("eta", eta or "symmetric", ["symmetric", "auto"])
        return 1 / n_topics
    if np.ptp(eta) > 0:
        raise ValueError(
            "textmodels.compat cannot honour an eta that differs by word or topic. "
            "To steer topics toward words, use textmodels.LDA(seed_words=...)."
        )
    return validation.real("eta", np.ravel(eta)[0], SMALLEST / 2, LARGEST)


def as_counts(bags: Bags) -> Bags:
    """A document of weights, such as TF-IDF's, is scaled and rounded. One of whole numbers stays as it is."""
    if bags.weights.min(initial=0) < 0:
        raise ValueError("LDA takes counts, and a document has a negative weight.")
    if (is_fraction := bags.weights % 1 > 0).any():
        means = bags.totals(bags.weights) / bags.sizes()
        scales = np.divide(_TOKENS_PER_CELL, means, np.ones(len(means)), where=bags.totals(is_fraction) > 0)
        bags = bags._replace(weights=np.round(bags.weights * scales))
    return bags._replace(weights=bags.weights.astype(np.float64, copy=False)).kept(bags.weights > 0)


def passes_over(
    counts: Csr, earlier: NDArray[Any], settings: LDASettings, passes: int, seed: int, threads: int
) -> Iterator[LDASampler]:
    """The sampler after each pass. `earlier` counts, of topics by words, are tokens that never move."""
    from scipy.sparse import csr_matrix

    settings = settings._replace(epochs=_FIRST_SWEEPS + _SWEEPS_PER_PASS * (passes - 1))
    seeds = csr_matrix(np.round(earlier.T).clip(0), dtype=np.float64) if earlier.any() else None
    sampler = LDASampler(settings, tokens_of(counts), np.random.default_rng(seed), threads, seeds=seeds)
    for sweep in range(1, settings.epochs + 1):
        for _ in sampler.run_epoch(sweep):
            pass
        if sweep >= _FIRST_SWEEPS and (sweep - _FIRST_SWEEPS) % _SWEEPS_PER_PASS == 0:
            yield sampler
