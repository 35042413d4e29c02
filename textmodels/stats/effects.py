"""How topics' proportions differ with the documents' metadata, with confidence intervals.

A variance has two parts. A sandwich estimate over documents or clusters covers the sampling of documents and
of their tokens. A relative variance for each topic covers the error in the fitted topics. An interval takes
Student's t for the effective number of clusters (Carter et al., 2017), and is NaN if that is about one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.types import Doubles, Longs
from ..corpus.records import SOURCE
from ..tables.table import Table
from .circularity import Supervision
from .formula import build_design
from .groups import column_of, grouped, reject_identifier, stretches, warn_of_missing_values

_LEAST_VISIBLE = 0.25  # of a variance. With less, an interval would be under half as wide as it should.


class Observations(NamedTuple):
    proportions: Doubles  # unbiased estimates, as documents by topics
    relative_variances: Doubles  # of each topic's scale, caused by the error in the fitted topics
    is_nonempty: NDArray[np.bool_]  # A document without a known word is excluded.
    metadata: Table
    supervision: Supervision | None = None

    def get_column(self, name_or_values: Any) -> NDArray[Any]:
        return column_of(self.metadata, name_or_values, len(self.proportions))

    def encode_clusters(self, cluster: Any) -> Longs:
        """Return each document's cluster index. By default, the segments of one source are a cluster."""
        if cluster is None and SOURCE not in self.metadata:
            return np.arange(len(self.proportions))
        cluster = SOURCE if cluster is None else cluster
        codes = grouped(cluster, self.get_column(cluster))[1]
        if (codes < 0).any():
            raise ValueError(f"Document {np.argmin(codes)} has no cluster.")
        return codes

    def has_circular_groups(self, codes: Longs, *variables: Any) -> bool:
        """Return whether the groups in `codes`, which come from `variables`, were given to the model."""
        names = [variable for variable in variables if isinstance(variable, str | int)]
        rows = np.flatnonzero(self.is_nonempty & (codes >= 0))
        return self.supervision is not None and self.supervision.overlaps_groups(names, rows, codes[rows])


class Estimates(NamedTuple):
    """Groups or terms by topics."""

    estimate: Doubles
    low: Doubles
    high: Doubles

    def table(self, heading: str, labels: list[Any], measure: str) -> Table:
        n_topics = self.estimate.shape[1]
        numbers = {
            name: values.T.ravel() for name, values in zip([measure, "low", "high"], self, strict=True)
        }
        return Table(
            {"topic": np.repeat(np.arange(n_topics), len(labels)), heading: labels * n_topics, **numbers}
        )


def estimate_prevalence(observations: Observations, by: Any, cluster: Any, level: float) -> Table:
    levels, codes = grouped(by, observations.get_column(by))
    name = by if isinstance(by, str | int) else "by"
    reject_identifier(name, len(levels), int(np.count_nonzero(codes >= 0)))
    if observations.has_circular_groups(codes, by):
        raise _make_circularity_error(name)
    warn_of_missing_values(int(np.count_nonzero(codes < 0)), len(codes))
    clusters = _require_several_clusters(observations.encode_clusters(cluster))
    return _estimate_means(observations, codes, len(levels), clusters, level).table("group", levels, "share")


def _estimate_means(
    observations: Observations, codes: Longs, n_groups: int, clusters: Longs, level: float
) -> Estimates:
    """A document with the code -1 is excluded. A group with no document has NaN."""
    rows = np.flatnonzero(observations.is_nonempty & (codes >= 0))
    groups, proportions = codes[rows], observations.proportions[rows]
    cells, cell_indices = np.unique(groups << 32 | clusters[rows], return_inverse=True)
    cell_groups, cell_sizes = cells >> 32, np.bincount(cell_indices)
    group_sizes = np.bincount(groups, minlength=n_groups)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = _sum_by_group(groups, proportions, n_groups) / group_sizes[:, None]
        # The jackknife: the change of the mean when each cluster is deleted.
        changes = _sum_by_group(cell_indices, proportions - means[groups], len(cells))
        changes /= (group_sizes[cell_groups] - cell_sizes)[:, None]
        n_cells = np.bincount(cell_groups, minlength=n_groups)[:, None]
        variances = _sum_by_group(cell_groups, changes**2, n_groups) * (n_cells - 1) / n_cells
        n_effective = group_sizes**2 / np.bincount(cell_groups, cell_sizes**2.0, n_groups)
    # The mean is clipped first, so that the interval of a negative mean does not collapse to [0, 0].
    mean, low, high = _compute_intervals(observations, means.clip(0, 1), variances, n_effective, level)
    return Estimates(mean, low.clip(0, 1), high.clip(0, 1))


def estimate_effects(observations: Observations, formula: str, cluster: Any, level: float) -> Table:
    x, term_names, rows, column_names = build_design(formula, observations.metadata, observations.is_nonempty)
    units = np.abs(x).max(axis=0)  # Unscaled, a term such as year**3 would cause large rounding errors.
    basis, triangle = np.linalg.qr(x / units)
    if observations.supervision and observations.supervision.overlaps_design(column_names, rows, basis):
        raise _make_circularity_error(formula)
    clusters = _require_several_clusters(observations.encode_clusters(cluster))
    clusters = np.unique(clusters[rows], return_inverse=True)[1]
    weights = np.linalg.solve(triangle, basis.T) / units[:, None]  # of each document in each estimate
    proportions, n_clusters = observations.proportions[rows], clusters.max() + 1
    residuals = proportions - basis @ (basis.T @ proportions)
    variances, visible_fractions = np.empty((len(weights), proportions.shape[1])), np.empty(len(weights))
    for term, term_weights in enumerate(weights):
        variances[term] = np.square(_sum_by_group(clusters, residuals, n_clusters, term_weights)).sum(axis=0)
        # The residuals show none of the variance of an estimate that compares single clusters.
        absorbed = np.square(_sum_by_group(clusters, basis, n_clusters, term_weights)).sum()
        visible_fractions[term] = 1 - absorbed / (term_weights @ term_weights)
    loads = _sum_by_group(clusters, weights.T**2, n_clusters)
    n_effective = loads.sum(axis=0) ** 2 / np.square(loads).sum(axis=0)
    correction = n_effective / np.maximum(n_effective - 1, 0.1) * (len(x) - 1) / (len(x) - x.shape[1])
    variances *= np.where(visible_fractions * correction < _LEAST_VISIBLE, np.nan, correction)[:, None]
    estimates = _compute_intervals(observations, weights @ proportions, variances, n_effective, level)
    return estimates.table("term", term_names, "estimate")


class Trends(NamedTuple):
    places: NDArray[Any]  # numbers, dates or labels
    groups: list[Any]  # [None] if there are none
    estimates: Estimates  # each is groups by places by topics
    n_hidden: int  # smaller groups
    is_circular: bool  # The model was given these groups, so all intervals are NaN.


def estimate_trends(observations: Observations, over: Any, by: Any, max_groups: int) -> Trends:
    """Return means with 95% intervals, clustered by source. Either `over` or `by` may be None."""
    zeros = np.zeros(len(observations.proportions), np.int64)
    positions, bins = (np.zeros(1), zeros) if over is None else stretches(over, observations.get_column(over))
    levels, codes = ([None], zeros) if by is None else grouped(by, observations.get_column(by))
    if not levels:
        raise ValueError(f"No document has a value for {by!r:.40}.")
    largest = np.sort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:max_groups])
    is_included = np.isin(codes, largest) & (bins >= 0)
    cells = np.where(is_included, np.searchsorted(largest, codes) * len(positions) + bins, -1)
    clusters = observations.encode_clusters(None)
    means = _estimate_means(observations, cells, len(largest) * len(positions), clusters, 0.95)
    if is_circular := observations.has_circular_groups(cells, over, by):
        means.low[:] = means.high[:] = np.nan
    estimates = Estimates(*(values.reshape(len(largest), len(positions), -1) for values in means))
    groups = [levels[index] for index in largest]
    return Trends(positions, groups, estimates, len(levels) - len(largest), is_circular)


def _compute_intervals(
    observations: Observations, estimates: Doubles, variances: Doubles, n_effective: Doubles, level: float
) -> Estimates:
    from scipy.special import stdtrit

    level = validation.level(level)
    quantiles = stdtrit(np.where(n_effective >= 1.5, n_effective - 1, np.nan), (1 + level) / 2)
    margins = quantiles[:, None] * np.sqrt(variances + estimates**2 * observations.relative_variances)
    return Estimates(estimates, estimates - margins, estimates + margins)


def _sum_by_group(groups: Longs, values: Doubles, n_groups: int, weights: Doubles | None = None) -> Doubles:
    from scipy.sparse import csc_matrix

    data = np.ones(len(groups)) if weights is None else weights
    return np.asarray(
        csc_matrix((data, groups, np.arange(len(groups) + 1)), (n_groups, len(groups))) @ values
    )


def _require_several_clusters(clusters: Longs) -> Longs:
    if len(clusters) > 1 and not clusters.any():
        raise ValueError(
            f"All {len(clusters):,} documents are in one cluster (by default, their source), so there is no "
            "interval. Pass cluster= with a column of independent units, such as chapters, or "
            "cluster=range(len(corpus)) if the documents are independent."
        )
    return clusters


def _make_circularity_error(variable: object) -> ValueError:
    return ValueError(
        f"The topics were fitted to labels or covariates that {variable!r:.60} repeats, so the estimate "
        "would be circular. Fit an LDA on the same corpus, and estimate with that model."
    )
