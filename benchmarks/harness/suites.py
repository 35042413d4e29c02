"""Prints the tables of some suites, which run on real data: python -m benchmarks suite SUITE ...

A function `time_x` is the suite x of docs/performance.md, and yields comparisons or rows. A function
`compare_x` is any other suite, such as those of docs/quality.md, and prints its own tables.
"""

import argparse
import importlib

from benchmarks.harness.markdown_tables import print_rows

_MODULES = """
    peers.word2vec peers.subwords peers.doc2vec peers.node2vec peers.sessions peers.glove peers.vectors
    peers.documents peers.topics peers.network_inference peers.structure_learning peers.gensim_migration
    quality.bootstrap_coverage quality.effect_coverage
    scaling.cluster scaling.threads scaling.input_size scaling.roofline
"""


def suites():
    """They are imported late, since each job's process imports the main module again."""
    modules = [importlib.import_module(f"benchmarks.{name}") for name in _MODULES.split()]
    return {
        name.split("_", 1)[1].replace("_", "-"): suite
        for module in modules
        for name, suite in vars(module).items()
        if name.startswith(("time_", "compare_"))
    }


def main():
    known = suites()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="+", metavar="SUITE", choices=known, help=", ".join(known))
    for name in parser.parse_args().suites:
        if items := known[name]():
            print_rows(items)
