"""`textmodels classify`"""

import json
from collections import Counter
from typing import Any, NamedTuple

import textmodels as tm

from . import common
from .common import Arguments, Commands
from .estimator_options import add_estimator_options, configure_model

_HELP = {
    "kind": "multinomial, bernoulli or complement",
    "alpha": "a pseudo-count for each word in each class",
}


def register(commands: Commands) -> None:
    parser = common.add_command(commands, "classify", classify)
    add = parser.add_argument
    add("train", metavar="TRAIN", help="a table of labelled documents; with --apply, the documents to label")
    # With nargs="?", Python 3.11 would refuse an option between the two files.
    add("test", metavar="TEST", help="another, on which the model is scored (optional)").required = False
    add("--label", help="the key or column with the class (default: label, and none with --apply)")
    add("-o", "--output", metavar="MODEL", help="save the model")
    add("--cv", type=int, metavar="N", help="score by stratified N-fold cross-validation, in place of TEST")
    add("--apply", metavar="MODEL", help="label the documents with a saved model, and train nothing")
    add("--rows", metavar="CSV", help="write each scored or labelled document's class and its probability")
    add_estimator_options(parser, {"naive-bayes": "NaiveBayes"}, _HELP)
    common.add_text_options(parser)
    common.add_run_options(parser, seeded=False)


class _Guesses(NamedTuple):
    numbers: list[int]  # of the documents, from 1
    truth: list[str] | None
    predicted: list[str]
    probabilities: list[float]


def classify(arguments: Arguments) -> None:
    """Train naive Bayes on labelled documents and score it, or label documents with a saved model."""
    from ..tables.csv_writer import write_csv

    _check_flags(arguments)
    inputs = [common.text_inputs([name]) for name in filter(None, [arguments.train, arguments.test])]
    guesses = _applied(arguments, *inputs) if arguments.apply else _trained(arguments, *inputs)
    if guesses is None:
        common.report(arguments, {"output": arguments.output}, [f"Saved the model to {arguments.output}."])
        return
    if arguments.rows:
        columns = dict(zip(["document", "label", "predicted", "probability"], guesses, strict=True))
        filled = {name: column for name, column in columns.items() if column is not None}
        write_csv(arguments.rows, filled, zip(*filled.values(), strict=True))
    if guesses.truth is not None:
        _report_scores(arguments, guesses.truth, guesses.predicted)
    else:
        counts = dict(Counter(guesses.predicted).most_common())
        common.report(arguments, {"predicted": counts}, (f"{n:9,}  {label}" for label, n in counts.items()))


def _check_flags(arguments: Arguments) -> None:
    if arguments.apply:
        if arguments.test is not None:
            raise ValueError("--apply trains nothing, so it takes no TEST.")
        unused = ["output", "cv", *arguments.estimator_options, "tokenizer", *common.TOKENIZER_OPTIONS]
        common.reject_options(arguments, unused, "--apply trains nothing, so it takes no {}.")
    elif arguments.cv is not None and (arguments.test or arguments.cv < 2):
        raise ValueError("--cv takes 2 folds or more, and no TEST.")
    elif not (arguments.test or arguments.cv or (arguments.output and not arguments.rows)):
        raise ValueError("Give a TEST file or --cv N to score the model, or only -o MODEL to save it.")
    if arguments.train == arguments.test == "-":
        raise ValueError("Only one of TRAIN and TEST can be the standard input.")


def _trained(arguments: Arguments, train: list[Any], test: list[Any] | None = None) -> _Guesses | None:
    model = configure_model(tm.NaiveBayes(), arguments)
    spellings: dict[str, str] = {}
    corpus, numbers, labels = _labelled(train, arguments, spellings)
    model.fit(corpus, labels)
    if arguments.output:  # First, so that a fault in the test file cannot lose the training.
        model.save(arguments.output)
    if test:
        corpus, numbers, labels = _labelled(test, arguments, spellings)
        return _Guesses(numbers, labels, *_guessed(model, corpus))
    if arguments.cv:
        return _Guesses(numbers, labels, *_cross_validated(model, corpus, labels, arguments.cv))
    return None


def _cross_validated(
    model: "tm.NaiveBayes", corpus: "tm.Corpus", labels: list[str], n_folds: int
) -> tuple[list[str], list[float]]:
    """Return each document's label and probability as predicted by a model of the other folds.

    The segments of one source record share a fold. Records are shuffled with a fixed seed, and stratified.
    """
    import numpy as np

    sources = corpus.metadata.get("_source", np.arange(len(labels)))
    _, first_rows, record_indices = np.unique(sources, return_index=True, return_inverse=True)
    if n_folds > (record_count := len(first_rows)):
        raise ValueError(f"--cv {n_folds} is more than the {record_count:,} labelled documents.")
    classes, record_folds = np.array(labels, object), np.empty(record_count, np.int64)
    shuffled = np.random.default_rng(0).permutation(record_count)
    by_class = shuffled[np.argsort(classes[first_rows[shuffled]], kind="stable")]
    record_folds[by_class] = np.arange(record_count) % n_folds
    folds = record_folds[record_indices]
    predicted, probabilities = classes.copy(), np.empty(len(labels))
    for held in (folds == fold for fold in range(n_folds)):
        predicted[held], probabilities[held] = _guessed(
            model.fit(corpus[~held], classes[~held]), corpus[held]
        )
    return predicted.tolist(), probabilities.tolist()


def _applied(arguments: Arguments, paths: list[Any]) -> _Guesses:
    from ..tables.cell_normalization import plain_spelling
    from ..tables.readers import holds_table

    if not isinstance(model := tm.load(arguments.apply), tm.NaiveBayes):
        raise ValueError(f"{arguments.apply} holds a {type(model).__name__}, not a NaiveBayes.")
    model.set_params(**common.given(arguments, ["workers", "progress"]))
    if arguments.label is None:
        arguments.field = arguments.field or ("text" if all(map(holds_table, paths)) else None)
        corpus = common.read_corpus(paths, arguments, model.tokenizer_)
        numbers, labels = list(range(1, len(corpus) + 1)), None
    else:
        spellings = {plain_spelling(text): text for text in map(_as_text, model.classes_.tolist())}
        corpus, numbers, labels = _labelled(paths, arguments, spellings, model.tokenizer_)
    common.check_applicable(model, corpus, arguments)
    return _Guesses(numbers, labels, *_guessed(model, corpus))


def _guessed(model: "tm.NaiveBayes", corpus: "tm.Corpus") -> tuple[list[str], list[float]]:
    from ..documents.naive_bayes import predict_with_probability

    labels, probabilities = predict_with_probability(model, corpus)
    return list(map(_as_text, labels.tolist())), probabilities.tolist()


def _report_scores(arguments: Arguments, truth: list[str], predicted: list[str]) -> None:
    right = Counter(label for label, guess in zip(truth, predicted, strict=True) if label == guess)
    actual, guessed = Counter(truth), Counter(predicted)
    classes: dict[str, dict[str, Any]] = {
        label: {
            "precision": right[label] / max(guessed[label], 1),
            "recall": right[label] / max(actual[label], 1),
            "f1": 2 * right[label] / (guessed[label] + actual[label]),
            "documents": actual[label],
        }
        for label in sorted(actual | guessed)
    }
    accuracy, width = right.total() / len(truth), max(map(len, ["class", *classes]))
    lines = [
        f"accuracy {accuracy:.3f} on {len(truth):,} documents\n",
        f"{'class':<{width}}  precision  recall     f1  documents",
        *(
            label.ljust(width) + "  {precision:9.3f}  {recall:6.3f}  {f1:5.3f}  {documents:9,}".format(**c)
            for label, c in classes.items()
        ),
    ]
    common.report(arguments, {"accuracy": accuracy, "classes": classes}, lines)


def _labelled(
    paths: list[Any], arguments: Arguments, spellings: dict[str, str], tokenizer: Any = None
) -> tuple["tm.Corpus", list[int], list[str]]:
    """The documents, their numbers, and their labels, each in its first spelling. Blank rows are left out."""
    from ..documents.labels import labelled, read_labelled
    from ..tables.cell_normalization import plain_spelling

    arguments.field, column = arguments.field or "text", arguments.label or "label"
    corpus, labels = read_labelled(paths, column, **common.corpus_options(arguments, tokenizer))
    numbers = [number for number, label in enumerate(labels, 1) if label != ""]
    corpus, labels = labelled(corpus, labels, column, paths[0])
    if not labels:
        raise ValueError(f"{paths[0]} has no labelled documents.")
    texts = [spellings.setdefault(plain_spelling(text), text) for text in map(_as_text, labels)]
    return corpus, numbers, texts


def _as_text(label: object) -> str:
    return label if isinstance(label, str) else json.dumps(label, default=str)
