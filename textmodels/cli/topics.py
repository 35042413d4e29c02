"""`textmodels topics`"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import textmodels as tm

from . import cluster, common
from .common import Arguments, Commands
from .estimator_options import add_estimator_options, configure_model

_HELP = {
    "num_topics": "how many topics",
    "min_df": "drop words in fewer documents: a count, or a share such as 0.01",
    "max_df": "drop words in more documents",
    "max_vocab": "keep only so many words",
    "epochs": "lda: Gibbs sweeps",
    "alpha": "lda: the prior of a document's topics",
    "eta": "lda: the prior of a topic's words",
    "optimize_priors": "lda: learn both priors",
}


_STUDY = ["keep", "phrases", "seed_words", "report", "include_metadata"]
_DROPPED_SHOWN = 30


def register(commands: Commands) -> None:
    parser = common.add_command(commands, "topics", topics)
    parser.add_argument(
        "corpus", nargs="+", metavar="CORPUS", help="files (a document a line or row) or folders"
    )
    either = parser.add_mutually_exclusive_group()
    either.add_argument("-o", "--output", metavar="MODEL", help="save the model")
    either.add_argument("--apply", metavar="MODEL", help="use a saved model, and train none")
    parser.add_argument(
        "--rows", metavar="CSV", help="write each document's topics, in the order of the input"
    )
    parser.add_argument("--html", metavar="FILE", help="lda: write a page for exploring the topics")
    add = parser.add_argument_group("a study, with lda").add_argument
    add("--keep", metavar="COLUMNS", help="keep these columns, named with commas between them")
    add("--include-metadata", action="store_true", default=None, help="save the kept columns in the model")
    add("--phrases", action="store_true", default=None, help="first join phrases such as social_security")
    add(
        "--seed-words",
        metavar="FILE",
        help="a line for each seeded topic, as in 'health: medicare, insurance'",
    )
    add("--report", metavar="FILE", help="write a page with each topic's share, words and documents")
    add("--over", metavar="COLUMN", help="show trends along this column in the report")
    add("--by", metavar="COLUMN", help="compare the groups of this column in the report")
    parser.add_argument("-n", "--topn", type=int, default=10, metavar="N", help="words shown (default: 10)")
    common.add_checkpoint(parser)
    cluster.add_scheduler(parser)
    add_estimator_options(parser, {"lda": "LDA", "lsi": "LSI"}, _HELP, ["seed_weight", "sublinear_tf"])
    common.add_text_options(parser)
    common.add_run_options(parser)


def topics(arguments: Arguments) -> None:
    """Find the topics of documents."""
    from ..io import outputs
    from ..io.atomic_write import atomic_write
    from ..topics.weights import fitted_weights

    paths = common.text_inputs(cluster.local_names(arguments))
    model = _saved_model(arguments) if arguments.apply else _new_model(arguments)
    resumable = common.checkpoint_of(model, arguments)
    _check_flags(arguments, model)
    blocks: Callable[[], Iterable[Any]] = partial(fitted_weights, model)
    if arguments.apply:
        covariates = getattr(model, "covariates", None)
        corpus = common.read_corpus(paths, arguments, model.tokenizer_, keep=covariates)
        common.check_applicable(model, corpus, arguments)
        blocks = partial(iter, [model.set_output(transform="default").transform(corpus)])
    elif arguments.scheduler:
        cluster.fit(model, arguments)
    else:
        corpus = _read_study(paths, arguments)
        model.fit(_phrased(corpus, arguments) if arguments.phrases else corpus, **resumable)
    if arguments.output:  # First, so that nothing which follows can lose the training.
        model.save(arguments.output, **common.given(arguments, ["include_metadata"]))
    if arguments.rows:
        _write_rows(arguments.rows, blocks(), model.transform([[]])[0])
    if arguments.report:
        model.report(arguments.report, corpus, over=arguments.over, by=arguments.by)
    if arguments.html:
        from ..stats.pyldavis_export import render_pyldavis_page

        with atomic_write(arguments.html, outputs.HTML) as file:
            file.write(render_pyldavis_page(model.to_pyldavis()).encode())
    _list_topics(arguments, model, blocks())


def _new_model(arguments: Arguments) -> Any:
    if arguments.model == "lsi":
        return configure_model(tm.LSI(), arguments)
    return configure_model(
        tm.LDA(seed_words=arguments.seed_words and _seed_words(arguments.seed_words)), arguments
    )


def _seed_words(path: str) -> dict[str, list[str]]:
    """Words are separated by commas or, on a line without any, by spaces."""
    from ..io.files import TextReader

    seeds: dict[str, list[str]] = {}
    for number, line in enumerate(TextReader().lines(Path(path).expanduser()), 1):
        name, _, rest = map(str.strip, line.partition(":"))
        if line.strip() and not name.startswith("#"):
            if not (name and rest):
                raise ValueError(
                    f"{path}, line {number}: expected a name, a colon and words, not {line!r:.60}."
                )
            seeds.setdefault(name, []).extend(
                filter(None, map(str.strip, rest.split("," if "," in rest else None)))
            )
    if not seeds:
        raise ValueError(f"{path} has no seed words.")
    return seeds


def _check_flags(arguments: Arguments, model: Any) -> None:
    from .._utils import validation
    from ..stats.pyldavis_export import pyldavis

    validation.integer("--topn", arguments.topn)
    if isinstance(model, tm.LSI):
        lda_options = ["html", "report", "seed_words", "include_metadata"]
        common.reject_options(arguments, lda_options, "{} needs an LDA model.")
    if arguments.apply:
        common.reject_options(arguments, _STUDY, "{} is for training, so it cannot go with --apply.")
    if arguments.scheduler:
        common.reject_options(arguments, _STUDY, "{} cannot go with --scheduler.")
    if not arguments.report:
        common.reject_options(arguments, ["over", "by"], "{} needs --report.")
    if not arguments.output:
        common.reject_options(arguments, ["include_metadata"], "{} needs --output.")
    if arguments.html:
        pyldavis("--html")


def _read_study(paths: list[Any], arguments: Arguments) -> "tm.Corpus":
    """Columns that the report could not use are refused now, before the training."""
    from ..stats.groups import grouped, stretches

    named = [*map(str.strip, (arguments.keep or "").split(",")), arguments.over, arguments.by]
    keep = [name for name in dict.fromkeys(named) if name and name != "_source"]
    corpus = common.read_corpus(paths, arguments, keep=keep if any(named) else None)
    for name, check in (arguments.over, stretches), (arguments.by, grouped):
        if name:
            check(name, corpus.metadata[name])
    return corpus


def _phrased(corpus: "tm.Corpus", arguments: Arguments) -> "tm.Corpus":
    """With the connectors of the language that the text has most of, if it has any."""
    from ..base.checkpoint import read_start_version
    from ..corpus.function_words import CONNECTORS
    from ..embeddings.phrases import join_phrases

    index, counts = corpus.vocabulary.index, corpus.vocabulary.counts
    tokens = {
        code: sum(counts[index[word]] for word in words.split() if word in index)
        for code, words in CONNECTORS.items()
    }
    language = max(tokens, key=tokens.__getitem__) if max(tokens.values()) > corpus.n_tokens / 20 else None
    phrases = tm.Phrases(connectors=language, **common.given(arguments, ["workers", "progress"]))
    return join_phrases(phrases, corpus, read_start_version(arguments.checkpoint))


def _list_topics(arguments: Arguments, model: Any, blocks: Iterable[Any]) -> None:
    import numpy as np

    totals, n_documents = 0, 0
    for block in blocks:
        totals += (block**2 if isinstance(model, tm.LSI) else block).sum(axis=0)
        n_documents += len(block)
    shares = np.divide(totals, np.sum(totals) or 1).tolist()
    found = [
        {"topic": number, "share": share, "words": words}
        for number, (share, words) in enumerate(zip(shares, model.top_words(arguments.topn), strict=True), 1)
    ]
    names = list(getattr(model, "seed_words", None) or getattr(model, "classes_", []))
    for topic, name in zip(found, map(str, names), strict=False):
        topic["name"] = name
    lines = [
        f"{t['topic']:>4} {t['share']:>6.1%}  {t['name'] + ': ' if 'name' in t else ''}"
        + " ".join(str(word) for word, _ in t["words"])
        for t in found
    ]
    if not arguments.apply:
        lines.append(f"\n{n_documents:,} documents, {len(model.words_):,} words. --max-df drops common ones.")
        if dropped := getattr(model, "dropped_words_", None):
            first = " ".join(map(str, dropped[:_DROPPED_SHOWN])) + " ..." * (len(dropped) > _DROPPED_SHOWN)
            lines.append(f"Dropped {len(dropped):,}, which --max-df 1.0 would keep: {first}")
    common.report(arguments, found, lines)


def _saved_model(arguments: Arguments) -> Any:
    fixed = [*arguments.estimator_options, "model", "seed", "tokenizer", *common.TOKENIZER_OPTIONS]
    common.reject_options(arguments, fixed, "{} cannot go with --apply: the saved model decides it.")
    if arguments.scheduler:
        raise ValueError("--scheduler is for training, so it cannot go with --apply.")
    model = tm.load(arguments.apply)
    if not isinstance(model, tm.LDA | tm.LabeledLDA | tm.DMR | tm.LSI):
        raise ValueError(
            f"{arguments.apply} holds a model of class {type(model).__name__}, which has no topics."
        )
    return model.set_params(workers=arguments.workers, progress=arguments.progress)


def _write_rows(path: str, blocks: Iterable[Any], of_nothing: Any) -> None:
    """A document with no known word has the weights `of_nothing`, and no strongest topic."""
    from ..tables.csv_writer import write_csv

    def strongest(row: Any) -> object:
        return abs(row).argmax() + 1 if abs(row - of_nothing).max() > 1e-12 or len(row) == 1 else ""

    header = ["document", "topic", *(f"topic_{number + 1}" for number in range(len(of_nothing)))]
    rows = enumerate(chain.from_iterable(blocks), 1)
    write_csv(path, header, ([number, strongest(row), *row.tolist()] for number, row in rows))
