"""`textmodels infer`"""

import re
from typing import Any

import textmodels as tm

from . import common
from .common import Arguments, Commands

_OPTIONS: common.Options = {
    "memory": (str, "the most that exact inference may use (default: 2GB)"),
    "samples": (int, "Gibbs: sweeps that each chain keeps (default: 10000)"),
    "chains": (int, "Gibbs (default: 4)"),
    "burn_in": (int, "Gibbs: sweeps before the first that is kept (default: 500)"),
    "thin": (int, "Gibbs: keep every Nth sweep (default: 1)"),
    "blocking": (bool, "Gibbs: draw many variables together (default: yes)"),
    "max_table": (int, "Gibbs: the largest table inside a block"),
    "iterations": (int, "meanfield and loopy: the most sweeps (default: 1000)"),
}


def register(commands: Commands) -> None:
    parser = common.add_command(commands, "infer", infer)
    add = parser.add_argument
    add("network", metavar="NETWORK", help="a BIF, XMLBIF, Hugin, UAI, XDSL or safetensors file")
    add("variables", metavar="VARIABLE", nargs="*", help="default: all that are not observed")
    pairs: dict[str, Any] = {"metavar": "VARIABLE=STATE", "nargs": "+", "action": "extend", "default": []}
    add("--evidence", **pairs, help="separated by spaces; test=pos:0.8,neg:0.2 is soft evidence")
    add("--do", **pairs, help="set these from outside, which cuts them off from their parents")
    add("--method", choices=["auto", "exact", "gibbs", "meanfield", "loopy"], help="default: auto")
    add("--encoding", help="of the file (default: UTF-8, or what it declares)")
    common.add_model_options(parser, _OPTIONS)
    common.add_run_options(parser)


def infer(arguments: Arguments) -> None:
    """Probabilities in a Bayesian network, given evidence and interventions."""
    network = tm.BayesianNetwork.load(arguments.network, encoding=arguments.encoding)
    if pairs := [name for name in arguments.variables if "=" in name and name not in network.variables]:
        raise ValueError(f"{pairs[0]!r} is no variable. If it is evidence, put --evidence before it.")
    evidence = _states(network, arguments.evidence, "--evidence")
    actions = _states(network, arguments.do, "--do")
    if both := evidence.keys() & actions.keys():
        raise ValueError(f"{min(both)!r} is in both --evidence and --do. It is either seen or set.")
    options = common.given(arguments, [*_OPTIONS, "method", "seed", "workers", "progress"])
    known = [name for name, state in (evidence | actions).items() if not isinstance(state, dict)]
    variables = arguments.variables or [name for name in network.variables if name not in known]
    posterior = network.do(actions).query(variables, evidence, **options)
    lines = [f"method: {posterior.method}{'' if posterior.converged else ', NOT converged'}"]
    for name, marginal in posterior.items():
        lines += [name, *(f"  {state!s:<24} {_rounded(p)}" for state, p in marginal.items())]
    facts = {
        name: getattr(posterior, name) for name in ("method", "converged", "log_evidence", "lower_bound")
    }
    common.report(arguments, {**facts, "marginals": posterior}, lines)


def _rounded(probability: float) -> str:
    """What is possible never shows as 0."""
    return f"{probability:.1e}" if 0 < probability < 5e-5 else f"{probability:.4f}"


def _states(network: "tm.BayesianNetwork", pairs: list[str], option: str) -> dict[str, Any]:
    """Both a name and a state, such as ">=65", may hold an equals sign."""
    states: dict[str, Any] = {}
    for pair in pairs:
        splits = [(pair[:i], pair[i + 1 :]) for i, mark in enumerate(pair) if mark == "="]
        if not splits:
            raise ValueError(
                f"{option} takes VARIABLE=STATE, not {pair!r}. Variables to ask about go before it."
            )
        name, text = next((split for split in splits if split[0] in network.variables), splits[0])
        state = _state(network.states(name), text)
        if states.setdefault(name, state) != state:
            raise ValueError(f"{option} gives {name!r} two states.")
    return states


def _state(states: list[Any], text: str) -> Any:
    """A state, or a dict with a number for each state. Anything else is left for the network to judge."""
    from ..tables.cell_normalization import plain_spelling

    spelt = {plain_spelling(state): state for state in states} | {str(state): state for state in states}
    for form in text, plain_spelling(text):
        if form in spelt:
            return spelt[form]
    weights = re.findall(r"(.+?):(-?[0-9.]+(?:[eE][-+]?[0-9]+)?)(?:,|$)", text)
    if ",".join(map(":".join, weights)) != text or len(dict(weights)) < max(1, len(weights)):
        return text
    return {state: float(weight) for state, weight in weights}
