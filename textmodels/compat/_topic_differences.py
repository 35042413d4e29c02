"""`LdaModel.diff`: how far each topic of one model is from each of another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from . import matutils

_DISTANCES = ["kullback_leibler", "hellinger", "jaccard", "jensen_shannon"]


def differences(
    first: Any, second: Any, distance: str, num_words: int, n_terms: int, diagonal: bool
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distances; and for each pair, up to `n_terms` top words that both have, and that only one has."""
    measure = getattr(
        matutils,
        "jaccard_distance" if distance == "jaccard" else validation.choice("distance", distance, _DISTANCES),
    )
    if diagonal and first.num_topics != second.num_topics:
        raise ValueError("diagonal=True needs two models with the same number of topics.")
    words = [
        [{word for word, _ in model.show_topic(topic, num_words)} for topic in range(model.num_topics)]
        for model in (first, second)
    ]
    topics = words if distance == "jaccard" else [first.get_topics(), second.get_topics()]
    shape = (first.num_topics,) if diagonal else (first.num_topics, second.num_topics)
    distances, notes = np.empty(shape), np.empty(shape, object)
    for at in np.ndindex(shape):
        distances[at] = measure(topics[0][at[0]], topics[1][at[-1]])
        ours, theirs = words[0][at[0]], words[1][at[-1]]
        notes[at] = [sorted(ours & theirs)[:n_terms], sorted(ours ^ theirs)[:n_terms]]
    return distances, notes
