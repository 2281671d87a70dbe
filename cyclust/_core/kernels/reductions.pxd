from libc.stdint cimport int32_t

# The labels of a strip's two sides, as numbers: labelling l starts at l * stride. NaN pads them.
cdef struct StripLabels:
    const double* tile
    const double* others
    const char* ends            # by other: the next one has other labels
    Py_ssize_t stride, depth

cdef struct ReductionKernels:
    # For each labelling l, lower gaps[l * DOUBLE_LANES:] by the distances between clusters, and
    # raise spans[l * DOUBLE_LANES:] by those within. Any lane may hold the extreme.
    void (*extremes)(
        const double* strip, Py_ssize_t count, StripLabels labels, double* gaps, double* spans
    ) noexcept nogil
    # List the places in a strip of the distances that do not exceed the bound of their lane, or
    # that of their row unless `row_bounds` is NULL. Returns how many; `places` needs room for
    # DOUBLE_LANES more.
    Py_ssize_t (*within_bounds)(
        const double* strip, Py_ssize_t count, const double* lane_bounds, const double* row_bounds,
        int32_t* places,
    ) noexcept nogil

cdef enum:
    DOUBLE_LANES = 8        # the most doubles in a vector
