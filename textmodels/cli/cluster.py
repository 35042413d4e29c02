"""The `--scheduler` option of `train` and `topics`."""

import argparse
from typing import Any

from . import common
from .common import Arguments

_SECONDS_TO_CONNECT = 10


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    text = "train on that Dask cluster, whose workers read CORPUS, which may be a URL"
    parser.add_argument("--scheduler", metavar="ADDRESS", help=text)


def local_names(arguments: Arguments) -> list[str]:
    """Those of the inputs that must be here. On a cluster, that is only those that are."""
    names: list[str] = arguments.corpus
    if not arguments.scheduler:
        return names
    return [name for name in names if common.expand_pattern(name)]


def fit(model: Any, arguments: Arguments) -> tuple[int, int]:
    """Returns the numbers of documents and of tokens."""
    from .._utils.optional_dependencies import require
    from ..distributed.driver import fit_with
    from ..distributed.reading import ShardReader

    common.reject_options(arguments, common.LOCAL_OPTIONS, "{} cannot go with --scheduler.")
    reader = ShardReader(
        common.tokenizer_of(arguments), common.given(arguments, common.READING_OPTIONS), None
    )
    connect = require("distributed", "--scheduler", "dask").Client
    with connect(arguments.scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False) as client:
        text = fit_with(reader, model, arguments.corpus, client, None, arguments.checkpoint)
    return text.n_documents, text.n_tokens
