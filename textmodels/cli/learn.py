"""`textmodels learn`"""

from typing import Any

import textmodels as tm

from . import common
from .common import Arguments, Commands

_OPTIONS: common.Options = {
    "max_parents": (int, "of one variable (default: 8)"),
    "starts": (int, "of the search; more search longer (default: 4)"),
    "bootstrap": (int, "runs on resampled rows, which give each arc a strength (default: 0)"),
    "equivalent_sample_size": (float, "of BDeu (default: 1)"),
    "prior": (float, "a pseudocount for each cell (default: back off to fewer parents)"),
    "memory": (str, "the most that inferring the missing cells may use (default: 2GB)"),
}
_PASSED_ON = "score", "required", "forbidden", "tiers", "missing", "intervened", "delimiter", "encoding"


def register(commands: Commands) -> None:
    parser = common.add_command(commands, "learn", learn)
    add = parser.add_argument
    add("rows", metavar="ROWS", help="a table with a header: CSV, TSV, JSON, Excel or Parquet; or -")
    add("-o", "--output", metavar="NETWORK", required=True, help="its extension names the format")
    add("--score", choices=["bic", "bdeu"], help="default: bic")
    for name in "required", "forbidden":
        add(
            f"--{name}", nargs=2, action="append", metavar=("PARENT", "CHILD"), help="an arc; may be repeated"
        )
    text = "one tier; repeat it for each, the earliest first. No arc points to an earlier one"
    add("--tiers", nargs="+", action="append", metavar="VARIABLE", help=text)
    text = "N for all numeric columns; or COLUMN=N, COLUMN=CUT,CUT,... and COLUMN=none for each"
    add("--bins", nargs="+", action="extend", metavar="N", help=text)
    add("--missing", nargs="+", action="extend", metavar="SPELLING", help="of a missing cell, such as NA")
    add("--intervened", metavar="COLUMN", help="names the variables that were set in its row, split by ;")
    add("--delimiter", type=common.delimiter_of, help="a character, or tab (default: detected)")
    add("--encoding", help="default: UTF-8, or what the BOM says")
    common.add_model_options(parser, _OPTIONS)
    common.add_run_options(parser)


def learn(arguments: Arguments) -> None:
    """Learn a Bayesian network from a table."""
    from ..bayes.formats import is_native

    is_native(arguments.output)
    rows, *more = common.text_inputs([arguments.rows])
    if more:
        raise ValueError(f"{arguments.rows!r} matches {len(more) + 1} files, and learn takes one table.")
    options = common.given(arguments, [*_OPTIONS, *_PASSED_ON, "seed", "workers", "progress"])
    network = tm.BayesianNetwork.learn(rows, bins=_bins(arguments.bins), **options)
    common.save_with_fallback(network.save, network, arguments.output)
    result: dict[str, Any] = {"variables": {name: network.states(name) for name in network.variables}}
    result["arcs"], notes = network.arcs, {}
    if network.arc_strength_ is not None:
        result["arc_strength"] = {name: column.tolist() for name, column in network.arc_strength_.items()}
        for parent, child, share, direction in zip(*result["arc_strength"].values(), strict=True):
            way = f", {direction:.0%} of those this way" if share else ""
            notes[parent, child] = f"  (in {share:.0%} of the runs{way})"
    lines = [f"{parent} -> {child}{notes.get((parent, child), '')}" for parent, child in network.arcs]
    lines.append(
        f"Saved {len(network.variables):,} variables and {len(network.arcs):,} arcs to {arguments.output}."
    )
    common.report(arguments, result, lines)


def _bins(words: list[str] | None) -> Any:
    if words is None or (len(words) == 1 and words[0].isdecimal()):
        return words and int(words[0])
    bins: dict[str, Any] = {}
    for word in words:
        name, _, text = word.rpartition("=")
        try:
            cuts = None if text == "none" else [float(cut) for cut in text.removesuffix(",").split(",")]
        except ValueError:
            name = ""
        if not name:
            raise ValueError(
                f"--bins takes one number, or for each column COLUMN=N, COLUMN=CUT,CUT,... or COLUMN=none, "
                f"not {word!r}."
            )
        bins[name] = int(text) if text.isdecimal() else cuts
    return bins
