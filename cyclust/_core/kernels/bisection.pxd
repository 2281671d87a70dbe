# A cluster's mean, and a plane that cuts it. A row x is *beyond* the plane if
# normal * (x - mean) - shift, summed over its observed cells, is positive.
# Each array is padded with zeros to `width` cells, a multiple of 8.
cdef struct Plane:
    Py_ssize_t d, width
    bint incomplete
    double* mean
    double* normal
    double* shift

# What a pass adds up. Missing cells add nothing.
cdef enum Step:
    MEAN        # sums and counts of every row
    SPREAD      # squares, and the farthest row
    AXIS        # sums, each row weighted by its distance beyond the plane
    SIDES       # sums and counts of the rows that cross to beyond, less those that come back

cdef struct Tally:
    double* sums            # of x - mean; `width` cells, then as many counts if rows are incomplete
    Py_ssize_t count
    Py_ssize_t crossings
    double squares          # of x - mean
    double largest          # the most that one row adds to them
    Py_ssize_t farthest     # the first row to do so

cdef struct BisectionKernels:
    # Add `count` row-major rows, numbered from `first`. SIDES updates their flags in `beyond`.
    void (*add_rows)(
        Step step, const Plane* plane, const double* rows, Py_ssize_t first, Py_ssize_t count,
        char* beyond, Tally* tally,
    ) noexcept nogil
