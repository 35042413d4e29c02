"""A corpus in a Matrix Market file, with a row for each document."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..._utils.caching import cached_property
from ..._utils.errors import FormatError
from ..._utils.memory import require_memory
from ..._utils.types import PathLike
from ...io.atomic_write import compressed_write
from ...io.files import open_bytes
from ...io.outputs import OutputKind, check_output
from ...io.urls import to_local_path
from ...serialization.pickling import stored_as
from .._bow import Bag, Bags, blocks_of, matrix_of
from .._unsupported import require_default
from ..interfaces import CorpusABC
from ..matutils import Sparse2Corpus

_MAX_HEADER_SIZE = 1 << 16
_MATRIX_MARKET = OutputKind.from_pattern("a Matrix Market file", rb"(?i)%%MatrixMarket")


@stored_as("compat.MmCorpus")
class MmCorpus(CorpusABC):
    """The file is parsed once, at the first use. It needs no index file to be indexed."""

    def __init__(self, fname: PathLike) -> None:
        from scipy.io import mminfo

        self.input = str(to_local_path(fname))
        self.num_docs, self.num_terms, self.num_nnz, layout, field, _ = self._read(mminfo, _MAX_HEADER_SIZE)
        if layout != "coordinate" or field == "complex":
            raise FormatError(f"{self.input} must be a real coordinate matrix; got {field} {layout}.")

    def __len__(self) -> int:
        return int(self.num_docs)

    def __iter__(self) -> Iterator[Bag]:
        return (bag for block in self._blocks() for bag in block.lists())

    def __getitem__(self, docno: Any) -> Any:
        return self._documents[docno]

    def __str__(self) -> str:
        return (
            f"MmCorpus({self.num_docs} documents, {self.num_terms} features, {self.num_nnz} non-zero entries)"
        )

    @classmethod
    def serialize(
        cls,
        fname: PathLike,
        corpus: Iterable[Any],
        id2word: Mapping[int, str] | None = None,
        index_fname: object = None,
        progress_cnt: int | None = None,
        labels: object = None,
        metadata: bool = False,
    ) -> None:
        require_default(labels=(labels, None))
        cls.save_corpus(fname, corpus, id2word, metadata=metadata)

    @staticmethod
    def save_corpus(
        fname: PathLike,
        corpus: Iterable[Any],
        id2word: Mapping[int, str] | None = None,
        progress_cnt: int = 1000,
        metadata: bool = False,
    ) -> None:
        from scipy.io import mmwrite

        require_default(metadata=(metadata, False))
        if (index := Path(f"{check_output(fname)}.index")).exists():
            raise FileExistsError(
                f"gensim would read the new file by the old offsets in {index}. Delete that."
            )
        matrix = matrix_of(blocks_of(corpus), None if id2word is None else len(id2word))
        mmwrite(buffer := io.BytesIO(), matrix, field="real", symmetry="general")
        with compressed_write(fname, _MATRIX_MARKET) as file:
            file.write(buffer.getbuffer())

    @cached_property
    def _documents(self) -> Sparse2Corpus:
        from scipy.io import mminfo, mmread

        require_memory(48 * self.num_nnz + 8 * self.num_docs, f"Reading {self.input}", "Split the file.")
        if self._read(mminfo, _MAX_HEADER_SIZE)[:3] != (self.num_docs, self.num_terms, self.num_nnz):
            raise FormatError(f"{self.input} has changed since it was opened.")
        (matrix := self._read(mmread).tocsr().astype(np.float64, copy=False)).eliminate_zeros()
        if not np.isfinite(matrix.data).all():
            raise FormatError(f"{self.input} has a weight that is NaN or infinite.")
        return Sparse2Corpus(matrix, documents_columns=False)

    def _blocks(self) -> Iterator[Bags]:
        return self._documents._blocks()

    def _read(self, read_matrix: Callable[[Any], Any], byte_count: int = -1) -> Any:
        # SciPy aborts the process if its stream is closed before its reader is collected, hence the buffer.
        with open_bytes(Path(self.input)) as file:
            buffer = io.BytesIO(file.read(byte_count).removeprefix(codecs.BOM_UTF8))
        try:
            return read_matrix(buffer)
        except (ValueError, OverflowError) as error:
            raise FormatError(f"{self.input} is not a valid Matrix Market file: {error}") from error
