import errno
import os
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import assume, given
from hypothesis import strategies as st

import textmodels as tm
from tests.support.samples import planted_rows
from textmodels._utils import spill_arrays
from textmodels._utils.linalg import sparse
from textmodels.embeddings import counting

INDEX_POSITIONS = counting._index_positions


def brute_force(documents, words, window, weighting, symmetric):
    matrix = np.zeros((len(words), len(words)))
    for document in documents:
        kept = [words.index(word) for word in document if word in words]
        for i, word in enumerate(kept):
            for distance in range(1, min(i, window) + 1):
                matrix[word, kept[i - distance]] += 1 / distance if weighting == "harmonic" else 1
    return matrix + matrix.T if symmetric else matrix


def same_bytes(a, b):
    return all(np.array_equal(getattr(a, name), getattr(b, name)) for name in ("indptr", "indices", "data"))


@given(
    documents=st.lists(st.lists(st.integers(0, 9) | st.integers(0, 200), max_size=60), max_size=8),
    window=st.sampled_from([1, 2, 10, 10**12]),
    weighting=st.sampled_from(["harmonic", "uniform"]),
    symmetric=st.booleans(),
    min_count=st.integers(1, 3),
    max_vocab=st.sampled_from([None, 4]),
    memory=st.sampled_from([1, "2kB", "2GB"]),
    piece=st.sampled_from([1, 30, 10**6]),
    threads=st.integers(1, 5),
)
def test_counts_equal_brute_force(
    documents, window, weighting, symmetric, min_count, max_vocab, memory, piece, threads
):
    ranked = Counter(word for document in documents for word in document).most_common(max_vocab)
    words = [word for word, count in ranked if count >= min_count]
    expected = brute_force(documents, words, window, weighting, symmetric)
    assume(expected.any())
    options = {"window": window, "weighting": weighting, "symmetric": symmetric, "memory": memory}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_PAIRS_PER_PIECE", piece)
        patch.setattr(counting, "_TOKENS_PER_CALL", piece)
        patch.setattr(counting, "_index_positions", lambda *given: INDEX_POSITIONS(*given[:-1], threads))
        counted = tm.Cooccurrence(min_count=min_count, max_vocab=max_vocab, **options).fit(documents)
    assert counted.words_ == counted.contexts_ == words
    np.testing.assert_allclose(counted.matrix_.toarray(), expected, rtol=1e-12)
    assert np.array_equal(counted.matrix_.indices, expected.nonzero()[1])


def test_threads_and_budget_change_no_bit(articles):
    corpus = articles[:150]
    held = tm.Cooccurrence(workers=1).fit(corpus).matrix_
    assert not spill_arrays.is_mapped(held.data)
    for workers, memory in (3, "2GB"), (2, "8MB"):
        matrix = tm.Cooccurrence(workers=workers, memory=memory).fit(corpus).matrix_
        assert spill_arrays.is_mapped(matrix.data) == (memory == "8MB")
        assert same_bytes(matrix, held)
    ids = np.concatenate(
        [
            np.append(row[row < held.shape[0]], [-1] * 10)
            for row in np.split(corpus._ids, corpus._offsets[1:-1])
        ]
    )
    left = scipy.sparse.csr_matrix(held.shape)
    for distance in range(1, 11):
        pairs = np.array([ids[distance:], ids[:-distance]])
        pairs = pairs[:, pairs.min(axis=0) >= 0]
        left += scipy.sparse.csr_matrix((np.full(pairs.shape[1], 1 / distance), pairs), held.shape)
    assert abs(left + left.T - held).max() < 1e-6


def test_a_count_past_float32_is_exact():
    counted = tm.Cooccurrence(window=1, symmetric=False).fit(np.zeros((1, 20_000_002), np.int8))
    assert counted[0, 0] == 20_000_001


def test_indices_widen_when_they_must(monkeypatch, tmp_path):
    narrow = tm.Cooccurrence().fit(planted_rows(100))
    monkeypatch.setattr(sparse, "_MAX_NARROW_CELLS", 100)
    tm.Cooccurrence().fit(planted_rows(100)).save(tmp_path / "counts")
    wide = tm.load(tmp_path / "counts")
    assert (narrow.matrix_.indices.dtype, wide.matrix_.indices.dtype) == (np.int32, np.int64)
    assert same_bytes(wide.matrix_, narrow.matrix_)
    assert np.array_equal(tm.GloVe(4).fit(wide).wv.vectors, tm.GloVe(4).fit(narrow).wv.vectors)


@pytest.mark.parametrize("memory", [1, "25kB"])
def test_a_full_disk_is_a_clear_error(monkeypatch, memory):
    def full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(spill_arrays, "_write_all", full)
    if memory == 1:
        monkeypatch.setattr(spill_arrays, "_reserve", full)
    with pytest.raises(OSError, match="No space left.*TMPDIR"):
        tm.Cooccurrence(memory=memory).fit(planted_rows(100))


@pytest.mark.parametrize("convert", [list, np.array, scipy.sparse.coo_matrix, scipy.sparse.csc_array])
def test_a_users_own_counts(convert, tmp_path):
    tm.Cooccurrence.from_matrix(convert([[0, 2, 1], [3, 0, 0]]), ["a", 7], ["x", "y", "z"]).save(
        tmp_path / "counts"
    )
    counted = tm.load(tmp_path / "counts", mmap=True)
    assert (counted.words_, counted.contexts_) == (["a", 7], ["x", "y", "z"])
    assert (counted["a", "y"], counted[7, "x"], counted[7, "z"]) == (2, 3, 0)
    with pytest.raises(KeyError, match="Did you mean 'x'"):
        counted["a", "X"]


def test_repeated_cells_are_summed_without_overflow():
    cells = scipy.sparse.coo_matrix((np.array([200, 200], np.uint8), ([0, 0], [0, 0])))
    assert tm.Cooccurrence.from_matrix(cells, ["a"])["a", "a"] == 400


@pytest.mark.parametrize(
    ("matrix", "words", "cause"),
    [
        ([[1, 1], [-1, 0]], ["a", "b"], "Row 1, column 0 is -1"),
        ([[1, np.nan], [0, 0]], ["a", "b"], "Row 0, column 1 is nan"),
        ([[np.inf]], ["a"], "finite"),
        ([[1, 1]], ["a"], "shape"),
        (np.eye(2), ["a", "a"], "twice"),
        (np.eye(2), {"b": 1, "a": 0}, "For a mapping d"),
        ([1, 2], ["a", "b"], "2-D"),
    ],
)
def test_bad_counts_are_refused(matrix, words, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        tm.Cooccurrence.from_matrix(matrix, words)


def test_a_changed_matrix_is_checked_before_a_kernel_sees_it():
    counted = tm.Cooccurrence().fit(planted_rows(100))
    counted.matrix_.indices[5] = 10**6
    for use in tm.GloVe().fit, tm.PMIEmbedding().fit, tm.Cooccurrence.pmi:
        with pytest.raises(ValueError, match="out of range"):
            use(counted)


@pytest.mark.parametrize("shift", [1, 2.5])
@pytest.mark.parametrize("smoothing", [1, 0.75])
@pytest.mark.parametrize("positive", [False, True])
def test_pmi_equals_its_definition(shift, smoothing, positive):
    counts = np.random.default_rng(0).poisson(0.8, (9, 12)) ** 3.0
    counts[4] = counts[:, 2] = 0
    noise = counts.sum(axis=0) ** smoothing
    with np.errstate(all="ignore"):
        pmi = np.log(counts / counts.sum(axis=1, keepdims=True) / (noise / noise.sum()) / shift)
    expected = np.where((pmi > 0) if positive else (counts > 0), pmi, 0)
    found = tm.Cooccurrence.from_matrix(counts, range(9), range(12)).pmi(
        shift=shift, smoothing=smoothing, positive=positive
    )
    np.testing.assert_allclose(found.toarray(), expected, atol=1e-12)
    assert found.nnz == np.count_nonzero(expected)


@pytest.mark.parametrize(
    "options", [{"window": 0}, {"weighting": "linear"}, {"memory": "lots"}, {"memory": 0}], ids=str
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        tm.Cooccurrence(**options).fit(planted_rows(10))


def test_masked_cells_have_no_count():
    counted = tm.Cooccurrence.from_matrix(np.ma.masked_greater([[1, 9]], 5), ["a"], ["x", "y"])
    assert counted.matrix_.nnz == 1
    counted.matrix_ = counted.matrix_.tocsc()
    assert (counted["a", "x"], counted["a", "y"]) == (1, 0)


FRAME = pd.DataFrame([[1, 2, 3], [4, 5, 6], [7, 8, 9]], index=["a", "b", "c"], columns=["c", "a", "b"])


@pytest.mark.parametrize(
    ("matrix", "arguments"),
    [
        (FRAME, []),
        (FRAME, [["b", "c", "a"]]),
        (FRAME, [["b", "c", "a"], ["a", "c", "b"]]),
        (FRAME.astype("Int64"), []),
        (FRAME.astype(pd.SparseDtype(int, 0)), [["b", "c", "a"]]),
        (FRAME.reset_index(drop=True), [["a", "b", "c"]]),
        (pl.DataFrame(FRAME.to_dict("list")), [["a", "b", "c"]]),
        (FRAME.to_numpy(), [{"b": 1, "c": 2, "a": 0}.keys(), ["c", "a", "b"]]),
    ],
)
def test_counts_are_aligned_by_their_labels(matrix, arguments):
    counts = tm.Cooccurrence.from_matrix(matrix, *arguments)
    assert [counts[pair] for pair in FRAME.stack().index] == FRAME.stack().tolist()


@pytest.mark.parametrize("matrix", [FRAME, np.ones((30, 30), int) - np.eye(30, dtype=int)])
def test_dense_counts_are_not_read_as_documents(matrix):
    with pytest.raises((TypeError, ValueError), match="Cooccurrence.from_matrix"):
        tm.GloVe().fit(matrix)


def test_labels_that_are_not_the_words_are_rejected():
    with pytest.raises(ValueError, match="'x' is in words, but is not a label"):
        tm.Cooccurrence.from_matrix(FRAME, ["x", "y", "z"])
    with pytest.raises(TypeError, match="set_index"):
        tm.Cooccurrence.from_matrix(FRAME.reset_index())
    with pytest.raises(TypeError, match="words is required"):
        tm.Cooccurrence.from_matrix(pd.DataFrame(np.eye(2)))
    assert tm.Cooccurrence.from_matrix(pd.DataFrame([[1, 2], [3, 4]]), ["b", "a"])["a", "b"] == 3
    assert tm.Cooccurrence.from_matrix(FRAME.iloc[:2]).contexts_ == ["c", "a", "b"]


@pytest.mark.parametrize("triangle", [np.triu, np.tril])
def test_triangular_counts_are_mirrored_or_kept_as_requested(triangle):
    full, words = np.array([[1, 2, 3], [2, 0, 4], [3, 4, 5]]), ["a", "b", "c"]
    frame = pd.DataFrame(triangle(full), words, words)
    for arguments in [triangle(full), words], [triangle(full), words, words], [frame, ["b", "c", "a"]]:
        with pytest.raises(ValueError, match="triangular.*symmetric=True"):
            tm.Cooccurrence.from_matrix(*arguments)
    for symmetric, expected in (True, full), (False, triangle(full)):
        counts = tm.Cooccurrence.from_matrix(frame, symmetric=symmetric)
        np.testing.assert_array_equal(counts.matrix_.toarray(), expected)
    assert tm.Cooccurrence.from_matrix(triangle(full), words, ["x", "y", "z"]).matrix_.nnz == 5
    with pytest.raises(ValueError, match="two different counts"):
        tm.Cooccurrence.from_matrix(FRAME, symmetric=True)


def test_triangular_counts_are_detected_after_the_columns_are_aligned():
    frame = pd.DataFrame(np.triu(np.ones((4, 4)), 1), list("abcd"), list("abcd"))
    with pytest.raises(ValueError, match="triangular"):
        tm.Cooccurrence.from_matrix(frame[list("cadb")])


def test_integer_words_match_the_string_header_of_a_csv_file():
    counts = tm.Cooccurrence.from_matrix(pd.DataFrame([[2, 1], [3, 2]], [7, 9], ["9", "7"]))
    assert counts.contexts_ == [7, 9]
    np.testing.assert_array_equal(counts.matrix_.toarray(), [[1, 2], [2, 3]])


@pytest.mark.parametrize("function", ["mmap", "posix_fallocate"])
def test_counts_spill_to_a_file_system_that_lacks_a_call(monkeypatch, function):
    def deny(*args):
        raise OSError(errno.EOPNOTSUPP, os.strerror(errno.EOPNOTSUPP))

    expected = tm.Cooccurrence().fit(rows := planted_rows()).matrix_
    if function == "mmap":
        monkeypatch.setattr(spill_arrays.mmap, "mmap", deny)
    else:
        monkeypatch.setattr(os, function, deny, raising=False)
    assert (tm.Cooccurrence(memory=1000).fit(rows).matrix_ != expected).nnz == 0
