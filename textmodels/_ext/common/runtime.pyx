"""What the CPU and the OpenMP library offer."""

cdef extern from "common/runtime.h":
    int TM_OPENMP
    bint tm_has_avx2()
    bint tm_has_avx512()
    bint tm_has_neon()
    int tm_default_threads()
    int tm_processors()
    void tm_release_threads()

OPENMP = TM_OPENMP  # the date of the OpenMP standard, or 0 in a build without it
PROCESSORS = tm_processors()  # as OpenMP counted them when it chose its own default


def has_avx2():
    return tm_has_avx2()


def has_avx512():
    return tm_has_avx512()


def has_neon():
    return tm_has_neon()


def default_threads():
    return tm_default_threads()


def processors():
    return tm_processors()


def release_threads():
    tm_release_threads()
