cdef extern from "common/runtime.h" nogil:
    int team_size "tm_team_size"()  # the threads that run the enclosing prange; 1 outside any


cdef enum:
    THREAD_GAP = 1024  # floats between two threads' scratch, so that no prefetcher takes the other's lines


cdef inline float* next_line(float* scratch) noexcept nogil:
    """The start of the next cache line."""
    return <float*>((<size_t>scratch + 64) & ~<size_t>63)
