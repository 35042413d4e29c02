"""The character n-grams of words, hashed as fastText hashes them."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t


cdef inline bint continues(uint8_t byte) noexcept nogil:
    """Whether it is a later byte of a character in UTF-8."""
    return byte & 0xC0 == 0x80


cdef int64_t hash_word(const uint8_t* word, int64_t size, int min_n, int max_n, uint32_t n_buckets,
                       int32_t* buckets) noexcept nogil:
    """32-bit FNV-1a, except that each byte is sign-extended. The bracket at either end is no n-gram alone."""
    cdef int64_t count = 0, start, stop, n
    cdef uint32_t hashed
    for start in range(size):
        if continues(word[start]):
            continue
        hashed, n = 2166136261U, 0
        for stop in range(start + 1, size + 1):
            hashed = (hashed ^ <uint32_t><int8_t>word[stop - 1]) * 16777619U
            if stop < size and continues(word[stop]):
                continue
            n += 1
            if n > max_n:
                break
            if n >= min_n and (n > 1 or 0 < start and stop < size):
                if buckets:
                    buckets[count] = hashed % n_buckets
                count += 1
    return count


def hash_ngrams(const uint8_t[::1] words, const int64_t[::1] offsets, int min_n, int max_n,
                uint32_t n_buckets, int64_t[::1] starts, int32_t[::1] buckets=None):
    """For words in their brackets: fill `starts` and, if given, `buckets`, which has `starts[-1]` places."""
    cdef int32_t* found = &buckets[0] if buckets is not None and buckets.shape[0] else NULL
    cdef Py_ssize_t i
    with nogil:
        starts[0] = 0
        for i in range(offsets.shape[0] - 1):
            starts[i + 1] = starts[i] + hash_word(&words[0] + offsets[i], offsets[i + 1] - offsets[i], min_n,
                                                  max_n, n_buckets, found + starts[i] if found else NULL)
