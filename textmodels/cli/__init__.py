"""The `textmodels` command: arguments in, one library call, results out."""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from . import classify, demo, export, infer, learn, query, search, sequences, topics, train
from .common import CommandParser, spelt

_USER_ERRORS = (ValueError, TypeError, KeyError, OSError, MemoryError, ImportError)
_VALUE = r'"[^"]*"|\.\.\.|True|False|\([\w, ]*\)|[\d.e-]*\d'  # of an argument in a message


class _Parser(CommandParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {_redact_urls(message)}. See `{self.prog} --help`.\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="textmodels", description="Learn from your own text, fast.")
    parser.add_argument("--version", action="version", version=f"textmodels {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", required=True, metavar="COMMAND")
    for module in demo, train, query, export, topics, classify, search, sequences, learn, infer:
        module.register(commands)
    arguments, rest = parser.parse_known_args(argv)
    if rest and ("variables" not in arguments or any(word.startswith("-") for word in rest)):
        commands.choices[arguments.command].error(f"unrecognized arguments: {' '.join(rest)}")
    elif rest:  # argparse ends a list that may be empty at the first option.
        arguments.variables += rest
    _write_any_word()

    def say(kind: str, problem: object) -> None:
        text = str(problem) if isinstance(problem, KeyError) else _as_options(str(problem), arguments)
        print(f"textmodels: {kind}: {_redact_urls(' '.join(text.splitlines()))}", file=sys.stderr)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *where, **more: say("warning", message)
            from .outputs import check_outputs  # It imports NumPy, which --help does not need.

            check_outputs(arguments)
            arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("textmodels: interrupted", file=sys.stderr)
        return 130
    except _USER_ERRORS as error:
        say("error", "Out of memory." if isinstance(error, MemoryError) and not str(error) else error)
        return 2
    return 0


def _redact_urls(message: str) -> str:
    """argparse and Dask quote arguments in their messages, such as a URL with a password."""
    from ..io.urls import redact_url

    return re.sub(r"[A-Za-z][\w+.-]+://\S+", lambda match: redact_url(match[0]), message)


def _write_any_word() -> None:
    """Windows would write a file or a pipe in its old code page, and not every terminal shows every word."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            is_code_page = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding="utf-8" if is_code_page else None, errors="backslashreplace")


def _as_options(message: str, arguments: argparse.Namespace) -> str:
    """A message of the library, with its Python arguments spelt as this command's options."""

    def option(found: re.Match[str]) -> str:
        name, value = found["name"], (found["value"] or "").strip('"')
        if name not in arguments or not (value or "_" in name):
            return found[0]
        if value in ("True", "False"):
            return spelt(name if value == "True" else f"no_{name}")
        if value.startswith("("):
            value = value.strip("()").replace(" ", "").upper()
        return f"{spelt(name)} {value.removeprefix('...')}".strip()

    message = re.sub(r"missing=\[('[^']*')\]", r"--missing \1", message)
    message = re.sub(r"Corpus\(\.\.\., ([^)]*)\)", r"\1", message)
    return re.sub(
        rf"(?<![\w'/.-])(?P<name>[a-z_]+)(=(?P<value>{_VALUE}))?(?![\w'/]|\.\w)",
        option,
        message,
    )
