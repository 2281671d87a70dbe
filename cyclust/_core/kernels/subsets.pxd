from libc.stdint cimport int32_t, uint32_t


cdef enum:
    MOST_EXACT_ROWS = 20

cdef struct SubsetKernels:
    # The subset of `count` rows with the greatest sum of distances to the others, as bits. It is
    # not empty and lacks row 0. Rows i and j are square[places[i] * stride + places[j]] apart.
    uint32_t (*greatest_cut)(
        const double* square, Py_ssize_t stride, const int32_t* places, int count
    ) noexcept nogil
