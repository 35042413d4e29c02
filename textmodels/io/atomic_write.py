"""Atomic writes: after a failure or a kill, the target is either the old file or the complete new one."""

import bz2
import errno
import gzip
import lzma
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from .._utils.types import PathLike
from .outputs import OutputKind, check_output
from .temporary import make_temporary_path

_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 4, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=1),  # noqa: SIM115
}
_RETRY_DELAYS = [0.01 * 2**attempt for attempt in range(10)]  # in seconds, about 10 in total


@contextmanager
def atomic_write(path: PathLike, kind: OutputKind | None = None) -> Iterator[IO[bytes]]:
    """Yield a file that replaces `path` once it is complete and on disk. See `check_output` for `kind`."""
    target = check_output(path, kind)
    temporary_path = make_temporary_path(target.parent)
    try:
        with _open_temporary(temporary_path, _get_mode(target)) as file:
            yield file
        _replace_with_retries(temporary_path, target)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


@contextmanager
def compressed_write(path: PathLike, kind: OutputKind | None = None) -> Iterator[Any]:
    """As `atomic_write`, with compression if `path` ends in .gz, .bz2 or .xz."""
    compressor = _COMPRESSORS.get(Path(path).suffix.lower(), nullcontext)
    with atomic_write(path, kind) as file, compressor(file) as stream:
        yield stream


def _get_mode(target: Path) -> int | None:
    """Return the permission bits to preserve, or None if there are none."""
    try:
        return target.stat().st_mode & 0o777 if os.name == "posix" else None
    except FileNotFoundError:
        return None


@contextmanager
def _open_temporary(path: Path, mode: int | None) -> Iterator[IO[bytes]]:
    """With O_TMPFILE the file is linked to `path` only when complete, so an earlier kill leaves nothing."""
    creation_mode = 0o666 if mode is None else mode

    def open_named() -> IO[bytes]:
        return open(path, "xb", opener=lambda name, flags: os.open(name, flags, creation_mode))

    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_RDWR, creation_mode)
    except (AttributeError, OSError):
        with open_named() as file:
            yield file
            _sync_to_disk(file)
    else:
        with open(descriptor, "w+b") as file:
            yield file
            _sync_to_disk(file)
            try:  # With `src_dir_fd`, Python calls linkat, which follows the symbolic link in /proc.
                os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
            except OSError:
                with open_named() as copy:
                    file.seek(0)
                    shutil.copyfileobj(file, copy)
                    _sync_to_disk(copy)
    if mode is not None:
        # Restore the bits that the umask cleared. CIFS and some FUSE mounts deny chmod.
        with suppress(OSError):
            os.chmod(path, mode)


def _sync_to_disk(file: IO[bytes]) -> None:
    file.flush()
    try:
        os.fsync(file.fileno())
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):  # These mean "not supported".
            raise


def _replace_with_retries(source: Path, target: Path) -> None:
    """On Windows and SMB shares, renaming fails while a virus scanner or an indexer has either file open."""
    for delay in [*_RETRY_DELAYS, None]:
        try:
            os.replace(source, target)
            return
        except OSError as error:
            if not isinstance(error, PermissionError) and error.errno != errno.EBUSY:
                raise
            if delay is None:
                raise OSError(
                    error.errno,
                    f"{error.strerror}. The file may be read-only, open in another program or, on Windows, "
                    "loaded with mmap=True. The old file is unchanged. Close it, or save under another name.",
                ) from error
            time.sleep(delay)
