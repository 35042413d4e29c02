"""The default prior of a network's tables beside `prior=1`: base rates, held-out likelihood and time.

python -m benchmarks network-priors
"""

import argparse
import time

import numpy as np
import pandas as pd

import textmodels as tm
from benchmarks.harness.datasets import DATA

PRIORS = None, 1
RISK_FACTORS = ["age", "sysBP", "totChol", "cigsPerDay", "glucose"]
SPLIT_COUNT = 3


def read_table(name, bins):
    """Return the table without its incomplete rows. Measurements are replaced by quantile bins."""
    rows = pd.read_csv(DATA / f"tables/{name}.csv.xz", na_values="?").dropna()
    for column in rows.select_dtypes("number"):
        if rows[column].nunique() > 20:
            rows[column] = pd.qcut(rows[column], bins, labels=False, duplicates="drop")
    return rows.loc[:, rows.nunique() > 1]


def load_network(name):
    return tm.load(DATA / f"bayesnets/bif/{name}.bif.gz")


def print_base_rates():
    """Ten-year heart disease in the Framingham table, with its missing cells, given five risk factors."""
    rows = pd.read_csv(DATA / "tables/framingham.csv.xz")[[*RISK_FACTORS, "target"]]
    arcs = [(name, "target") for name in RISK_FACTORS]
    for bins in 3, 4, 5:
        networks = (tm.BayesianNetwork.from_arcs(arcs, rows, bins=bins, prior=prior) for prior in PRIORS)
        default, pseudocount = (network.query("target")["target"][1] for network in networks)
        print(f"{bins} bins: rows {rows.target.mean():.3f}, default {default:.3f}, prior=1 {pseudocount:.3f}")


def print_held_out_likelihood(name, network, rows, row_count, missing_fraction=0):
    """Fit the tables on `row_count` rows, and score the other rows."""
    results = np.zeros((len(PRIORS), 2))
    for seed in range(SPLIT_COUNT):
        shuffled = rows.sample(frac=1, random_state=seed)
        training, held_out = shuffled[:row_count], shuffled[row_count:]
        if missing_fraction:
            is_missing = np.random.default_rng(seed).random(training.shape) < missing_fraction
            training = training.astype(object).mask(is_missing)
        for result, prior in zip(results, PRIORS, strict=True):
            start = time.perf_counter()
            network.fit(training, prior=prior, workers=1, progress=False)
            milliseconds = 1000 * (time.perf_counter() - start)
            result += np.array([network.log_likelihood(held_out, workers=1), milliseconds]) / SPLIT_COUNT
    (default, default_time), (pseudocount, pseudocount_time) = results
    print(
        f"{name}, {row_count:,} rows, {missing_fraction:.0%} missing: default {default:.3f} "
        f"({default_time:.0f} ms), prior=1 {pseudocount:.3f} ({pseudocount_time:.0f} ms)"
    )


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print_base_rates()
    rows = read_table("framingham", 4)[[*RISK_FACTORS, "target"]]
    network = tm.BayesianNetwork.from_arcs([(name, "target") for name in RISK_FACTORS], rows)
    print_held_out_likelihood("framingham", network, rows, 3000)
    for name, row_counts in ("adult", (500, 20_000)), ("coronary", (100, 1400)):
        rows = read_table(name, 4)
        network = tm.BayesianNetwork.learn(rows, workers=1, progress=False)
        for row_count in row_counts:
            print_held_out_likelihood(name, network, rows, row_count)
    for name in "alarm", "insurance":
        network = load_network(name)
        rows = pd.DataFrame(network.sample(20_000))
        for row_count, missing_fraction in (500, 0), (10_000, 0), (500, 0.2):
            print_held_out_likelihood(name, network, rows, row_count, missing_fraction)
