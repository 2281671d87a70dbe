# A dense table as *lines*: its rows, or its columns.
cdef struct Lines:
    const void* cells
    bint single                 # float32 cells
    Py_ssize_t count, length    # the lines, and the cells of each
    bint across                 # neighbours in memory are of neighbouring lines, not of one line

cdef enum:
    GROUP_LINES = 512

# Sums over the observed cells of a group of lines, of their gaps from each line's pivot.
cdef enum:
    OBSERVED = 0
    GAPS = 1
    SQUARES = 2
    MAGNITUDES = 3
    N_SUMS = 4

cdef struct Group:
    Py_ssize_t first, count
    double[GROUP_LINES] pivots
    double[N_SUMS][GROUP_LINES] sums

# What becomes of a cell x, where y = x * scale - pivot - offset.
cdef enum Transform:
    LINEAR = 0                  # y * factor
    LOGARITHM = 1               # log2(y) * factor
    FILL = 2                    # x, or the pivot if x is missing

# The terms, by line.
cdef struct Formula:
    Transform transform
    const double* scales
    const double* pivots
    const double* offsets
    const double* factors

cdef struct Range:
    double low, high

cdef struct LineKernels:
    # Set the group's sums, over the places start..stop of its lines.
    void (*sum_gaps)(const Lines* X, Py_ssize_t start, Py_ssize_t stop, Group* group) noexcept nogil
    # Transform cells start..stop, in the order of memory, into a table of X's type and layout.
    # Under LOGARITHM, it returns the range of those cells.
    Range (*transform)(
        const Lines* X, const Formula* formula, Py_ssize_t start, Py_ssize_t stop, void* out
    ) noexcept nogil


cdef inline double cell_of(const Lines* X, Py_ssize_t line, Py_ssize_t place) noexcept nogil:
    cdef Py_ssize_t at = place * X.count + line if X.across else line * X.length + place
    if X.single:
        return (<const float*>X.cells)[at]
    return (<const double*>X.cells)[at]
