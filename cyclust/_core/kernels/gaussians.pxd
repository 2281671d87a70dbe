from libc.stdint cimport int32_t

from cyclust._core.runtime.sizes cimport round_up

cdef enum:
    PADDING = 8         # doubles in the widest vector

# k Gaussians, as a pass reads them. The log of a component's weight times its density at x is
# constant - |root (x - mean)|^2 / 2. A constant column has a root of zero.
cdef struct Gaussians:
    Py_ssize_t k, d
    bint oriented           # each root is lower triangular, d x d; otherwise its padded diagonal
    double* constants
    double* means           # padded
    double* roots
    # Rows with missing cells need the rest. Complete rows have empty[i] . x = levels[i].
    Py_ssize_t n_empty
    double* empty
    double* levels
    double slack            # the variance with which filled-in rows are held to that
    double log_unit         # what each dimension adds to a constant

# One component's sums over the rows, each times its membership and weight, of 1, of x - mean, of
# whether a cell is missing, and of the products of x - mean: their lower triangle, or its diagonal.
cdef struct Moments:
    double* weight
    double* sums
    double* missing
    double* squares         # rows are padded

# One thread's space for a block of rows. Arrays by row are `stride` long, which is whole tiles.
cdef struct Sheet:
    const double* panels
    const double* weights
    Py_ssize_t count, stride
    double* scores          # by component, then row: first logarithms, then ratios to the largest
    double* factors         # ratio x factor = membership x weight
    double* log_densities
    int32_t* labels
    double* rows            # row-major and padded
    int32_t* listed
    double* shares
    double* deviations      # as large as `rows`

cdef struct GaussianKernels:
    Py_ssize_t narrow       # up to this many columns, `add_panels` beats `add_rows`
    void (*score)(const Gaussians* model, Sheet* sheet) noexcept nogil
    # Turn scores into ratios. Add the log densities to totals[0], and the best scores to totals[1].
    void (*normalize)(Py_ssize_t k, Sheet* sheet, double* totals) noexcept nogil
    # Label each row by its first ratio of 1.
    void (*label)(Py_ssize_t k, Sheet* sheet) noexcept nogil
    # Give each row wholly to the component of its label.
    void (*harden)(Py_ssize_t k, Sheet* sheet) noexcept nogil
    # Add to k records of moments. Every row must be complete.
    void (*add_panels)(
        const Gaussians* model, const Sheet* sheet, bint products, double* records
    ) noexcept nogil
    # The same from row-major rows, of which those with a factor of zero may be incomplete.
    void (*add_rows)(
        const Gaussians* model, Sheet* sheet, const double* rows, bint products, double* records
    ) noexcept nogil


cdef inline Py_ssize_t padded(Py_ssize_t d) noexcept nogil:
    return round_up(d, PADDING)


cdef inline Py_ssize_t root_size(Py_ssize_t d, bint oriented) noexcept nogil:
    return d * d if oriented else padded(d)


cdef inline Py_ssize_t moments_size(Py_ssize_t d, bint products) noexcept nogil:
    return PADDING + padded(d) * (2 + (padded(d) if products else 1))


cdef inline Moments moments_of(
    const double* records, Py_ssize_t c, Py_ssize_t d, bint products
) noexcept nogil:
    cdef double* record = <double*>records + c * moments_size(d, products)
    cdef double* sums = record + <int>PADDING
    return Moments(record, sums, sums + padded(d), sums + 2 * padded(d))


cdef inline double negligible_ratio() noexcept nogil:
    """A membership this far below its row's largest is lost in rounding."""
    return 2.0 ** -53


cdef inline double lowest_score() noexcept nogil:
    """The score of a row so far away that its square overflows."""
    return -1e300
