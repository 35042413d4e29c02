"""The one reader of tables: delimited text, JSON, workbooks, Parquet, and tables in memory."""

from .base import Row, TableFormat, TableReader, checked_rows, find_column, folded
from .delimited import DelimitedFile
from .dialects import first_record, single_spaced
from .format_detection import (
    holds_json,
    holds_table,
    is_binary_table,
    is_frame,
    open_table,
    table_in_lines,
    unwrapped,
)
from .frames import Frame, python_values
from .grid import wanted_names
from .records import BLANK, Records
from .sources import file_of, table_of

__all__ = [
    "BLANK",
    "DelimitedFile",
    "Frame",
    "Records",
    "Row",
    "TableFormat",
    "TableReader",
    "checked_rows",
    "file_of",
    "find_column",
    "first_record",
    "folded",
    "holds_json",
    "holds_table",
    "is_binary_table",
    "is_frame",
    "open_table",
    "python_values",
    "single_spaced",
    "table_in_lines",
    "table_of",
    "unwrapped",
    "wanted_names",
]
