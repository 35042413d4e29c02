"""The words and documents by which a topic is read."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import select_top_k
from .._utils.types import Doubles


def top_columns(topic_word: Doubles, topn: int) -> list[list[int]]:
    return [select_top_k(topic, topn).tolist() for topic in topic_word]


def frex(topic_word: Doubles) -> Iterator[Doubles]:
    """The harmonic mean of a word's ranks by frequency and by exclusivity (Bischof and Airoldi, 2012)."""
    everywhere = topic_word.sum(axis=0)
    return (2 / (1 / _quantiles(topic) + 1 / _quantiles(topic / everywhere)) for topic in topic_word)


def _quantiles(values: Doubles) -> Doubles:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") + 1
    return ranks / (2 * len(values))


def exclusivity(topic_word: Doubles, columns: list[list[int]]) -> Doubles:
    """For each topic, its mean part in its top words' probabilities under all topics."""
    return np.array(
        [
            np.mean(topic[top] / topic_word[:, top].sum(axis=0))
            for topic, top in zip(topic_word, columns, strict=True)
        ]
    )


def telling_words(topic_word: Doubles, first_topic: int, topn: int) -> list[list[int]]:
    """For each topic from that one on, the best by probability times exclusivity."""
    everywhere = topic_word.sum(axis=0)
    return [select_top_k(topic * topic / everywhere, topn).tolist() for topic in topic_word[first_topic:]]


def top_documents(
    blocks: Iterable[tuple[slice, Doubles]], is_filled: NDArray[np.bool_], topn: int
) -> list[list[tuple[int, float]]]:
    """Of equals, the earlier comes first."""
    best: dict[int, list[tuple[int, float]]] = {}
    for rows, shares in blocks:
        filled = np.flatnonzero(is_filled[rows])
        for topic, column in enumerate(shares[filled].T):
            found = [(rows.start + int(filled[at]), float(column[at])) for at in select_top_k(column, topn)]
            best[topic] = sorted(best.get(topic, []) + found, key=lambda pair: -pair[1])[:topn]
    return list(best.values())
