from cyclust._core.kernels.gaussians cimport PADDING, Gaussians, Sheet, padded
from cyclust._core.runtime.sizes cimport round_up

# One component's sums over the rows, each times its membership and weight, of 1, of x - mean, of
# whether a cell is missing, and of the products of x - mean: their lower triangle, or its diagonal.
cdef struct Moments:
    double* weight
    double* sums
    double* missing
    double* squares         # see `line_start`

cdef enum Summing:
    SQUARES
    INCOMPLETE              # squares over the observed cells, and the weight of the missing ones
    PRODUCTS

cdef struct DeviationKernels:
    # Add to k records of moments. The rows must be complete and NARROW.
    void (*add_panels)(
        const Gaussians* model, const Sheet* sheet, bint products, double* records
    ) noexcept nogil
    # The same from row-major rows. Unless they are summed as INCOMPLETE, only those with a factor
    # of zero may have missing cells.
    void (*add_rows)(
        const Gaussians* model, Sheet* sheet, const double* rows, Summing summing, double* records
    ) noexcept nogil


cdef inline bint aligns_rows(Py_ssize_t k, Py_ssize_t d) noexcept nogil:
    """Whether rows are read often enough, from the cache, to repay a padded copy."""
    return k >= 8 and d <= 256


cdef inline Py_ssize_t line_start(Py_ssize_t i) noexcept nogil:
    """Where line i of a lower triangle begins, if each line is padded."""
    cdef size_t band = <size_t>i // PADDING
    return PADDING * (band + 1) * (i - band * (PADDING // 2))


cdef inline Py_ssize_t moments_size(Py_ssize_t d, bint products) noexcept nogil:
    return PADDING + 2 * padded(d) + (line_start(round_up(d, 4)) if products else padded(d))


cdef inline Moments moments_of(
    const double* records, Py_ssize_t c, Py_ssize_t d, bint products
) noexcept nogil:
    cdef double* record = <double*>records + c * moments_size(d, products)
    cdef double* sums = record + <int>PADDING
    return Moments(record, sums, sums + padded(d), sums + 2 * padded(d))
