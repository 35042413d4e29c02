"""Splits UTF-8 text into words and numbers them in order of first appearance.

Threads scan pieces of a block against a table that none of them changes. The few words that were
not in it are then added on one thread, so the ids do not depend on the number of threads.
"""

import mmap
from contextlib import suppress

import numpy as np

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from textmodels._ext.common.bits cimport lowest_bit, prefetch
from textmodels._ext.text.hash_table cimport (
    ABSENT, Table, Word, add_word, find_word, free_table, grow_table, hash_word
)


cpdef enum Kind:  # of a character
    GAP  # ends a word
    LETTER  # starts or continues a word
    MARK  # continues a word
    APOSTROPHE  # continues a word if a letter follows

cpdef enum:
    PADDING = 16  # zero bytes that must follow the text

cdef enum:
    BATCH = 64  # words whose slots are on their way from memory at once

ctypedef struct Rules:
    const uint8_t* kinds  # by code point; a code point past the end is of the last kind
    uint32_t last
    uint8_t separator  # the byte that ends a document
    bint lowercase  # ASCII letters only. Python lower-cases the others, once for each distinct word.

ctypedef struct Piece:
    uint8_t* text
    int64_t length
    int32_t* ids  # a word that was not in the table has id ~i, and is new_words[i]
    Word* new_words
    int32_t* new_ids  # of those, once they are in the table
    int64_t* ends  # the number of words before each document separator
    int64_t n_ids
    int64_t n_new
    int64_t n_ends
    int64_t ids_before  # in the earlier pieces
    int64_t ends_before


cdef inline Kind read_character(const uint8_t* text, int64_t* at, const Rules* rules) noexcept nogil:
    """The kind of the character at text[at]; moves `at` past it."""
    cdef uint32_t point = text[at[0]]
    cdef int size, i
    if point < 0x80:
        at[0] += 1
        return <Kind>rules.kinds[point]
    if point == 0xFF:  # never part of UTF-8, so it can separate documents that hold newlines
        at[0] += 1
        return GAP
    size = 2 + (point >= 0xE0) + (point >= 0xF0)
    point &= 0x7F >> size
    for i in range(1, size):
        point = point << 6 | text[at[0] + i] & 0x3F
    at[0] += size
    return <Kind>rules.kinds[min(point, rules.last)]


cdef inline uint64_t bytes_between(uint64_t eight, uint8_t low, uint8_t high) noexcept nogil:
    """The top bit of each of eight bytes that is ASCII and in [low, high]."""
    cdef uint64_t ones = 0x0101010101010101ULL, tops = ones << 7, rest = eight & ~tops
    return (rest + ones * (0x80 - low)) & ~(rest + ones * (0x7F - high)) & ~eight & tops


cdef inline void lower_ascii(uint8_t* text, int64_t length) noexcept nogil:
    cdef int64_t i
    for i in range(length):
        text[i] += 32 * (<uint8_t>(text[i] - c"A") < 26)


cdef inline int64_t skip_alphanumeric(const uint8_t* text, int64_t at) noexcept nogil:
    """Past a run of ASCII letters and digits, eight at a time, which spares a branch on each."""
    cdef uint64_t eight, others
    while True:
        memcpy(&eight, text + at, 8)
        others = bytes_between(eight | 0x2020202020202020ULL, c"a", c"z") | bytes_between(eight, c"0", c"9")
        others ^= 0x8080808080808080ULL
        if others:
            return at + lowest_bit(others) // 8
        at += 8


cdef inline int64_t end_of_word(const Piece* piece, int64_t at, const Rules* rules) noexcept nogil:
    cdef int64_t after
    cdef Kind kind
    while True:
        after = at = skip_alphanumeric(piece.text, at)
        if at >= piece.length:
            return piece.length
        kind = read_character(piece.text, &after, rules)
        if kind == GAP or kind == APOSTROPHE and read_character(piece.text, &after, rules) != LETTER:
            return at
        at = after


cdef inline int find_words(Piece* piece, int64_t* position, const Rules* rules, Word* words) noexcept nogil:
    """Up to BATCH words from text[position] on. Returns their number and notes where documents end."""
    cdef int64_t at = position[0], start
    cdef int count = 0
    while at < piece.length and count < BATCH:
        start = at
        if read_character(piece.text, &at, rules) == LETTER:
            at = end_of_word(piece, at, rules)
            words[count] = Word(piece.text + start, at - start)
            count += 1
            at += piece.text[at] == c" "  # skips one space without a branch
        elif piece.text[start] == rules.separator:
            piece.ends[piece.n_ends] = piece.n_ids + count
            piece.n_ends += 1
    position[0] = at
    return count


cdef inline void look_up(Piece* piece, const Table* table, const Word* words, int count) noexcept nogil:
    cdef uint64_t[BATCH] hashes
    cdef int32_t id
    cdef int i
    for i in range(count):
        hashes[i] = hash_word(words[i])
        prefetch(&table.slots[hashes[i] & (table.n_slots - 1)])
    for i in range(count):
        id = find_word(table, words[i], hashes[i])
        if id == ABSENT:
            id = ~<int32_t>piece.n_new
            piece.new_words[piece.n_new] = words[i]
            piece.n_new += 1
        piece.ids[piece.n_ids] = id
        piece.n_ids += 1


cdef Piece scan_piece(Piece piece, const Table* table, Rules rules) noexcept nogil:
    cdef Word[BATCH] words
    cdef int64_t at = 0
    if rules.lowercase:
        lower_ascii(piece.text, piece.length)
    while at < piece.length:
        look_up(&piece, table, words, find_words(&piece, &at, &rules, words))
    return piece


cdef int add_new_words(Piece* piece, Table* table) except -1 nogil:
    cdef int64_t i
    for i in range(piece.n_new):
        prefetch(&table.slots[hash_word(piece.new_words[min(i + 8, piece.n_new - 1)]) & (table.n_slots - 1)])
        piece.new_ids[i] = add_word(table, piece.new_words[i])
    return 0


cdef void write_out(Piece piece, int32_t* ids, int64_t* ends) noexcept nogil:
    """To its place among the other pieces."""
    cdef int64_t i
    for i in range(piece.n_ends):
        ends[piece.ends_before + i] = piece.ids_before + piece.ends[i]
    for i in range(piece.n_ids):
        ids[piece.ids_before + i] = piece.ids[i] if piece.ids[i] >= 0 else piece.new_ids[~piece.ids[i]]


cdef object in_small_pages(Py_ssize_t rows, Py_ssize_t columns, dtype):
    """An empty array that will be written only here and there, so that huge pages would mostly be wasted."""
    cdef Py_ssize_t size = rows * columns * np.dtype(dtype).itemsize
    if size < 1 << 21 or not hasattr(mmap, "MADV_NOHUGEPAGE"):
        return np.empty((rows, columns), dtype)
    try:
        pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError(f"no room for {size:,} bytes.") from error
    with suppress(OSError):  # The kernel may have no huge pages.
        pages.madvise(mmap.MADV_NOHUGEPAGE)
    return np.ndarray((rows, columns), dtype, pages)


cdef class Scanner:
    """Owns the table of the words seen so far."""

    cdef Table table
    cdef int32_t[:, ::1] ids  # of the pieces, of their new words, and of the whole text
    cdef int64_t[:, ::1] ends  # of the pieces, and of the whole text
    cdef int64_t[:, ::1] new_words

    def __cinit__(self):
        grow_table(&self.table)
        self.reserve(1)

    def __dealloc__(self):
        free_table(&self.table)

    cdef reserve(self, Py_ssize_t size):
        """For the worst case, a word or document for each byte. Pages left untouched cost nothing."""
        self.ids = in_small_pages(3, size, np.int32)
        self.ends = in_small_pages(2, size, np.int64)
        self.new_words = in_small_pages(size // 2 + 1, 2, np.int64)

    def scan(self, uint8_t[::1] text, const int64_t[::1] cuts, const uint8_t[::1] kinds, uint8_t separator,
             bint lowercase, int threads):
        """Returns the word ids and, for each separator, the number of words before it.

        The next call overwrites both arrays.
        `text` is valid UTF-8 followed by PADDING zeros, and is lower-cased in place. `cuts` divides it into
        pieces, each of which but the last ends with an ASCII space or a separator.
        """
        cdef Py_ssize_t n_pieces = cuts.shape[0] - 1, i
        if text.shape[0] > self.ids.shape[1]:
            self.reserve(text.shape[0] + text.shape[0] // 4)
        cdef uint8_t[::1] scratch = np.empty(n_pieces * sizeof(Piece), np.uint8)
        cdef Piece* pieces = <Piece*>&scratch[0]
        cdef Word* new_words = <Word*>&self.new_words[0, 0]
        cdef int64_t n_ids = 0, n_ends = 0
        cdef Rules rules = Rules(&kinds[0], kinds.shape[0] - 1, separator, lowercase)
        with nogil:
            for i in prange(n_pieces, num_threads=threads, schedule="dynamic"):
                pieces[i] = scan_piece(
                    Piece(&text[cuts[i]], cuts[i + 1] - cuts[i], &self.ids[0, cuts[i]],
                          new_words + cuts[i] // 2, &self.ids[1, cuts[i] // 2], &self.ends[0, cuts[i]],
                          0, 0, 0, 0, 0),
                    &self.table, rules)
            for i in range(n_pieces):
                add_new_words(&pieces[i], &self.table)
                pieces[i].ids_before, pieces[i].ends_before = n_ids, n_ends
                n_ids, n_ends = n_ids + pieces[i].n_ids, n_ends + pieces[i].n_ends
            for i in prange(n_pieces, num_threads=threads, schedule="dynamic"):
                write_out(pieces[i], &self.ids[2, 0], &self.ends[1, 0])
        return np.asarray(self.ids[2, :n_ids]), np.asarray(self.ends[1, :n_ends])

    def words(self):
        """The words in order of their ids, as UTF-8, each followed by a newline."""
        return self.table.text[:self.table.offsets[self.table.n_words]] if self.table.n_words else b""


cdef class IntegerTable:
    """Numbers 64-bit integers in order of first appearance."""

    cdef Table table

    def __cinit__(self):
        grow_table(&self.table)

    def __dealloc__(self):
        free_table(&self.table)

    def number(self, const uint64_t[::1] values, int32_t[::1] ids):
        cdef Py_ssize_t i
        with nogil:
            for i in range(values.shape[0]):
                ids[i] = add_word(&self.table, Word(<const uint8_t*>&values[i], 8))

    def values(self):
        """The integers in order of their ids. In the table each takes 8 bytes and a newline."""
        text = self.table.text[:9 * <int64_t>self.table.n_words] if self.table.n_words else b""
        return np.ndarray(self.table.n_words, np.uint64, text, strides=[9])
