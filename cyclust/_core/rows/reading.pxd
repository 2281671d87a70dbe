from cyclust._core.kernels.exact cimport ExactKernels
from cyclust._core.runtime.matrix cimport Matrix, is_spherical
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.sizes cimport clamp
from cyclust._core.runtime.status cimport Status

# The float64 row kernels for this CPU: `exact.read(X, first, count, buffer)` and the rest.
cdef const ExactKernels* exact

cdef enum:
    FEW_CELLS = 1 << 22

# For a fit that reads its rows many times: if they are slow to read and have at most `most` cells,
# keep a copy of the working rows in `keep`. X's cells, metric and scale must not change afterwards.
cdef Status keep_working(Matrix* X, Py_ssize_t most, Scratch* keep) noexcept nogil

# Copy one working row into `out`.
cdef void copy_row(const Matrix* X, Py_ssize_t row, double* out) noexcept nogil

# Complete a working row so that it can be a centre: with `filler`'s cells, or on the sphere zeros.
cdef void fill_missing(const Matrix* X, double* row, const double* filler) noexcept nogil

# `copy_row`, then `fill_missing`.
cdef void copy_filled_row(
    const Matrix* X, Py_ssize_t row, const double* filler, double* out
) noexcept nogil

# Bring a centre back to the unit sphere if the metric is spherical. False if it has no direction.
cdef bint project(const Matrix* X, double* center) noexcept nogil

# Centres from the caller's units to working units, and back. `out` may be `centers`.
cdef bint to_working(
    const Matrix* X, const double* centers, Py_ssize_t k, double* out
) noexcept nogil
cdef void from_working(
    const Matrix* X, const double* centers, Py_ssize_t k, double* out
) noexcept nogil


cdef inline bint slow_to_read(const Matrix* X) noexcept nogil:
    return X.column_stride != 1 or is_spherical(X.metric)


cdef inline Py_ssize_t rows_per_read(const Matrix* X) noexcept nogil:
    """How many rows to read at once: few enough to stay in cache, but whole cache lines of a
    column-major matrix."""
    return clamp(2048 // X.d, 16 if X.row_stride == 1 else 1, 512)
