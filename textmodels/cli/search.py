"""`textmodels search`"""

from typing import Any

import textmodels as tm

from . import common
from .common import Arguments, Commands
from .estimator_options import configure_model

_MODELS = {"bm25": "BM25", "tfidf": "TfIdf", "lsi": "LSI"}
_TOKENS_SHOWN = 14


def register(commands: Commands) -> None:
    parser = common.add_command(commands, "search", search)
    parser.add_argument(
        "corpus", nargs="+", metavar="CORPUS", help="files or folders; - is the standard input"
    )
    parser.add_argument("query", metavar="QUERY", help="words, in quotes")
    parser.add_argument("--topn", type=int, default=10, metavar="N", help="default: 10")
    parser.add_argument("--keep", action="append", default=[], metavar="FIELD", help="show this column too")
    parser.add_argument_group("the model").add_argument(
        "--model", choices=list(_MODELS), help="default: bm25"
    )
    common.add_text_options(parser)
    common.add_run_options(parser, seeded=False)


def search(arguments: Arguments) -> None:
    """List the documents that best match a query."""
    from .._utils.validation import integer

    model = configure_model(getattr(tm, _MODELS[arguments.model or "bm25"])(), arguments)
    topn = integer("--topn", arguments.topn)
    corpus = common.read_corpus(common.text_inputs(arguments.corpus), arguments, keep=arguments.keep)
    words = corpus.tokenizer(arguments.query) if callable(corpus.tokenizer) else arguments.query.split()
    hits = [_hit(corpus, at, score, set(words)) for at, score in model.fit(corpus).search(list(words), topn)]
    lines = (
        "  ".join([f"{hit['score']:7.3f}", *map(str, [hit["source"], *hit["fields"].values()]), hit["words"]])
        for hit in hits
    )
    common.report(arguments, hits, lines if hits else ["No document has a word of the query."])


def _hit(corpus: "tm.Corpus", at: int, score: float, query: set[Any]) -> dict[str, Any]:
    """Documents, lines and rows count from 1. The words shown are those around the first match."""
    fields = {name: column[at : at + 1].tolist()[0] for name, column in corpus.metadata.items()}
    tokens, source = corpus[at], fields.pop("_source")
    start = max(0, next((i for i, token in enumerate(tokens) if token in query), 0) - _TOKENS_SHOWN // 3)
    return {
        "document": at + 1,
        "score": score,
        "source": source + 1 if isinstance(source, int) else source,
        "fields": fields,
        "words": " ".join(map(str, tokens[start : start + _TOKENS_SHOWN])),
    }
