"""The options and output that several commands share."""

import argparse
import glob
import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import textmodels as tm

if TYPE_CHECKING:
    from ..corpus.layers import AnyTokenizer
    from ..vectors.writing import VectorFormat

Commands: TypeAlias = "argparse._SubParsersAction[Any]"
Arguments: TypeAlias = argparse.Namespace
Options: TypeAlias = dict[str, tuple[Callable[[str], object], str]]  # each parameter's parser and help

READING_OPTIONS = ("field", "delimiter", "missing", "encoding", "errors")
LOCAL_OPTIONS = ("join", "header", "skip_rows", "split")  # A cluster takes none of these.
TOKENIZER_OPTIONS = (
    "lowercase",
    "pattern",
    "min_length",
    "stop_words",
    "stem",
    "lemmatize",
    "numbers",
    "strip",
)


class CommandParser(argparse.ArgumentParser):
    # It imports models, so it runs only for the command in use.
    deferred_setup: Callable[[], None] | None = None

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if setup := vars(self).pop("deferred_setup", None):
            setup()
        return super().parse_known_args(args, namespace)


def add_command(commands: Commands, name: str, run: Callable[[Arguments], None]) -> CommandParser:
    """A command whose help is the docstring of `run`."""
    parser: CommandParser = commands.add_parser(
        name, help=run.__doc__, description=run.__doc__, allow_abbrev=False
    )
    parser.set_defaults(run=run)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def add_model_options(parser: argparse.ArgumentParser, options: Options) -> None:
    group = parser.add_argument_group("the model")
    for name, (parse, help_text) in options.items():
        add_option(group, name, parse, help_text)


def add_option(group: Any, name: str, parse: Callable[[str], object], help_text: str) -> None:
    if parse is bool:
        group.add_argument(spelt(name), help=help_text, action=argparse.BooleanOptionalAction)
    else:
        group.add_argument(spelt(name), help=help_text, type=parse, metavar="N" if parse is int else "X")


def add_text_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading text").add_argument
    add("--field", help="the key or column that holds the text in a table: CSV, TSV, JSON, Excel or Parquet")
    add("--join", action="append", metavar="FIELD", help="one more column of text; may be repeated")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="without one, columns are 0, 1... (default: yes)",
    )
    add("--skip-rows", type=int, metavar="N", help="leave out the first N rows of data")
    add("--split", choices=["paragraphs", "files"], help="what a document is (default: a line or a row)")
    add("--delimiter", type=delimiter_of, help="of a table: a character, or tab (default: detected)")
    add("--missing", choices=["error", "empty"], help="what a missing value is (default: error)")
    add("--encoding", help="default: UTF-8, or what the BOM says")
    add("--errors", choices=["strict", "replace", "ignore"], help="for bytes that cannot be decoded")
    add("--tokenizer", choices=["words", "whitespace"], help="whitespace only splits, and keeps case")
    add("--lowercase", action=argparse.BooleanOptionalAction, help="default: yes")
    add("--pattern", metavar="REGEX", help="what a token is (default: a run of letters and digits)")
    add("--min-length", type=int, metavar="N", help="drop shorter tokens")
    add(
        "--stop-words",
        metavar="LANGUAGE|FILE",
        help="drop these words; english-short is function words alone",
    )
    add("--numbers", action=argparse.BooleanOptionalAction, help="keep tokens such as 2020 (default: yes)")
    add("--strip", action="append", choices=["html", "urls"], help="remove these first; may be repeated")
    add("--stem", metavar="LANGUAGE")
    add("--lemmatize", metavar="LANGUAGE")


def add_run_options(parser: argparse.ArgumentParser, seeded: bool = True, bar: bool | None = None) -> None:
    add = parser.add_argument_group("running").add_argument
    if seeded:
        add("--seed", type=int, metavar="N", help="default: 0")
    add("--workers", type=int, metavar="N", help="threads (default: every CPU)")
    shown = "yes" if bar else "in a terminal only"
    add("--progress", action=argparse.BooleanOptionalAction, default=bar, help=f"default: {shown}")


def add_checkpoint(parser: argparse.ArgumentParser) -> None:
    text = "save progress there after each epoch, and go on from it after a crash"
    parser.add_argument("--checkpoint", metavar="FILE", help=text)


def checkpoint_of(model: Any, arguments: Arguments) -> dict[str, Any]:
    """As an argument for `fit`."""
    if arguments.checkpoint and ("epochs" not in model.get_params() or getattr(arguments, "apply", None)):
        raise ValueError("--checkpoint needs a model that is being trained in epochs.")
    return given(arguments, ["checkpoint"])


def add_vectors(parser: argparse.ArgumentParser, name: str = "MODEL") -> None:
    parser.add_argument(
        "model", metavar=name, help="a saved model, or a word2vec, GloVe or fastText vector file"
    )
    parser.add_argument("--limit", type=int, metavar="N", help="read only the first N vectors")
    parser.add_argument("--member", metavar="NAME", help="the file to read in a zip or tar archive")
    parser.add_argument(
        "--errors", choices=["strict", "replace", "ignore"], help="for keys that are not UTF-8"
    )


def given(arguments: Arguments, names: Iterable[str]) -> dict[str, Any]:
    """Those of the options that the user set. The library has the defaults."""
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def reject_options(arguments: Arguments, names: Iterable[str], message: str) -> None:
    """Raise ValueError if the user set one of the options. The first replaces {} in `message`."""
    for name in given(arguments, names):
        raise ValueError(message.format(spelt(name)))


def spelt(name: str) -> str:
    return "--" + name.replace("_", "-")


def text_inputs(names: list[str]) -> list[Any]:
    """As `input_paths`, where "-" is the standard input."""
    from ..io.files import StandardInput

    is_piped = "-" in names and not os.path.exists("-")
    paths = input_paths([name for name in names if name != "-" or not is_piped])
    if is_piped and len(names) > 1:
        raise ValueError("- is the standard input, and cannot go with other files. Pipe those in too.")
    return [StandardInput()] if is_piped else paths


def input_paths(names: list[str]) -> list[Path]:
    """Return the paths that `names` match. Raise if a name matches none."""
    from ..io.urls import to_local_path

    paths: list[Path] = []
    for name in names:
        if not (matches := expand_pattern(name)):
            raise FileNotFoundError(f"No file or directory matches {str(to_local_path(name))!r}.")
        paths += matches
    return paths


def expand_pattern(name: str) -> list[Path]:
    """Return the existing paths that `name` matches. A shell may have left "~" and wildcards in it."""
    name = os.path.expanduser(name)
    return list(map(Path, [name] if os.path.exists(name) else sorted(glob.glob(name, recursive=True))))


def save_embedding(model: Any, path: str) -> None:
    """Save the model or, if the extension of `path` names a vector format, export its vectors."""
    from ..vectors.writing import infer_format

    if infer_format(path, has_subwords=False) == "native":
        model.save(path)
    else:
        save_with_fallback(lambda path: export_vectors(model.wv, path, None), model, path)


def save_with_fallback(save: Callable[[str], object], model: Any, path: str) -> None:
    """Call `save(path)`. If the format cannot hold the model, save it natively before raising."""
    try:
        save(path)
    except ValueError as error:
        fallback_path = f"{path}.safetensors"
        while os.path.lexists(fallback_path):
            fallback_path = f"{fallback_path.removesuffix('.safetensors')}_.safetensors"
        model.save(fallback_path)
        raise ValueError(f"{error} The model is saved as {fallback_path}.") from None


def export_vectors(vectors: "tm.KeyedVectors", path: str, format: "VectorFormat | None") -> "VectorFormat":
    """Save the vectors, report subwords that the format cannot hold, and return the format."""
    from .._utils.errors import warn
    from ..vectors.keyed_vectors import subwords_of
    from ..vectors.writing import infer_format

    has_subwords = subwords_of(vectors) is not None
    format = format or infer_format(path, has_subwords)
    vectors.save(path, format=format)
    if has_subwords and format not in ("native", "fasttext"):
        warn(
            f"{path} has no subwords, which {format} files cannot hold, so unknown words get no vector "
            "from it. A name that ends in .bin or .safetensors keeps them."
        )
    return format


def read_corpus(
    paths: list[Path],
    arguments: Arguments,
    tokenizer: "AnyTokenizer | None" = None,
    keep: list[str] | None = None,
) -> "tm.Corpus":
    corpus = tm.Corpus(paths, keep=keep, **corpus_options(arguments, tokenizer))
    are_folders = [isinstance(path, Path) and path.is_dir() for path in paths]
    if not (arguments.split or arguments.field or arguments.json) and (any(are_folders) or len(paths) > 1):
        how = "each file of a folder" if any(are_folders) else f"each line of the {len(paths):,} files"
        print(f"Read {len(corpus):,} documents: {how} is one. See --split for other ways.", file=sys.stderr)
    return corpus


def check_applicable(model: Any, corpus: "tm.Corpus", arguments: Arguments) -> None:
    from ..corpus.layers import can_split_text

    if not can_split_text(model.tokenizer_) and can_split_text(corpus.tokenizer):
        raise ValueError(f"{arguments.apply} has no tokenizer, so it needs JSON Lines with lists of tokens.")


def corpus_options(arguments: Arguments, tokenizer: "AnyTokenizer | None" = None) -> dict[str, Any]:
    from .._utils.validation import integer
    from ..base.checkpoint import read_start_version
    from ..corpus.tokenizer import following

    options = given(arguments, [*READING_OPTIONS, *LOCAL_OPTIONS, "workers", "progress"])
    if joined := options.pop("join", None):
        if "field" not in options:
            raise ValueError("--join adds a column to --field, so give that too.")
        options["field"] = [options["field"], *joined]
    if "skip_rows" in options:
        options["skip_rows"] = range(integer("--skip-rows", options["skip_rows"], 0))
    start_version = read_start_version(getattr(arguments, "checkpoint", None))
    return {"tokenizer": tokenizer or following(start_version, tokenizer_of(arguments)), **options}


def read_vectors(arguments: Arguments) -> "tm.KeyedVectors":
    from .._utils.validation import optional_integer
    from ..io.signatures import is_model_file
    from ..serialization.registry import find_public_class
    from ..serialization.saveable import load_file
    from ..vectors.keyed_vectors import first_rows

    if not is_model_file(path := arguments.model):
        return tm.KeyedVectors.load(path, **given(arguments, ["limit", "errors", "member"]))
    loaded = load_file(path, None, find_public_class)
    if not isinstance(vectors := getattr(loaded, "wv", loaded), tm.KeyedVectors):
        raise ValueError(f"{path} holds a {type(loaded).__name__}, which has no word vectors.")
    return first_rows(vectors, optional_integer("limit", arguments.limit))


def key_in(vectors: "tm.KeyedVectors", word: str) -> str | int:
    """A command line has only strings, and a model of graph walks only integers."""
    is_number = word not in vectors and word.removeprefix("-").isdecimal() and int(word) in vectors
    return int(word) if is_number else word


def delimiter_of(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


def tokenizer_of(arguments: Arguments) -> "AnyTokenizer | None":
    from ..io.files import TextReader
    from ..io.urls import to_local_path

    if arguments.tokenizer == "whitespace":
        reject_options(arguments, TOKENIZER_OPTIONS, "--tokenizer whitespace cannot go with {}.")
        return "whitespace"
    options = given(arguments, TOKENIZER_OPTIONS)
    if os.path.isfile(stop_words := options.get("stop_words", "")) or {".", os.sep} & set(stop_words):
        options["stop_words"] = "".join(TextReader().blocks(to_local_path(stop_words))).split()
    return tm.Tokenizer(**options) if options else None


def report(arguments: Arguments, result: object, lines: Iterable[str]) -> None:
    """Print `result` for a program, or `lines` for a person."""
    print(json.dumps(_without_nan(result)) if arguments.json else printable("\n".join(lines)))


def printable(text: str) -> str:
    """A control character in a user's word would be a command to the terminal."""
    return re.sub(r"[\0-\t\v-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def ranking(pairs: Iterable[tuple[object, float]], indent: str = "") -> list[str]:
    return [f"{indent}{key!s:<24} {score:.3f}" for key, score in pairs]


def _without_nan(value: object) -> object:
    """JSON has no NaN, so it becomes null."""
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
