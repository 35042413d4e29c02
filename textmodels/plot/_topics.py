"""Pictures for a study of topics."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._utils import validation
from ..stats.effects import estimate_trends
from ..topics.base import TopicModel, collect_observations, names_of
from ._canvas import axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DASHES = "-", "--", ":", "-."
_MEASURES = "perplexity", "coherence", "exclusivity", "stability"


def prevalence(
    model: TopicModel,
    over: Any,
    *,
    by: Any = None,
    topics: Iterable[int | str] | None = None,
    corpus: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Topics' shares along a column of the fitted corpus's metadata, with 95% intervals.

    `topics` are numbers or names, by default the five largest. `by` gives its largest groups a line each.
    `corpus` is as for the model's `prevalence`. Segments of one source are a cluster.
    """
    if not isinstance(model, TopicModel):
        raise TypeError(f"model must be a topic model, not {model!r:.60}.")
    names = names_of(model)
    if topics is None:
        topics = np.argsort(-model.summary()["share"], kind="stable")[:5].tolist()
    chosen = [_topic(topic, names) for topic in ([topics] if isinstance(topics, str | int) else topics)]
    found = estimate_trends(
        collect_observations(model, corpus), over, by, 10 if len(chosen) == 1 else len(_DASHES)
    )
    places = list(map(literal, found.places)) if found.places.dtype == object else found.places
    ax = axes(ax)
    for i, topic in enumerate(chosen):
        for j, group in enumerate(found.groups):
            share, low, high = (values[j, :, topic] for values in found.estimates)
            colour, dashes = (f"C{j}", "-") if len(chosen) == 1 else (f"C{i}", _DASHES[j])
            label = f"{topic}: {literal(names[topic])}" + ("" if group is None else f" ({literal(group)})")
            ax.plot(places, share, color=colour, linestyle=dashes, marker=".", label=label)
            ax.fill_between(places, low, high, color=colour, alpha=0.15, linewidth=0)
    ax.set(xlabel=literal(over) if isinstance(over, str) else "", ylabel="share", ylim=(0, None))
    ax.legend(
        frameon=False,
        fontsize="small",
        title="\n".join(
            [f"{found.n_hidden} smaller groups left out"] * bool(found.n_hidden)
            + ["no intervals: the topics were fitted to this variable"] * found.is_circular
        ),
    )
    return ax


def search(table: Mapping[str, Any], *, ax: "Axes | None" = None) -> "Axes":
    """The measures of `search_topics` against the number of topics, in four panels within the axes."""
    if lacking := [name for name in ("num_topics", *_MEASURES) if name not in table]:
        raise ValueError(f"table must come from search_topics, and has no column {lacking[0]!r}.")
    ax, sizes = axes(ax), np.asarray(table["num_topics"])
    ax.set_axis_off()
    order = np.argsort(sizes)
    for i, name in enumerate(_MEASURES):
        panel = axes(ax.inset_axes((0.55 * (i % 2), 0.58 * (i < 2), 0.45, 0.42)))
        panel.plot(sizes[order], np.asarray(table[name])[order], marker="o")
        panel.set(
            title=f"{name} ({'higher' if i else 'lower'} is better)", xticks=sizes, xlabel="topics" * (i >= 2)
        )
    return ax


def _topic(given: object, names: list[str]) -> int:
    if isinstance(given, str):
        return names.index(validation.choice("A topic's name", given, names))
    return validation.integer("A topic", given, 0, len(names) - 1)
