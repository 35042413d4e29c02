"""Ranks documents through an inverted index, a term at a time."""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t

from textmodels._ext.common.heap cimport push_candidate, sort_best_first


cdef void answer(const int32_t* terms, const double* weights, int64_t n_terms, const int64_t* offsets,
                 const int32_t* postings, const double* values, double* sums, int64_t n_documents,
                 int64_t* documents, double* scores, int64_t topn) noexcept nogil:
    cdef int64_t n_postings = 0, t, p
    cdef double weight
    for t in range(n_terms):
        weight = weights[t]
        n_postings += offsets[terms[t] + 1] - offsets[terms[t]]
        for p in range(offsets[terms[t]], offsets[terms[t] + 1]):
            sums[postings[p]] += weight * values[p]
    if 2 * n_postings > n_documents:
        for p in range(n_documents):
            push_candidate(scores, documents, topn, sums[p], p)
            sums[p] = 0
    else:
        for t in range(n_terms):
            for p in range(offsets[terms[t]], offsets[terms[t] + 1]):
                push_candidate(scores, documents, topn, sums[postings[p]], postings[p])
                sums[postings[p]] = 0
    sort_best_first(scores, documents, topn)


def best_documents(const int64_t[::1] starts, const int32_t[::1] terms, const double[::1] weights,
                   const int64_t[::1] offsets, const int32_t[::1] postings, const double[::1] values,
                   double[:, ::1] sums, int64_t[:, ::1] documents, double[:, ::1] scores):
    """For each query, the documents whose product with it is highest and positive, the best first.

    Query q has the `terms` and `weights` in [starts[q], starts[q + 1]). Term t has the `postings` and
    `values` in [offsets[t], offsets[t + 1]). `sums` has a row of zeros for each thread, and is left so.
    `documents` comes filled with -1, and `scores` with 0.
    """
    cdef int64_t q
    if not (terms.shape[0] and postings.shape[0] and documents.shape[1]):
        return
    for q in prange(documents.shape[0], nogil=True, num_threads=sums.shape[0], schedule="dynamic"):
        answer(&terms[0] + starts[q], &weights[0] + starts[q], starts[q + 1] - starts[q], &offsets[0],
               &postings[0], &values[0], &sums[threadid(), 0], sums.shape[1], &documents[q, 0],
               &scores[q, 0], documents.shape[1])
