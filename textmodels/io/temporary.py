"""Named temporary files and directories, and removal of those that a killed process left.

A name records its owner's process id and process-id namespace. File locks are not used, because network
file systems may ignore them or deny renaming an open file.
"""

import os
import re
import secrets
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_NAME = re.compile(r"\.textmodels-(?P<namespace>[0-9a-f]{8})-(?P<pid>\d{1,9})-[0-9a-f]{12}\.tmp")
# Seconds without modification after which an entry is stale, even if its owner cannot be checked.
_MAX_FILE_AGE, _MAX_DIRECTORY_AGE = 3600, 24 * 3600
_MAX_RESCANNED_ENTRIES = 2000  # A larger directory is scanned once per process, so that saves stay fast.

_large_directories: set[Path] = set()


def make_temporary_path(directory: Path) -> Path:
    """Return an unused path in `directory`, after removing the stale temporary entries there."""
    _remove_stale_entries(directory)
    return directory / f".textmodels-{_get_pid_namespace()}-{os.getpid()}-{secrets.token_hex(6)}.tmp"


@contextmanager
def temporary_directory() -> Iterator[Path]:
    """Yield a private directory. If this process is killed, the next call removes it."""
    path = make_temporary_path(Path(tempfile.gettempdir()))
    try:
        path.mkdir(0o700)
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def _remove_stale_entries(directory: Path) -> None:
    if directory in _large_directories:
        return
    try:
        names = os.listdir(directory)
    except OSError:  # The directory may be write-only.
        return
    if len(names) > _MAX_RESCANNED_ENTRIES:
        _large_directories.add(directory)
    for match in filter(None, map(_NAME.fullmatch, names)):
        path = directory / match[0]
        with suppress(OSError):  # Another process removed it first, or it belongs to another user.
            max_age = _MAX_DIRECTORY_AGE if path.is_dir() else _MAX_FILE_AGE
            if _has_exited(match["namespace"], int(match["pid"])) or (
                time.time() - path.lstat().st_mtime > max_age
            ):
                (shutil.rmtree if path.is_dir() else os.unlink)(path)


def _has_exited(namespace: str, pid: int) -> bool:
    """Return False if that is unknown: for another host or container, and on Windows."""
    if os.name != "posix" or namespace != _get_pid_namespace():
        return False
    try:
        os.kill(pid, 0)  # Signal 0 only checks that the process exists.
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


@cache
def _get_pid_namespace() -> str:
    """Return a hash that is equal for processes that share process ids."""
    identity = os.uname().nodename if hasattr(os, "uname") else ""
    with suppress(OSError):  # Linux only. Containers can share a host name.
        identity += os.readlink("/proc/self/ns/pid") + Path("/proc/sys/kernel/random/boot_id").read_text()
    return f"{zlib.crc32(os.fsencode(identity)):08x}"
