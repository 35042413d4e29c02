"""The files that a path stands for: itself, a folder's, a glob's or an archive's."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import TypeGuard, TypeVar

from .._utils.errors import FormatError
from ..io.archives import Member, members_of
from ..io.files import File
from ..io.signatures import opens_a_model
from ..io.urls import is_url, redact_url, to_local_path
from ..tables.readers import holds_table, is_binary_table

_HOW_TO_PASS_TEXT = "A str is taken as a path. To pass text itself, put it in a list: [text]."
_NOTICE = re.compile(r"(readme|licen[cs]e|copying|citation|_success)(?![a-z])", re.IGNORECASE)
# The first member marks Word and PowerPoint files, and the second OpenDocument and EPUB files.
_OFFICE_PARTS = {"[Content_Types].xml", "mimetype"}
_TEXT_FILE_NAME = re.compile(r"(?!\w+://)\S+\.txt(\.(gz|bz2|xz))?", re.IGNORECASE)
_DATA_FILE_NAME = re.compile(r"\S+\.(txt|csv|tsv|jsonl|parquet)(\.(gz|bz2|xz))?", re.IGNORECASE)
_MAX_PATH_LENGTH = 4096
AnyFile = TypeVar("AnyFile", bound=File)


def may_be_file_name(item: object) -> TypeGuard[str]:
    """Return whether `item` is a str that names an existing path, or has the form of a data file's name."""
    if not isinstance(item, str) or len(item) >= _MAX_PATH_LENGTH:
        return False
    return (
        bool(_TEXT_FILE_NAME.fullmatch(item))
        or _is_file_url_or_glob(item)
        or os.path.exists(_expand_home(item))
    )


def reject_file_names(documents: Sequence[object], is_query: bool) -> None:
    """Raise ValueError if `documents` are file names, which would be tokenized as text.

    With `is_query`, they may be any user's text, so only several that are all existing files are rejected.
    """
    names = list(filter(may_be_file_name, documents))
    if is_query:
        are_files = len(names) == len(documents) and all(map(os.path.isfile, map(_expand_home, names)))
        are_names = are_files and len(set(names)) > 1
    else:
        # A single word may equal the name of a directory by chance, and so may one or two that of a file.
        names = [name for name in names if _has_parent(name) or not os.path.isdir(name)]
        are_names = 2 * len(names) > len(documents) and (
            len(set(names)) > 2 or any(map(_is_unambiguous_path, names))
        )
    if are_names:
        remedy = (
            "Pass local copies of the files as Path objects."
            if is_url(names[0])
            else 'To read each file as a document, pass Corpus(map(Path, names), split="files"); for a '
            "document on each line, omit split."
        )
        raise ValueError(
            f"The documents are file names, such as {redact_url(names[0])!r:.80}, and a str in a list is "
            f'text. {remedy} If the names are the text, pass Corpus({{"text": names}}, field="text").'
        )


def _is_unambiguous_path(name: str) -> bool:
    has_path_syntax = bool(PurePath(name).suffix) or _has_parent(name)
    return _is_file_url_or_glob(name) or (has_path_syntax and os.path.exists(_expand_home(name)))


def _is_file_url_or_glob(name: str) -> bool:
    return (is_url(name) or "*" in name) and bool(_DATA_FILE_NAME.fullmatch(name.partition("?")[0]))


def _has_parent(name: str) -> bool:
    return len(PurePath(name).parts) > 1


def _expand_home(name: str) -> str:
    """Unlike `os.path.expanduser`, this does not look up "~word" as a user, which fails for some texts."""
    return os.path.expanduser(name) if name.startswith(("~/", "~" + os.sep)) else name


def archived_files(file: File) -> list[Member] | None:
    """In a folder's order. None if it is no archive."""
    if not isinstance(file, Path) or is_binary_table(file) or (members := members_of(file)) is None:
        return None
    if any(member.name in _OFFICE_PARTS for member in members):
        raise FormatError(f"{file}, offset 0: this is an Office file or an e-book. Save it as plain text.")
    if not members:
        raise FormatError(f"{file}, offset 0: the archive holds no files.")
    return sorted(members, key=lambda member: member.name.split("/"))


def without_notices(files: Sequence[AnyFile]) -> Sequence[AnyFile]:
    """A README or a licence beside tables is not one of them, nor is Excel's lock on an open workbook."""
    if not any(map(holds_table, files)):
        return files
    return [
        file
        for file in files
        if not (name := PurePath(file.name).name).startswith("~$")
        and (holds_table(file) or not _NOTICE.match(name))
    ]


def files_of(given: str | os.PathLike[str]) -> tuple[list[Path], bool]:
    """Those of a file, a folder or a glob, and whether it was a folder."""
    to_local_path(given)  # It raises for a URL.
    name = os.path.expanduser(given)
    if os.path.isdir(name):
        # A checkpoint or a saved model may lie beside the texts.
        paths = [path for path in _files_under(Path(name)) if path.suffix == ".txt" or not _is_ours(path)]
        if not paths:
            raise FileNotFoundError(f"The folder {name} holds no files.")
        return paths, True
    if matches := [name] if os.path.exists(name) else [m for m in _expand(name) if not os.path.isdir(m)]:
        return list(map(Path, matches)), False
    shown = name if len(name) < 200 else name[:60] + "..."
    hint = f" {_HOW_TO_PASS_TEXT}" if isinstance(given, str) else ""
    raise FileNotFoundError(f"No file or folder matches {shown!r}.{hint}")


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb", buffering=0) as file:
        return opens_a_model(file.read(9))


def _expand(pattern: str) -> list[str]:
    is_pattern = len(pattern) < _MAX_PATH_LENGTH and "\0" not in pattern and "\n" not in pattern
    return sorted(glob.glob(pattern, recursive=True)) if is_pattern else []


def _files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """At any depth, in order of name, without hidden ones. A link back up the tree is not followed."""
    if (real := folder.resolve()) in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.name.startswith("."):
            yield from _files_under(Path(entry), above | {real}) if entry.is_dir() else [Path(entry)]
