"""Rows of vector files, to and from bytes. No function here depends on the locale."""

from cython.parallel cimport prange
from libc.math cimport INFINITY, NAN, fabs, floor, log10, pow, rint, signbit
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcpy

cpdef enum Status:  # of a line of text
    PLAIN
    SPACED  # The key has blanks inside.
    BLANK
    BAD

cdef double[23] TENS = [10.0 ** power for power in range(23)]  # those that a double holds exactly


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == c" " or byte == c"\t" or byte == c"\r"


cdef inline double scaled(double digits, int64_t power) noexcept nogil:
    """digits * 10^power. Where both are exact doubles, the one operation rounds correctly."""
    if -23 < power <= 0:
        return digits / TENS[-power]
    return digits * (TENS[power] if 0 < power < 23 else pow(10, max(-300, min(power, 300))))


cdef inline const uint8_t* read_digits(const uint8_t* at, uint64_t* digits, int64_t* dropped) noexcept nogil:
    while <uint8_t>(at[0] - c"0") < 10:
        if digits[0] < 100_000_000_000_000_000ULL:
            digits[0] = digits[0] * 10 + (at[0] - c"0")
        else:
            dropped[0] += 1
        at += 1
    return at


cdef const uint8_t* read_word(const uint8_t* at, const char* word) noexcept nogil:
    """Past `word` in any case, or NULL."""
    while word[0] and at[0] | 32 == word[0]:
        at, word = at + 1, word + 1
    if word[0]:
        return NULL
    return at


cdef inline const uint8_t* read_number(const uint8_t* at, float* value) noexcept nogil:
    """Returns where it ends, or NULL. A line feed further on stops every scan."""
    cdef double sign = 1 - 2 * (at[0] == c"-")
    at += (at[0] == c"-") | (at[0] == c"+")
    cdef const uint8_t* start = at
    cdef const uint8_t* part
    cdef uint64_t digits = 0, exponent = 0
    cdef int64_t power = 0, unused = 0
    cdef bint negative
    at = read_digits(at, &digits, &power)
    if at[0] == c".":
        part, start = at + 1, start + 1
        at = read_digits(part, &digits, &power)
        power -= at - part
    if at == start:
        value[0] = NAN if at[0] | 32 == c"n" else sign * INFINITY
        if (at - 1)[0] == c".":
            return NULL
        return read_word(at, b"nan" if at[0] | 32 == c"n" else b"inf")
    if at[0] | 32 == c"e":
        negative = at[1] == c"-"
        part = at + 1 + (negative | (at[1] == c"+"))
        at = read_digits(part, &exponent, &unused)
        if at == part:
            return NULL
        power += -<int64_t>exponent if negative else <int64_t>exponent
    value[0] = <float>(sign * scaled(<int64_t>digits, power))
    return at


cdef inline bint read_numbers(const uint8_t* at, const uint8_t* end, float* row,
                              int64_t width) noexcept nogil:
    """Whether the text is exactly `width` numbers, each after a blank."""
    cdef int64_t i
    for i in range(width):
        if not is_blank(at[0]):
            return False
        at += 1
        while is_blank(at[0]):
            at += 1
        at = read_number(at, row + i)
        if not at:
            return False
    return at == end


cdef Status read_line(const uint8_t* start, const uint8_t* end, float* row, int64_t width,
                      int64_t* key_length) noexcept nogil:
    """The key is what comes before the last `width` numbers."""
    cdef const uint8_t* at = start
    while end > start and is_blank((end - 1)[0]):
        end -= 1
    if end == start:
        return BLANK
    while at < end and not is_blank(at[0]):
        at += 1
    key_length[0] = at - start
    if read_numbers(at, end, row, width):
        return PLAIN
    at = end
    for _ in range(width):
        while at > start and not is_blank((at - 1)[0]):
            at -= 1
        while at > start and is_blank((at - 1)[0]):
            at -= 1
    key_length[0] = at - start
    return SPACED if read_numbers(at, end, row, width) else BAD


def read_text(const uint8_t[::1] data, const int64_t[::1] offsets, float[:, ::1] rows,
              int64_t[::1] key_lengths, uint8_t[::1] statuses, int threads):
    """Line i runs from offsets[i] to the line feed before offsets[i + 1]."""
    cdef Py_ssize_t i
    for i in prange(rows.shape[0], nogil=True, num_threads=threads, schedule="guided"):
        statuses[i] = read_line(&data[offsets[i]], &data[offsets[i + 1] - 1], &rows[i, 0], rows.shape[1],
                                &key_lengths[i])


def read_binary(bytes data, float[:, ::1] rows):
    """Fill `rows` from whole records: a key, a space and the floats. Returns the keys and the bytes used."""
    cdef const char* text = data
    cdef const char* space
    cdef Py_ssize_t size = len(data), width = 4 * rows.shape[1], used = 0, start, row
    keys = []
    for row in range(rows.shape[0]):
        start = used + (used < size and text[used] == c"\n")
        space = <const char*>memchr(text + start, c" ", size - start)
        if not space or size - (space - text) <= width:
            break
        keys.append(text[start : space - text])
        memcpy(&rows[row, 0], space + 1, width)
        used = space - text + 1 + width
    return keys, used


cdef uint8_t* write_digits(uint8_t* at, uint64_t digits, int64_t decimals) noexcept nogil:
    """With a point before the last `decimals` of them, if any."""
    cdef int64_t count = decimals + 1, i
    while count < 20 and digits >= TENS[count]:
        count += 1
    cdef uint8_t* end = at + count + (decimals > 0)
    at = end
    for i in range(count):
        if i == decimals and i:
            at -= 1
            at[0] = c"."
        at -= 1
        at[0] = c"0" + digits % 10
        digits //= 10
    return end


cdef uint8_t* write_number(uint8_t* at, float value) noexcept nogil:
    """A finite float, in the fewest digits from six to nine that read back to it, less closing zeros."""
    cdef float size = fabs(value)
    cdef int64_t leading = <int64_t>floor(log10(size)) if size else 0, decimals = 0, count
    cdef uint64_t digits = 0
    at[0] = c"-"
    at += signbit(value) != 0
    for count in range(6, 11):  # log10 may round up at a power of ten.
        decimals = count - 1 - leading
        digits = <uint64_t>rint(scaled(size, decimals))
        if <float>scaled(digits, -decimals) == size:
            break
    while decimals > 1 and digits % 10 == 0:
        digits, decimals = digits // 10, decimals - 1
    if 0 < decimals < 15:
        return write_digits(at, digits, decimals)
    at = write_digits(at, digits, 0)
    at[0], at[1] = c"e", c"-" if decimals > 0 else c"+"
    return write_digits(at + 2, <uint64_t>fabs(decimals), 0)


def write_text(const float[:, ::1] rows, uint8_t[:, ::1] text, int64_t[::1] lengths, int threads):
    """Each row's numbers, each after a space, and a line feed. A number needs WIDEST_NUMBER bytes."""
    cdef Py_ssize_t i, j
    cdef uint8_t* at
    for i in prange(rows.shape[0], nogil=True, num_threads=threads):
        at = &text[i, 0]
        for j in range(rows.shape[1]):
            at[0] = c" "
            at = write_number(at + 1, rows[i, j])
        at[0] = c"\n"
        lengths[i] = at + 1 - &text[i, 0]


WIDEST_NUMBER = 20
