"""Arrays that live in memory while a budget lasts, and in mapped temporary files after that.

The files have no names, so they go away with their arrays, however the process ends.
"""

import errno
import logging
import mmap
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._ext.common import memory as kernels
from . import validation
from .arrays import BLOCK, spans
from .memory import memory_limit, require_memory

_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)

_log = logging.getLogger("textmodels")


def byte_count(name: str, value: object) -> int:
    """A number of bytes, or a size such as "2GB" or "512 MiB"."""
    if not isinstance(value, str):
        return int(validation.real(name, value, minimum=1))
    if not (size := _SIZE.fullmatch(value)) or not float(size[1]):
        raise ValueError(f'{name} must be a size such as "2GB" or "500MB", not {value!r}.')
    unit: int = (1024 if size[3] else 1000) ** " kmgt".index((size[2] or " ").lower())
    return int(float(size[1]) * unit)


def spill_threshold() -> int:
    """The bytes beyond which an array leaves memory, where the user sets no budget."""
    return int(min(1 << 30, memory_limit() / 8))


class Budget:
    def __init__(self, size: int = sys.maxsize) -> None:
        self.left = int(min(size, memory_limit() / 2))

    def spend(self, size: int) -> None:
        self.left = max(0, self.left - size)

    def empty(self, length: int, dtype: DTypeLike) -> NDArray[Any]:
        size = length * np.dtype(dtype).itemsize
        if size <= self.left:
            self.spend(size)
            return np.empty(length, dtype)
        with _explained(), tempfile.TemporaryFile(buffering=0) as file:
            _reserve(file, size)
            return _map_or_read(file, size, dtype)


def writable_copy(array: NDArray[Any]) -> NDArray[Any]:
    """A copy of a flat array, which lies in a mapped file if it is large."""
    copy = Budget(spill_threshold()).empty(len(array), array.dtype)
    for part in spans(len(array), 16 * BLOCK):
        copy[part] = array[part]
    return copy


def is_mapped(array: object) -> bool:
    """Whether a file, and not memory, holds the array."""
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return type(array) is mmap.mmap


def _map_or_read(file: Any, size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Map the file's `size` bytes for writing or, on a file system that denies mmap, read them."""
    try:
        return np.frombuffer(mmap.mmap(file.fileno(), size), dtype)
    except OSError as error:
        cause = f"A temporary file in {tempfile.gettempdir()} cannot be mapped ({error.strerror})"
    hint = "Set TMPDIR to a directory on a local disk."
    require_memory(size, f"{cause}. Keeping it in memory", hint)
    _log.warning("%s, so its %d bytes stay in memory. %s", cause, size, hint)
    array = np.empty(size, np.uint8)
    file.seek(0)
    offset = 0
    while read_count := file.readinto(array[offset : offset + 16 * BLOCK].data):
        offset += read_count
    return array.view(dtype)


def _reserve(file: IO[bytes], size: int) -> None:
    """Allocate the disk space now: writing to a mapped page on a full disk kills the process."""
    if hasattr(os, "posix_fallocate"):
        try:
            os.posix_fallocate(file.fileno(), 0, size)
            return
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.EOPNOTSUPP, errno.ENOSYS):  # "not supported"
                raise
    for part in spans(size, BLOCK):
        _write_all(file, memoryview(bytes(part.stop - part.start)))


def _write_all(file: IO[bytes], data: memoryview) -> None:
    while data:
        data = data[file.write(data) :]


class _Pages(mmap.mmap):
    """Memory from the system. On Linux it grows without a copy, and in huge pages, which fill faster."""

    @classmethod
    def of_size(cls, size: int, old: "_Pages | None" = None, used: int = 0) -> "_Pages":
        """The first `used` bytes of `old` are kept, and `old` must not be used afterwards."""
        if sys.platform != "linux":
            pages = cls(-1, size, access=mmap.ACCESS_COPY) if sys.platform != "win32" else cls(-1, size)
            pages.write(memoryview(old or b"")[:used])
            return pages
        try:
            pages = old or cls(-1, size, mmap.MAP_PRIVATE)
            pages.resize(size)
        except OSError as error:
            raise MemoryError(f"no room for {size:,} bytes.") from error
        with suppress(OSError):  # The kernel may lack them.
            pages.madvise(mmap.MADV_HUGEPAGE)
        return pages


class GrowingArray:
    """A flat array built by appending. Past `limit` bytes it moves to a file."""

    def __init__(self, dtype: DTypeLike, limit: int | None = None) -> None:
        self._dtype = np.dtype(dtype)
        self._limit = spill_threshold() if limit is None else limit
        self._memory = _Pages.of_size(mmap.PAGESIZE)
        self._file: IO[bytes] | None = None
        self._size = self._touched = 0  # in bytes

    def __len__(self) -> int:
        return self._size // self._dtype.itemsize

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._file:
            self._file.close()

    def extend(self, values: NDArray[Any], threads: int = 1) -> None:
        data = np.ascontiguousarray(values, self._dtype).reshape(-1).view(np.uint8).data
        start, self._size = self._size, self._size + len(data)
        if self._size <= self._limit:
            if self._size > len(self._memory):
                self._memory = _Pages.of_size(1 << self._size.bit_length(), self._memory, start)
            self._touch_ahead(start, threads)
            kernels.copy(data, memoryview(self._memory)[start:], threads)
            return
        with _explained():
            if not self._file:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                _write_all(self._file, memoryview(self._memory)[:start])
                self._memory = _Pages.of_size(mmap.PAGESIZE)
            _write_all(self._file, data)

    def _touch_ahead(self, used: int, threads: int) -> None:
        """Threads that share a short copy would all wait for one huge page. So each fetches its own first."""
        page = kernels.HUGE_PAGE
        first = max(self._touched, used + -used % page)
        if threads > 1 and first < self._size and first >= 2 * page:
            ahead = min(2 * threads, first // page // 2) * page
            self._touched = min(first + ahead, len(self._memory), self._limit)
            kernels.touch(memoryview(self._memory)[first : self._touched], min(threads, ahead // page))

    def finish(self) -> NDArray[Any]:
        """All that was appended, writable and without a copy."""
        if self._file:
            return _map_or_read(self._file, self._size, self._dtype)
        if self._size < 1 << 20:  # A process may have only so many mappings.
            return np.frombuffer(self._memory, self._dtype, len(self)).copy()
        return np.frombuffer(self._memory, self._dtype, len(self))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(
            error.errno,
            f"cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}. "
            "Free some space there, or set TMPDIR to a folder that has more.",
        ) from error
