"""The files in a zip or tar archive, read in place. None is ever written to disk under its name."""

import errno
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from .._utils.errors import FormatError
from .files import DAMAGE, ZIP, byte_blocks, is_compressed

MAX_EXPANSION = 200  # Text unpacks to about four times its size.
ANY_EXPANSION_UP_TO = 1 << 30  # bytes
_ENTRY_BYTES = 512  # so that countless empty files are past the limit too


@dataclass(frozen=True)
class Member:
    """It stands in for a `Path` wherever a file is only read."""

    archive: Path
    entry: zipfile.ZipInfo | tarfile.TarInfo
    name: str
    opened: Any = None  # the archive, if it is held open

    def __str__(self) -> str:
        return f"{self.archive}, member {self.name!r}"

    def is_file(self) -> bool:
        return True

    @contextmanager
    def open(self, mode: str) -> Iterator[Any]:
        is_zip = isinstance(self.entry, zipfile.ZipInfo)
        reopen: Any = zipfile.ZipFile if is_zip else tarfile.open
        archive: Any
        with (
            explained(self),
            nullcontext(self.opened) if self.opened else reopen(self.archive) as archive,
            (archive.open if is_zip else archive.extractfile)(self.entry) as file,
        ):
            yield file


def members_of(path: Path) -> list[Member] | None:
    """Its files in order, without hidden ones and macOS's own; None if it is no archive."""
    opening = next(byte_blocks(path, 512), b"") if path.is_file() else b""
    if not (is_zip := opening.startswith(ZIP)) and not opening.startswith((b"ustar\0", b"ustar  \0"), 257):
        return None
    members, packed, unpacked = [], path.stat().st_size, 0
    with explained(path):
        for member, size in _zipped(path) if is_zip else _tarred(path):
            check_expansion(path, packed, unpacked := unpacked + size + _ENTRY_BYTES)
            if not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member.name).parts):
                members.append(member)
    return members


def check_expansion(archive: object, packed: int, unpacked: int) -> None:
    if unpacked > max(ANY_EXPANSION_UP_TO, MAX_EXPANSION * packed):
        raise FormatError(
            f"{archive}, offset 0: it unpacks to over {MAX_EXPANSION} times its size. If that is meant, "
            "unpack it first."
        )


@contextmanager
def held_open(members: list[Member]) -> Iterator[list[Member]]:
    """The members of one archive, sharing one handle, so that many can be read quickly in any order."""
    path = members[0].archive
    with ExitStack() as stack:
        with explained(path):
            archive: Any
            if isinstance(members[0].entry, zipfile.ZipInfo):
                archive = stack.enter_context(zipfile.ZipFile(path))
            else:
                file: Any = stack.enter_context(path.open("rb"))
                if len(members) > 1 and is_compressed(file.peek(10)):  # Each step back would start it anew.
                    file = stack.enter_context(tempfile.TemporaryFile())
                    _unpack(path, max(m.entry.offset_data + m.entry.size for m in members), file)  # type: ignore[union-attr]
                archive = stack.enter_context(tarfile.open(fileobj=file))
        yield [replace(member, opened=archive) for member in members]


def _unpack(path: Path, n_bytes: int, file: Any) -> None:
    for block in byte_blocks(path):
        file.write(block)
        if file.tell() >= n_bytes:
            break
    file.seek(0)


def _zipped(path: Path) -> Iterator[tuple[Member, int]]:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            if entry.flag_bits & 1:
                raise FormatError(f"{path}, offset 0: it needs a password. Unpack it first.")
            if not entry.filename.endswith("/"):  # `is_dir` fails on an empty name.
                yield Member(path, entry, entry.filename), entry.file_size


def _tarred(path: Path) -> Iterator[tuple[Member, int]]:
    with tarfile.open(path) as archive:
        for entry in archive:
            if entry.isfile():
                yield Member(path, entry, entry.name.removeprefix("./")), entry.size


@contextmanager
def explained(where: object) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, tarfile.TarError, NotImplementedError, *DAMAGE) as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):  # That comes of a wrong offset.
            raise
        raise FormatError(
            f"{where}: the archive is damaged, cut short or of an unknown kind ({error})."
        ) from error
