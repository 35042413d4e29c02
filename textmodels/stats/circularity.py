"""Detection of an estimate whose variables were given to the model as labels or covariates."""

from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

import numpy as np

from .._utils.types import Doubles, Longs

_MAX_CORRELATION = 0.9


class Supervision(NamedTuple):
    """The labels or covariates that a model was fitted with.

    Variables overlap them if they share a name, or if their canonical correlation is high. The latter
    detects a copy under another name, a recoding, a coarser grouping and a finer one.
    """

    names: Collection[Hashable]  # of metadata columns
    features: Doubles  # a row for each distinct combination of labels or covariates
    feature_rows: Longs  # each document's row of `features`

    def overlaps_groups(self, names: Collection[Hashable], rows: Longs, groups: Longs) -> bool:
        """`groups` has the group index of each document in `rows`."""
        from scipy.sparse import csr_matrix

        weights = np.bincount(groups)[groups] ** -0.5
        shape = len(rows), groups.max(initial=0) + 1
        return self.overlaps_design(
            names, rows, csr_matrix((weights, groups, np.arange(len(rows) + 1)), shape)
        )

    def overlaps_design(self, names: Collection[Hashable], rows: Longs, basis: Any) -> bool:
        """`basis` is a dense or sparse matrix with orthonormal columns, and a row for each of `rows`."""
        from scipy.sparse import csr_matrix

        if not set(map(str, names)).isdisjoint(map(str, self.names)):
            return True
        distinct, indices, counts = np.unique(
            self.feature_rows[rows], return_inverse=True, return_counts=True
        )
        if len(distinct) < 2:
            return False
        features, scales = self.features[distinct], np.sqrt(counts)
        centered = (features - counts @ features / len(rows)) * scales[:, None]
        vectors, singular_values, _ = np.linalg.svd(centered, full_matrices=False)
        feature_basis = vectors[:, singular_values > 1e-6 * max(singular_values[0], 1)]
        sums = csr_matrix((1 / scales[indices], (indices, np.arange(len(rows))))) @ basis
        correlations = np.linalg.svd(sums.T @ feature_basis, compute_uv=False)
        return bool(correlations.max(initial=0) > _MAX_CORRELATION)
