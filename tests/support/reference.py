"""Plain NumPy twins of the kernels: slow, in float64, and short enough to check by eye."""

import numpy as np
from scipy.special import gammaln

WORD = 2**64
STEP = 0xA0761D6478BD642F


def random_at(seed, counter):
    state = (seed + counter * STEP) % WORD
    high, low = divmod(state * (state ^ 0xE7037ED1A0B428DB), WORD)
    return high ^ low


def draw_alias(table, bits):
    own, fraction = divmod(bits * len(table), WORD)
    threshold, other = table[own]
    return own if fraction >> 32 < threshold else int(other)


def cosines(queries, vectors):
    def units(matrix):
        lengths = np.linalg.norm(matrix.astype(float), axis=1, keepdims=True)
        return matrix / np.where(lengths, lengths, 1)

    return units(queries) @ units(vectors).T


def glove_step(
    words, word_history, contexts, context_history, masks, word, rows, logs, weights, rate, damping
):
    """One word against some contexts, in place. Returns the loss before the step."""
    errors = logs - contexts[rows] @ words[word]
    on_word = (weights * errors) @ contexts[rows] * masks[0]
    on_contexts = np.outer(weights * errors, words[word] * masks[1])
    word_history[word] += damping * np.sum(on_word**2)
    context_history[rows] += damping * np.sum(on_contexts**2, axis=1)
    words[word] += rate * on_word / np.sqrt(word_history[word])
    contexts[rows] += rate * on_contexts / np.sqrt(context_history[rows, None])
    return weights @ errors**2


def lda_log_joint(documents, words, topics, n_words, alpha, eta):
    """log p(words, topics), with the topics' and the documents' distributions integrated out."""

    def evidence(rows, columns, prior):
        counts = np.zeros((rows.max() + 1, len(prior)))
        np.add.at(counts, (rows, columns), 1)
        of_cells = gammaln(counts + prior) - gammaln(prior)
        return of_cells.sum() + np.sum(gammaln(prior.sum()) - gammaln(counts.sum(axis=1) + prior.sum()))

    return evidence(documents, topics, alpha) + evidence(topics, words, np.full(n_words, eta))


def infer_topics(counts, topic_word, alpha):
    counts, rows = counts[counts > 0], topic_word.T[counts > 0]
    shares = rows * alpha / (rows @ alpha)[:, None]
    for _ in range(100):
        before = shares.copy()
        for i, row in enumerate(rows):
            shares[i] = row * (alpha + counts @ shares - shares[i])
            shares[i] /= shares[i].sum()
        if counts @ np.abs(shares - before).sum(axis=1) <= 1e-3 * counts.sum():
            break
    return (alpha + counts @ shares) / (alpha.sum() + counts.sum())
