"""`textmodels similar`, `analogy` and `evaluate`"""

from dataclasses import asdict
from typing import Any

from . import common
from .common import Arguments, Commands


def register(commands: Commands) -> None:
    parser = common.add_command(commands, "similar", similar)
    common.add_vectors(parser)
    parser.add_argument("words", nargs="+", metavar="WORD")
    parser.add_argument("-n", "--topn", type=int, default=10, metavar="N", help="default: 10")

    parser = common.add_command(commands, "analogy", analogy)
    common.add_vectors(parser)
    for name in "a", "b", "c":
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument("-n", "--topn", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument("--method", choices=["add", "mul"], default="add", help="default: add")

    parser = common.add_command(commands, "evaluate", evaluate)
    common.add_vectors(parser)
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument(
        "--restrict-vocab", type=int, default=30_000, metavar="N", help="for analogies (default: 30000)"
    )


def similar(arguments: Arguments) -> None:
    """List the nearest neighbours of each word."""
    vectors = common.read_vectors(arguments)
    found = {
        word: vectors.most_similar(common.key_in(vectors, word), topn=arguments.topn)
        for word in arguments.words
    }
    lines = [line for word, near in found.items() for line in [word, *common.ranking(near, "  ")]]
    common.report(arguments, found, lines)


def analogy(arguments: Arguments) -> None:
    """A is to B as C is to what?"""
    vectors = common.read_vectors(arguments)
    a, b, c = (common.key_in(vectors, word) for word in (arguments.a, arguments.b, arguments.c))
    found = vectors.analogy(a, b, c, arguments.topn, method=arguments.method)
    common.report(arguments, found, common.ranking(found))


def evaluate(arguments: Arguments) -> None:
    """Score the vectors on files of analogy questions or of rated word pairs."""
    from ..vectors.evaluation_files import holds_questions

    vectors = common.read_vectors(arguments)
    scores: dict[str, dict[str, Any]] = {}
    for path in common.input_paths(arguments.files):
        if holds_questions(path):
            score = vectors.evaluate_analogies(path, restrict_vocab=arguments.restrict_vocab)
            sections = {name: section.accuracy for name, section in score.sections.items()}
            scores[str(path)] = {"accuracy": score.accuracy, "coverage": score.coverage, "sections": sections}
        else:
            scores[str(path)] = asdict(vectors.evaluate_similarity(path))
    if not any(figures["coverage"] for figures in scores.values()):
        raise ValueError(
            f"No row of {', '.join(scores)} has all its words among the model's keys, so there is no score. "
            "evaluate takes analogy questions or rated word pairs."
        )
    lines = [
        f"{path}: "
        + ", ".join(f"{name} {value:.3f}" for name, value in figures.items() if name != "sections")
        for path, figures in scores.items()
    ]
    common.report(arguments, scores, lines)
