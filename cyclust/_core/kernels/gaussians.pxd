from libc.stdint cimport int32_t, uint8_t

from cyclust._core.runtime.sizes cimport round_up

cdef enum:
    PADDING = 8         # doubles in the widest vector
    NARROW = 4          # the most columns whose products all fit the registers
    MOST_ROWS = 240     # in a block: rounded up to whole tiles, they are counted in a byte

# k Gaussians, as a pass reads them. The log of a component's weight times its density at x is
# constant - |root (x - mean)|^2 / 2. A constant column has a root of zero.
cdef struct Gaussians:
    Py_ssize_t k, d
    bint oriented           # each root is lower triangular, d x d; otherwise its padded diagonal
    float faint             # wide rows' moments may leave out ratios up to this
    double* constants
    double* means           # padded
    double* roots
    # Rows with missing cells need the rest. Complete rows have empty[i] . x = levels[i].
    Py_ssize_t n_empty
    double* empty
    double* levels
    double slack            # the variance with which filled-in rows are held to that
    double log_unit         # what each dimension adds to a constant
    # If cells are independent and some are missing, what each adds to the square: k x padded d.
    double* absences

# One thread's space for a block of rows. Arrays by row are `stride` long, which is whole tiles.
cdef struct Sheet:
    const double* panels
    const double* weights
    Py_ssize_t count, stride
    const void* upcoming    # the cells of the next block, to be fetched meanwhile
    Py_ssize_t upcoming_bytes
    double* scores          # by component, then row: first logarithms, then ratios to the largest
    double* factors         # ratio x factor = membership x weight
    double* log_densities
    int32_t* labels
    double* rows            # row-major and padded, if `aligns_rows`
    uint8_t* listed
    double* shares
    double* deviations      # likewise, for oriented components

cdef struct GaussianKernels:
    void (*set_absences)(Gaussians* model) noexcept nogil
    void (*score)(const Gaussians* model, Sheet* sheet) noexcept nogil
    # Turn scores into ratios. Add the log densities to totals[0], and the best scores to totals[1].
    void (*normalize)(Py_ssize_t k, Sheet* sheet, double* totals) noexcept nogil
    # Label each row by its first ratio of 1.
    void (*label)(Py_ssize_t k, Sheet* sheet) noexcept nogil
    # Give each row wholly to the component of its label.
    void (*harden)(Py_ssize_t k, Sheet* sheet) noexcept nogil


cdef inline Py_ssize_t padded(Py_ssize_t d) noexcept nogil:
    return round_up(d, PADDING)


cdef inline Py_ssize_t root_size(Py_ssize_t d, bint oriented) noexcept nogil:
    return d * d if oriented else padded(d)


cdef inline double negligible_ratio() noexcept nogil:
    """A membership this far below its row's largest is lost in rounding."""
    return 2.0 ** -53


cdef inline double lowest_score() noexcept nogil:
    """The score of a row so far away that its square overflows."""
    return -1e300
