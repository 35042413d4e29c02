"""Loss curves, topics and Gibbs traces."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..base.estimator import require_fitted
from ._canvas import axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..bayes.inference.gibbs.trace import Trace
    from ..bayes.variable import Label


def loss(models: Any, *, ax: "Axes | None" = None) -> "Axes":
    """The loss in each epoch, or LDA's log-likelihood, of a model, a list of them, or a dict by name."""
    if not isinstance(models, Mapping):
        listed = models if isinstance(models, list | tuple) else [models]
        models = {f"{i}: " * (len(listed) > 1) + repr(model): model for i, model in enumerate(listed, 1)}
    curves = {name: _history(model) for name, model in models.items()}
    ax = axes(ax, 7, 4)
    lines = [ax.plot(range(1, len(y) + 1), y, marker="." * (len(y) < 40))[0] for _, y in curves.values()]
    ax.set(xlabel="epoch", ylabel=" or ".join(dict.fromkeys(measure for measure, _ in curves.values())))
    ax.locator_params("x", integer=True)
    ax.legend(lines, [literal(name, 70) for name in curves], frameon=False)
    return ax


def topics(model: Any, topn: int = 8, *, ax: "Axes | None" = None) -> "Axes":
    """The top words of LDA's topics beside their shares of the documents, or of LSI's factors."""
    if not hasattr(type(model), "top_words") or "num_topics" not in model.get_params():
        raise TypeError(f"topics draws an LDA or an LSI model, not {model!r:.60}.")
    tops, is_lda = model.top_words(topn), hasattr(model, "doc_topic_")
    sizes = model.doc_topic_.mean(axis=0) if is_lda else model.singular_values_
    order = np.argsort(-sizes, kind="stable")[:50]
    ax = axes(ax, 10, 1 + 0.28 * len(order))
    ax.barh(range(len(order)), sizes[order])
    names = [" ".join(literal(word, 20) for word, _ in tops[topic]) + f"  [{topic}]" for topic in order]
    ax.set_yticks(range(len(order)), names, fontsize=9)
    ax.set(xlabel="share of the documents" if is_lda else "singular value", ylim=(len(order) - 0.4, -0.6))
    if len(order) < len(sizes):
        ax.set_title(f"the largest {len(order)} of {len(sizes):,}", fontsize=10)
    return ax


def trace(trace: "Trace", variable: str, state: "Label | None" = None, *, ax: "Axes | None" = None) -> "Axes":
    """Each chain's running estimate for a state (default: the likeliest), over the 95% interval of all."""
    marginal = trace.marginal(variable)
    state = max(marginal, key=marginal.__getitem__) if state is None else state
    low, high = trace.interval(variable, state)
    hits = trace.samples[variable] == state
    counts = np.unique(np.linspace(1, hits.shape[1], 1000).astype(int))
    counts = counts[counts >= hits.shape[1] // 100]  # The first few would set the scale.
    ax = axes(ax, 7, 4)
    ax.axhspan(low, high, color="0.88", label="95% interval")
    for chain, running in enumerate(hits.cumsum(axis=1)[:, counts - 1] / counts, 1):
        ax.plot(counts, running, linewidth=1, label=f"chain {chain}" if len(hits) <= 8 else None)
    verdict = "" if trace.converged else ": NOT converged"
    ax.set_title(
        f"R-hat {trace.rhat(variable):.3f}, effective size {trace.ess(variable):,.0f}{verdict}", fontsize=10
    )
    ax.set(xlabel="samples", ylabel=f"p({literal(variable)} = {literal(state)})")
    ax.legend(frameon=False, fontsize=8)
    return ax


def _history(model: Any) -> tuple[str, Any]:
    require_fitted(model)
    for name, measure in ("loss_", "loss"), ("log_likelihood_", "log-likelihood a token"):
        if hasattr(model, name):
            return measure, getattr(model, name)
    raise TypeError(f"{model!r:.60} is not trained in epochs, so it has no curve.")
