from libc.stdint cimport int32_t, uint16_t


cdef enum:
    BLOCK_CELLS = 8

ctypedef struct CellBlock:  # some cells of one word, whose contexts are all in one group
    int32_t word
    int32_t size  # Entries past this are padding: they repeat the first cell, and have no weight.
    uint16_t[BLOCK_CELLS] contexts  # numbered within their group
    float[BLOCK_CELLS] log_counts
    # If the user gave a weighting function, a float weight for each cell follows the struct.
