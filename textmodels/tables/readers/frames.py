"""Tables kept by column: pandas, Polars and Arrow tables, dicts of columns, and Parquet files."""

from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO

from ..._utils.optional_dependencies import require
from ...io.files import BLOCK_BYTES
from .base import Row, TableFormat, TableReader

_ROWS_AT_ONCE = 512


class Columnar(TableReader):
    @abstractmethod
    def _cells(self, columns: list[int]) -> Iterator[Sequence[Any]]:
        """Row by row."""

    def rows(self, labels: Sequence[Hashable], sparse: Collection[Hashable] = ()) -> Iterator[Row]:
        skipped, rows = self.written.skip_rows, self._cells(list(map(self._column, labels)))
        return ((number, number, cells) for number, cells in enumerate(rows) if number not in skipped)


class Frame(Columnar):
    is_file = False

    def __init__(self, frame: Any, written: TableFormat) -> None:
        super().__init__(f"The {type(frame).__name__}", written)
        if hasattr(type(frame), "collect"):
            raise TypeError(f"A {type(frame).__name__} holds no rows yet. Pass the result of its collect().")
        if isinstance(frame, Mapping):
            self.header = list(frame)
            self._check_lengths(frame)
        else:
            self.header = list(frame.column_names if hasattr(type(frame), "column_names") else frame.columns)
        self._frame = frame

    def _check_lengths(self, columns: Mapping[Any, Any]) -> None:
        for label, column in columns.items():
            if isinstance(column, str | bytes | Mapping) or not isinstance(column, Sized):
                raise TypeError(f"A dict must hold a list for each column, and {label!r} is {column!r:.40}.")
        lengths = {label: len(column) for label, column in columns.items()}
        if len(set(lengths.values())) > 1:
            raise self.error(None, f"its columns differ in length: {lengths!r:.200}.")

    def _cells(self, columns: list[int]) -> Iterator[Sequence[Any]]:
        return zip(*(python_values(self.column(at)) for at in columns), strict=True)

    def column(self, at: int) -> Any:
        """As the frame has it."""
        return self._frame.iloc[:, at] if hasattr(self._frame, "iloc") else self._frame[self.header[at]]


class ParquetFile(Columnar):
    """Only the wanted columns are read, a few hundred rows at a time."""

    def __init__(self, name: object, file: BinaryIO, written: TableFormat) -> None:
        super().__init__(name, written)
        parquet = require("pyarrow.parquet", "Reading Parquet", "tables")
        with self._explained():
            self._file = parquet.ParquetFile(file, pre_buffer=False, buffer_size=BLOCK_BYTES)
            self.header = self._file.schema_arrow.names

    def _cells(self, columns: list[int]) -> Iterator[Sequence[Any]]:
        names = [self.header[column] for column in columns]
        with self._explained():
            for batch in self._file.iter_batches(_ROWS_AT_ONCE, columns=list({*names}), use_threads=False):
                yield from zip(*(batch[name].to_pylist() for name in names), strict=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError, NotImplementedError) as error:  # Arrow's errors extend these.
            raise self.error(None, f"the Parquet file is damaged or cut short ({error}).") from error


def python_values(column: Any) -> Iterable[Any]:
    """Iterating over Arrow or Polars would give their own scalars and series."""
    if not hasattr(type(column), "slice"):
        return column  # type: ignore[no-any-return]
    parts = (column.slice(start, _ROWS_AT_ONCE) for start in range(0, len(column), _ROWS_AT_ONCE))
    return chain.from_iterable(
        part.to_pylist() if hasattr(part, "to_pylist") else part.to_list() for part in parts
    )
