"""Item2Vec on the retail sessions, beside counts, implicit's ALS and gensim; and the time of one answer."""

import time
from collections import Counter, defaultdict
from itertools import chain, pairwise

import numpy as np
from scipy.sparse import csr_matrix

import textmodels as tm
from benchmarks.harness.markdown_tables import duration
from benchmarks.harness.measurement import SEEDS, THREADS, Comparison, repeated
from benchmarks.quality.panel_tasks import sessions


def hit_rate(recommend, tested):
    """`recommend(number, history)` gives over ten items. The last of the history is left out."""
    tops = ([item for item in recommend(n, s[:-1]) if item != s[-2]][:10] for n, s in enumerate(tested))
    return np.mean([session[-1] in top for session, top in zip(tested, tops, strict=True)])


def by_item2vec(training, seed=0):
    model = tm.Item2Vec(seed=seed, workers=THREADS, progress=False).fit(training)
    return lambda _, history: [item for item, _ in model.recommend(history, exclude=history[-1:])]


def fit_count_baseline(training, uses_transitions):
    """Rank by what followed the last item, if `uses_transitions`, and then by popularity."""
    counts, successors = Counter(chain.from_iterable(training)), defaultdict(Counter)
    for previous, item in chain.from_iterable(map(pairwise, training)) if uses_transitions else ():
        successors[previous][item] += 1
    popular = [item for item, _ in counts.most_common(11)]

    def recommend(_, history):
        transitions = successors[history[-1]]
        candidates = dict.fromkeys([*transitions, *popular])
        return sorted(candidates, key=lambda item: (-transitions[item], -counts[item]))

    return recommend


def by_cosine(training):
    wv = tm.Item2Vec(workers=THREADS, progress=False).fit(training).wv
    return lambda _, history: [item for item, _ in wv.most_similar(history[-1])]


def by_gensim(training, window, epochs, ns_exponent):
    from gensim.models import Word2Vec

    options = {"window": window, "epochs": epochs, "ns_exponent": ns_exponent}
    wv = Word2Vec(training, vector_size=50, sg=1, min_count=1, workers=THREADS, **options).wv
    return lambda _, history: [item for item, _ in wv.most_similar(history[-1])]


def by_als(training, factors, by_last_item):
    """A customer's own factors, or the items nearest to the last one."""
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    words = tm.Corpus(training).vocabulary
    cells = np.array([(row, words.index[item]) for row, items in enumerate(training) for item in items])
    bought = csr_matrix((np.ones(len(cells), np.float32), tuple(cells.T)))
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, num_threads=THREADS, random_state=0)
        model.fit(bought, show_progress=False)

    def recommend(number, history):
        if by_last_item:
            return [words.words[at] for at in model.similar_items(words.index[history[-1]], 11)[0]]
        return [words.words[at] for at in model.recommend(number, bought[number], 11, False)[0]]

    return recommend


def scored(method, tested, *arguments):
    start = time.perf_counter()
    recommend = method([items[:-1] for items in tested], *arguments)
    return time.perf_counter() - start, hit_rate(recommend, tested)


def time_sessions():
    """Settings are chosen on each session's second-last item, and the figures are for its last."""
    tested = sessions()
    grids = {
        "gensim, cosine with the last item": (by_gensim, [(3, 10, 0.75), (3, 10, -0.5), (2, 20, 0)]),
        "ALS, the customer's factors": (by_als, [(32, False), (128, False)]),
        "ALS, nearest to the last item": (by_als, [(32, True), (128, True)]),
    }
    found = {"Item2Vec": np.mean([scored(by_item2vec, tested, seed) for seed in SEEDS], axis=0)}
    found["its vectors, cosine with the last item"] = scored(by_cosine, tested)
    for name, (method, grid) in grids.items():
        best = max(grid, key=lambda chosen: scored(method, [items[:-1] for items in tested], *chosen)[1])
        found[name] = scored(method, tested, *best)
    for name, (seconds, rate) in found.items():
        yield {"method": name, "time to fit": duration(seconds), "hit rate at 10": f"{rate:.3f}"}
    for name, uses_transitions in ("counts of what follows what", True), ("the popular items", False):
        yield {
            "method": name,
            "hit rate at 10": f"{scored(fit_count_baseline, tested, uses_transitions)[1]:.3f}",
        }


def time_recommending():
    """On made-up sessions over 100,000 items, with a history of ten."""
    rng, weights = np.random.default_rng(0), 1 / np.arange(100, 100_100) ** 0.8
    rows = rng.choice(100_000, (200_000, 10), p=weights / weights.sum())
    model = tm.Item2Vec(epochs=1).fit(np.vstack([rows, np.arange(100_000).reshape(-1, 10)]))
    histories, outputs = iter(rows.tolist()), model.context_vectors_.vectors
    jobs = {
        "recommend": lambda: model.recommend(next(histories)),
        "NumPy's product alone": lambda: outputs @ outputs[0],
    }
    yield Comparison("among 100,000 items", repeated(jobs, 100))
