"""The distribution over contexts that follows from word2vec's weights, normalised exactly."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..._utils.arrays import BLOCK, spans
from ..._utils.linalg import sparse
from ..._utils.linalg.sparse import Csr
from ..._utils.types import Floats, Longs
from ...corpus.encoded import Encoded
from ...vectors.lookup import find_rows
from .data import Examples, GivenPairs, TextWindows, read_pairs
from .settings import Word2VecSettings
from .weights import Weights


def predictor(weights: Weights, settings: Word2VecSettings) -> Callable[[Floats], Floats]:
    """From hidden vectors to log p(context), one row each."""
    from scipy.special import log_softmax

    rows, bias, counts = weights.outputs.vectors, weights.bias, weights.outputs.counts
    if weights.tree:
        offsets, nodes = weights.tree.paths(np.arange(len(rows)))
        sides = np.repeat(np.arange(len(offsets) - 1) % 2, np.diff(offsets))
        turns = sparse.wrap(
            offsets[::2], nodes + len(rows) * sides, np.ones(len(nodes), np.float32), 2 * len(rows)
        )
        turns.has_sorted_indices = False

        def along_paths(hidden: Floats) -> Floats:
            scores = rows @ hidden.T + bias[:, None]
            logs: Floats = (turns @ -np.logaddexp(0, np.vstack([-scores, scores]))).T
            return logs

        return along_paths
    if settings.objective == "negative" and counts is not None:
        bias = bias + (settings.ns_exponent * np.log(counts)).astype(np.float32)
    return lambda hidden: log_softmax(hidden @ rows.T + bias, axis=1)


def log_likelihood_of_text(
    weights: Weights, text: Encoded, settings: Word2VecSettings, threads: int
) -> float:
    text = text.only(weights.words.key_to_index, threads)
    if text.longest_document() < 2:
        raise ValueError("No document holds two words that the model knows.")
    data = TextWindows(text, len(text.vocabulary), text.vocabulary.counts, settings)
    data.shuffle(0)
    rows = find_rows(weights.words.key_to_index, text.vocabulary)
    return _log_likelihood(weights, data, rows, rows, settings, threads)


def log_likelihood_of_pairs(weights: Weights, pairs: Any, settings: Word2VecSettings, threads: int) -> float:
    ids, words, contexts = read_pairs(pairs)
    row_of, column_of = weights.words.key_to_index, weights.outputs.key_to_index
    rows = np.array([row_of.get(key, -1) for key in words], np.int64)
    columns = np.array([column_of.get(key, -1) for key in contexts], np.int64)
    known = ids[(rows[ids[:, 0]] >= 0) & (columns[ids[:, 1]] >= 0)]
    data = GivenPairs(known, words.counts, contexts.counts)
    return _log_likelihood(weights, data, rows, columns, settings, threads)


def _log_likelihood(
    weights: Weights, data: Examples, words: Longs, contexts: Longs, settings: Word2VecSettings, threads: int
) -> float:
    """`words` and `contexts` give the model's row for each id of `data`."""
    predict, inputs, total, count = predictor(weights, settings), weights.words.vectors[words], 0.0, 0.0
    for hidden, targets in _examples(data, inputs, settings, 8 * BLOCK // len(weights.outputs), threads):
        rows = np.repeat(np.arange(len(hidden)), np.diff(targets.indptr))
        total += targets.data @ predict(hidden)[rows, contexts[targets.indices]]
        count += targets.data.sum()
    if not count:
        raise ValueError("There is no pair of a word and a context that the model knows.")
    return float(total / count)


def _examples(
    data: Examples, inputs: Floats, settings: Word2VecSettings, at_once: int, threads: int
) -> Iterator[tuple[Floats, Csr]]:
    """Hidden vectors, and how often each context is to be predicted from them."""
    if isinstance(data, TextWindows) and not settings.sg:
        for part in spans(len(data.kept[0]), min(at_once, BLOCK // min(settings.window, data.longest))):
            means, targets = data.context_means(np.arange(part.start, part.stop))
            yield means @ inputs, targets
    else:
        counts = data.pair_counts(threads)
        yield from ((inputs[part], counts[part]) for part in spans(len(inputs), at_once))
