"""The coverage of the 95% intervals of `effects` and `prevalence` in simulated studies, at the defaults.

    python -m benchmarks effect-coverage [--studies 200] [--designs 0 1 ...]

A treatment moves half of an average topic's share from topic 1 to topic 0, and a placebo does nothing.
Fitted topics are matched one to one with the true ones. A topic that the fit did not recover still counts.
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np

from benchmarks.harness.markdown_tables import print_rows

MIN_OVERALL_COVERAGE, MIN_COVERAGE = 0.92, 0.88
MAX_OVERALL_PLACEBO_RATE, MAX_PLACEBO_RATE = 0.07, 0.11
WORDS_PER_TOPIC, WORD_CONCENTRATION, TOPIC_CONCENTRATION, SOURCE_CONCENTRATION = 100, 0.05, 2.5, 20
MIN_RECOVERED_COSINE = 0.8


class Design(NamedTuple):
    topic_count: int
    document_count: int
    token_count: int  # in each document
    source_count: int | None = None  # if the documents are paragraphs; sources differ in length


DESIGNS = [
    *(Design(5, documents, tokens) for documents in (600, 6000) for tokens in (10, 20, 100)),
    Design(5, 1000, 30, source_count=40),
    Design(5, 3000, 20, source_count=300),
    Design(20, 6000, 100),
]


def sample_dirichlet(rng, concentrations):
    samples = rng.gamma(concentrations) + 1e-300
    return samples / samples.sum(axis=1, keepdims=True)


def simulate_study(design, rng):
    """Return a corpus, the true topics, and the true mean proportions without and with the treatment."""
    import textmodels as tm

    topic_count, document_count, token_count, source_count = design
    word_count, unit_count = WORDS_PER_TOPIC * topic_count, source_count or document_count
    topics = rng.dirichlet(np.full(word_count, WORD_CONCENTRATION), topic_count)
    true_means = np.ones((2, topic_count))
    true_means[:, :2] = [[0.75, 1.25], [1.25, 0.75]]
    true_means /= topic_count
    columns = {name: rng.permutation(unit_count) % 2 for name in ("treatment", "placebo")}
    means = true_means[columns["treatment"]]
    if source_count:
        weights = rng.dirichlet(np.full(source_count, 4))
        source_sizes = 1 + rng.multinomial(document_count - source_count, weights)
        means = np.repeat(sample_dirichlet(rng, SOURCE_CONCENTRATION * means), source_sizes, axis=0)
    counts = rng.multinomial(token_count, sample_dirichlet(rng, TOPIC_CONCENTRATION * means))
    assignments = np.repeat(np.tile(np.arange(topic_count), document_count), counts.ravel())
    word_ids = np.empty(len(assignments), np.int64)
    for index, topic in enumerate(topics):
        word_ids[assignments == index] = rng.choice(word_count, counts[:, index].sum(), p=topic)
    words = np.array([f"word{index}" for index in range(word_count)], object)
    texts = list(map(" ".join, words[word_ids].reshape(document_count, token_count)))
    if source_count:
        texts = list(map("\n\n".join, np.split(np.array(texts, object), source_sizes.cumsum()[:-1])))
    split = "paragraphs" if source_count else None
    corpus = tm.Corpus({"text": texts, **columns}, field="text", keep=list(columns), split=split)
    return corpus, topics, true_means


def run_study(design, seed):
    """Return the study's rates, each a mean over the topics that it concerns."""
    from scipy.optimize import linear_sum_assignment

    import textmodels as tm

    corpus, topics, true_means = simulate_study(design, np.random.default_rng([seed, *filter(None, design)]))
    model = tm.LDA(design.topic_count, seed=seed, workers=1, progress=False).fit(corpus)
    pair = topics[:, [int(word.removeprefix("word")) for word in model.words_]], model.topic_word_
    cosines = np.inner(*(rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in pair))
    matches = linear_sum_assignment(cosines, maximize=True)[1]

    def select_column(table, name):
        return table[name].reshape(design.topic_count, -1)[matches]

    def is_covered(table, expected):
        return (select_column(table, "low") <= expected) & (expected <= select_column(table, "high"))

    effects, true_effects = model.effects("treatment + placebo"), true_means[1] - true_means[0]
    covers_effect = is_covered(effects, np.column_stack([true_means[0], true_effects, 0 * true_effects]))
    return {
        "estimate / truth": np.mean(select_column(effects, "estimate")[:2, 1] / true_effects[:2]),
        "effects, treated topics": covers_effect[:2, 1].mean(),
        "effects, all topics": covers_effect[:, 1].mean(),
        "prevalence": is_covered(model.prevalence("treatment"), true_means.T).mean(),
        "placebo significant": 1 - covers_effect[:, 2].mean(),
        "topics recovered": np.mean(cosines[np.arange(len(matches)), matches] > MIN_RECOVERED_COSINE),
    }


def average_rates(rows):
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def meets_targets(rates, min_coverage, max_placebo_rate):
    coverages = [rate for name, rate in rates.items() if name.startswith(("effects", "prevalence"))]
    return min(coverages) >= min_coverage and rates["placebo significant"] <= max_placebo_rate


def compare_coverage(study_count=200, designs=DESIGNS):
    """Print a row for each design, also to stderr as it finishes. Return whether all targets are met."""
    results, rows = [], []

    def add_row(labels, rates, *targets):
        figures = {name: f"{rate:.3f}" for name, rate in rates.items()}
        rows.append(labels | figures | {"target": "met" if meets_targets(rates, *targets) else "missed"})
        print(rows[-1], file=sys.stderr, flush=True)

    for design in designs:
        results.append(average_rates([run_study(design, seed) for seed in range(study_count)]))
        cells = (f"{count:,}" if count else "" for count in design)
        labels = dict(zip(["topics", "documents", "tokens", "sources"], cells, strict=True))
        add_row(labels, results[-1], MIN_COVERAGE, MAX_PLACEBO_RATE)
    add_row({"topics": "all"}, average_rates(results), MIN_OVERALL_COVERAGE, MAX_OVERALL_PLACEBO_RATE)
    print_rows(rows)
    return all(row["target"] == "met" for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--studies", type=int, default=200, help="studies for each design")
    parser.add_argument("--designs", type=int, nargs="+", choices=range(len(DESIGNS)), help="default: all")
    arguments = parser.parse_args()
    indices = arguments.designs or range(len(DESIGNS))
    return int(not compare_coverage(arguments.studies, [DESIGNS[index] for index in indices]))
