"""Passes over a corpus's array of word ids."""

from cpython.object cimport PyObject
from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from textmodels._ext.common.random cimport below, random_at


cdef extern from "Python.h":  # on borrowed references
    PyObject* PyList_GetItem(list items, Py_ssize_t place)
    PyObject* PyDict_GetItemWithError(object table, PyObject* key)
    bint PyUnicode_CheckExact(PyObject* value)
    bint PyLong_CheckExact(PyObject* value)
    Py_ssize_t PyLong_AsSsize_t(PyObject* value)


def number_tokens(list tokens, dict index, check, int32_t[::1] ids):
    """Write each token's id in `index`, to which `check(token)` is added if it is new.

    A known token is only borrowed, since under the stable ABI each change of a reference count is a call.
    """
    cdef Py_ssize_t i
    cdef PyObject* token
    cdef PyObject* id
    for i in range(ids.shape[0]):
        token, id = PyList_GetItem(tokens, i), NULL
        if PyUnicode_CheckExact(token) or PyLong_CheckExact(token):  # Not 1.0 or True.
            id = PyDict_GetItemWithError(index, token)
        if id:
            ids[i] = PyLong_AsSsize_t(id)
        else:
            key = <object>token
            ids[i] = index.setdefault(key if type(key) is str or type(key) is int else check(key), len(index))


def look_up(list keys, index, otherwise, int64_t[::1] rows):
    """Write each key's value in the dict `index`, or `otherwise(key)` for an unknown key or type."""
    cdef Py_ssize_t i
    cdef PyObject* key
    cdef PyObject* row
    for i in range(rows.shape[0]):
        key, row = PyList_GetItem(keys, i), NULL
        if PyUnicode_CheckExact(key) or PyLong_CheckExact(key):
            row = PyDict_GetItemWithError(index, key)
        rows[i] = PyLong_AsSsize_t(row) if row else otherwise(<object>key)


def count(const int32_t[::1] ids, int64_t[:, ::1] counts):
    """Add the occurrences of each id to `counts`, which has a row for each thread."""
    cdef Py_ssize_t i
    for i in prange(ids.shape[0], nogil=True, num_threads=counts.shape[0], schedule="static"):
        counts[threadid(), ids[i]] += 1


def renumber(int32_t[::1] ids, const int32_t[::1] new_ids, int threads):
    cdef Py_ssize_t i
    for i in prange(ids.shape[0], nogil=True, num_threads=threads, schedule="static"):
        ids[i] = new_ids[ids[i]]


def drop_negative(int32_t[::1] ids, int64_t start, int64_t stop, int64_t kept, int64_t[::1] offsets):
    """Move the non-negative ids of [start, stop) down to ids[kept:], and return the new `kept`.

    `offsets` are those that lie in (start, stop]. They move with the ids.
    """
    cdef Py_ssize_t document = 0
    cdef int64_t i
    with nogil:
        for i in range(start, stop):
            ids[kept] = ids[i]
            kept += ids[i] >= 0
            while document < offsets.shape[0] and offsets[document] == i + 1:
                offsets[document] = kept
                document += 1
    return kept


def gather(const int32_t[::1] ids, const int64_t[::1] starts, const int64_t[::1] lengths, int32_t[::1] out):
    """Write the given runs of `ids` one after another."""
    cdef Py_ssize_t i, at = 0
    with nogil:
        for i in range(starts.shape[0]):
            memcpy(&out[at], &ids[starts[i]], lengths[i] * sizeof(int32_t))
            at += lengths[i]


def shuffle_documents(int32_t[::1] ids, const int64_t[::1] offsets, int64_t shortest, uint64_t seed):
    """Each that has at least `shortest` tokens."""
    cdef int64_t document, start, i, j
    with nogil:
        for document in range(offsets.shape[0] - 1):
            start = offsets[document]
            if offsets[document + 1] - start >= shortest:
                for i in range(start + 1, offsets[document + 1]):
                    j = start + below(random_at(seed, i), i - start + 1)
                    ids[i], ids[j] = ids[j], ids[i]


def join_phrases(int32_t[::1] ids, int64_t start, int64_t stop, const int64_t[::1] ends,
                 const int64_t[::1] branches, const int32_t[::1] last_words, const uint8_t[::1] is_whole):
    """From left to right, join the longest known phrases that start in [start, stop).

    The phrases are a trie whose first n nodes are the words. From a node, branch b in
    [branches[node], branches[node + 1]) takes the word last_words[b], which are sorted, to node n + b.
    A phrase becomes its node, followed by the number of nodes, which marks a token to drop.
    `ends` are the ends of the documents, from the first that ends after `start`.
    """
    cdef int64_t gone = branches.shape[0] - 1, n_words = gone - last_words.shape[0]
    cdef int64_t document = 0, i, j, node, last, low, high, middle
    with nogil:
        for i in range(start, stop):
            while ends[document] <= i:
                document += 1
            if ids[i] == gone:
                continue
            node, last = ids[i], i
            for j in range(i + 1, ends[document]):
                low, high = branches[node], branches[node + 1]
                while high - low > 1:
                    middle = (low + high) // 2
                    low, high = (middle, high) if last_words[middle] <= ids[j] else (low, middle)
                if low == high or last_words[low] != ids[j]:
                    break
                node = n_words + low
                if is_whole[low]:
                    ids[i], last = node, j
            for j in range(i + 1, last + 1):
                ids[j] = gone


def count_documents(const int32_t[::1] ids, const int64_t[::1] offsets, int64_t first, int64_t stop,
                    int64_t[::1] last_seen, int64_t[::1] frequencies):
    """Add to each word the number of documents in [first, stop) that have it. `last_seen` starts at -1."""
    cdef int64_t document, i
    with nogil:
        for document in range(first, stop):
            for i in range(offsets[document], offsets[document + 1]):
                frequencies[ids[i]] += last_seen[ids[i]] != document
                last_seen[ids[i]] = document
