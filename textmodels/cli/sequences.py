"""What `textmodels train` reads for node2vec and item2vec, and `textmodels recommend`"""

import argparse
from typing import Any

import textmodels as tm

from . import common
from .common import Arguments, Commands

GRAPH_OPTIONS = "directed", "columns"
EVENT_OPTIONS = "session", "item", "time", "gap", "dayfirst"
_FILE_OPTIONS = "header", "delimiter", "encoding", "errors"
_TEXT_OPTIONS = *common.READING_OPTIONS, *common.LOCAL_OPTIONS, *common.TOKENIZER_OPTIONS, "tokenizer"


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading edges, for node2vec").add_argument
    add("--directed", action=argparse.BooleanOptionalAction, help="default: no")
    add("--columns", type=_columns, metavar="SOURCE,TARGET[,WEIGHT]", help="names, or positions from 0")
    add = parser.add_argument_group("reading a table of events, for item2vec").add_argument
    for name in "session", "item", "time":
        add(f"--{name}", type=_column, metavar="COLUMN")
    add("--gap", type=_gap, help="a longer pause, such as 30min, starts a new session")
    add("--dayfirst", action=argparse.BooleanOptionalAction, help="for dates such as 01/02/2026")


def _columns(text: str) -> list[int | str]:
    return list(map(_column, text.split(",")))


def _column(name: str) -> int | str:
    return int(name) if name.isdecimal() else name


def _gap(text: str) -> float | str:
    return float(text) if text.replace(".", "", 1).isdecimal() else text


def check_options(arguments: Arguments) -> None:
    """An option for another kind of input would be ignored in silence."""
    model, has_events = arguments.model, bool(common.given(arguments, EVENT_OPTIONS))
    allowed: tuple[str, ...] = _TEXT_OPTIONS
    if model == "node2vec":
        allowed = *GRAPH_OPTIONS, *_FILE_OPTIONS
    elif model == "item2vec" and has_events:
        allowed = *EVENT_OPTIONS, *_FILE_OPTIONS
        if None in (arguments.session, arguments.item):
            raise ValueError("A table of events needs both --session and --item.")
    foreign = [name for name in (*_TEXT_OPTIONS, *GRAPH_OPTIONS, *EVENT_OPTIONS) if name not in allowed]
    what = "a table of events" if has_events and model == "item2vec" else f"--model {model or 'skipgram'}"
    common.reject_options(arguments, foreign, f"{{}} does not apply to {what}.")


def read_graph(paths: list[Any], arguments: Arguments) -> "tm.Graph":
    return tm.Graph(_only(paths), **common.given(arguments, [*GRAPH_OPTIONS, *_FILE_OPTIONS]))


def read_sessions(paths: list[Any], arguments: Arguments) -> "tm.Corpus":
    from ..tables.readers import holds_table

    if arguments.session is not None:
        return tm.Corpus.from_events(
            _only(paths), **common.given(arguments, [*EVENT_OPTIONS, *_FILE_OPTIONS])
        )
    if arguments.field is None and any(map(holds_table, paths)):
        raise ValueError("This is a table. Name its columns with --session, --item and perhaps --time.")
    is_chosen = common.given(arguments, [*common.TOKENIZER_OPTIONS, "tokenizer"])
    return common.read_corpus(paths, arguments, None if is_chosen else "whitespace")


def _only(paths: list[Any]) -> Any:
    if len(paths) > 1:
        raise ValueError(f"Edges or events come in one file, not {len(paths):,}. Join them first.")
    return paths[0]


def register(commands: Commands) -> None:
    parser = common.add_command(commands, "recommend", recommend)
    parser.add_argument("model", metavar="MODEL", help="saved by train --model item2vec")
    parser.add_argument("items", nargs="+", metavar="ITEM", help="the history, with the latest item last")
    parser.add_argument("-n", "--topn", type=int, default=10, metavar="N", help="default: 10")
    parser.add_argument(
        "--new",
        action="store_true",
        help="leave out the history's items, even if items recur in the sessions",
    )


def recommend(arguments: Arguments) -> None:
    """List the items that are likeliest to come next."""
    if not isinstance(model := tm.load(arguments.model), tm.Item2Vec):
        raise ValueError(
            f"{arguments.model} holds a {type(model).__name__}. Train one with --model item2vec."
        )
    history = [common.key_in(model.wv, item) for item in arguments.items]
    known = [item for item in history if item in model.wv]
    found = model.recommend(history, arguments.topn, exclude=known if arguments.new else None)
    common.report(arguments, found, common.ranking(found))
