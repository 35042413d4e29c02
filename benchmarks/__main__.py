"""Run a benchmark command. `python -m benchmarks COMMAND --help` lists its arguments."""

import argparse
import importlib
import sys

# Modules are imported on demand, because the speed gate must first select the build of textmodels.
COMMANDS = {
    "speed-gate": ("kernels.speed_gate", "fail if a kernel is slower than in a reference commit"),
    "suite": ("harness.suites", "print the tables of suites of docs/performance.md or docs/quality.md"),
    "figures": ("harness.performance_page", "measure and rewrite all tables of docs/performance.md"),
    "panel": ("quality.panel", "score word2vec against gensim on many data sets"),
    "embedding-defaults": ("quality.embedding_defaults", "compare our default settings with gensim's"),
    "effect-coverage": ("quality.effect_coverage", "measure the coverage of topic effects' intervals"),
    "network-priors": ("quality.network_priors", "compare a network's default prior with prior=1"),
    "repeated-items": ("quality.repeated_items", "score Item2Vec on data with and without repeated items"),
    "threads": ("scaling.threads", "measure time, work and quality against the thread count"),
    "cluster-faults": ("scaling.cluster_faults", "inject worker faults into fits in network namespaces"),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(sys.argv[1:2]).command
    sys.argv[:2] = [f"{parser.prog} {command}"]
    return importlib.import_module(f"benchmarks.{COMMANDS[command][0]}").main()


if __name__ == "__main__":
    sys.exit(main())
