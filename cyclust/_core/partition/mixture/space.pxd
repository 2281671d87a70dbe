from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The flat in which the rows lie, and on which every model is a density. It leaves out the constant
# columns, and the *empty directions*: combinations of the others that are constant too.
cdef struct Space:
    Py_ssize_t d, n_varying, n_empty, rank
    Py_ssize_t* varying     # columns
    Py_ssize_t* kept        # the `rank` coordinates that span the flat after the reflections
    double* reflectors      # n_empty rows u, for I - u u'
    double* empty           # n_empty orthonormal rows
    double* basis           # the same, or orthonormal rows that span the flat if they are fewer
    double* anchor          # a point of the flat, which the caller sets

# From each column's variance, zero if it is constant, and independent empty directions.
cdef Status open_space(
    Space* space, Py_ssize_t d, const double* variances, const double* empty, Py_ssize_t n_empty,
    Scratch* keep,
) noexcept nogil

# Restrict a symmetric d x d matrix, which is overwritten, to rank x rank. `spare` holds d numbers.
cdef void restrict_matrix(
    const Space* space, double* matrix, double* out, double* spare, Run* run
) noexcept nogil

# The reverse, with zero in all other directions.
cdef void extend_matrix(
    const Space* space, const double* matrix, double* out, double* spare, Run* run
) noexcept nogil

# A Gaussian with d independent cells, given that it lies in the flat: the log determinant of its
# covariance there or, unless `lost` is NULL, how much of each variance that condition takes away.
cdef Status condition(
    const Space* space, const double* variances, double* log_volume, double* lost, double* spare,
    Run* run,
) noexcept nogil


cdef inline Py_ssize_t condition_spare(const Space* space) noexcept nogil:
    cdef Py_ssize_t rows = min(space.n_empty, space.rank)
    return rows * rows + 2 * space.d
