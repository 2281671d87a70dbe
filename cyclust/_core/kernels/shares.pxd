# Sums over memberships u.
cdef struct Shares:
    double squares, entropy     # of u^2, and of -u log2(u)
    bint improper               # some u is negative or NaN, or a row's do not sum to 1

cdef struct ShareKernels:
    # Add `count` rows of k memberships; to the entropy only if asked.
    void (*add_shares)(
        const double* shares, Py_ssize_t count, Py_ssize_t k, bint entropy, Shares* sums
    ) noexcept nogil
    # Raise numbers from 0 to about 1 to the power m.
    void (*raise_shares)(
        const double* shares, Py_ssize_t count, double m, double* powers
    ) noexcept nogil
    # The sum of weights[i * k + c] times the squared distance from row i to centre c, over the
    # row's observed cells.
    double (*weighted_squares)(
        const double* rows, Py_ssize_t count, const double* centers, Py_ssize_t k, Py_ssize_t d,
        bint incomplete, const double* weights,
    ) noexcept nogil
