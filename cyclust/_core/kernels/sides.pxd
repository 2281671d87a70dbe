from libc.stdint cimport int32_t

# A cluster that is being split in two, with an entry for each of its rows.
cdef struct Sides:
    Py_ssize_t count
    double* totals          # the sum of its distances to the whole cluster
    double* across          # and to the splinter
    double* signs           # 1 outside the splinter; inside, -1 if it may leave and else 0
    double* gains
    int32_t* places         # where it stands in a row of distances; they ascend

cdef struct SideKernels:
    # Add `sign` times a row of distances to `across`, and return the largest of them.
    double (*add_row)(const Sides* sides, const double* row, double sign) noexcept nogil
    # Set gains = signs * (a * totals - b * across). Return the largest, or 0 if that is more.
    double (*rate)(const Sides* sides, double a, double b) noexcept nogil
    # The first index from `start` whose gain is above `floor` >= 0, or `count`.
    Py_ssize_t (*next_above)(const Sides* sides, Py_ssize_t start, double floor) noexcept nogil
    # Add the first `columns` sums down a strip to `down` and, unless it is NULL, the sums along
    # its `count` rows to `along`.
    void (*add_strip)(
        const double* strip, Py_ssize_t count, Py_ssize_t columns, double* down, double* along
    ) noexcept nogil
