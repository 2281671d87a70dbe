"""Working rows and centres."""

from libc.math cimport fabs, isnan
from libc.string cimport memcpy

from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.matrix cimport COSINE, is_spherical
from cyclust._core.runtime.memory cimport take_doubles
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef struct Copy:
    const Matrix* X
    double* working

exact = <const ExactKernels*>load_kernels("exact", F64)


cdef void copy_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef const Matrix* X = (<Copy*>data).X
    cdef Py_ssize_t first = index * rows_per_read(X)
    exact.read(X, first, min(rows_per_read(X), X.n - first), (<Copy*>data).working + first * X.d)


cdef Status keep_working(Matrix* X, Py_ssize_t most, Scratch* keep) noexcept nogil:
    if X.working or not slow_to_read(X) or X.n * X.d > most:
        return OK
    cdef Copy job = Copy(X, take_doubles(keep, X.n * X.d))
    if keep.failed:
        return NO_MEMORY
    cdef Status status = parallel_for(
        keep.run, copy_task, &job, ceil_div(X.n, rows_per_read(X)), 2.0 * X.n * X.d
    )
    X.working = job.working
    return status


cdef void copy_row(const Matrix* X, Py_ssize_t row, double* out) noexcept nogil:
    cdef const double* cells = exact.read(X, row, 1, out)
    if cells != out:
        memcpy(out, cells, X.d * sizeof(double))


cdef void copy_filled_row(
    const Matrix* X, Py_ssize_t row, const double* filler, double* out
) noexcept nogil:
    copy_row(X, row, out)
    fill_missing(X, out, filler)


cdef void fill_missing(const Matrix* X, double* row, const double* filler) noexcept nogil:
    cdef Py_ssize_t j
    if X.incomplete:
        for j in range(X.d):
            if isnan(row[j]):
                row[j] = 0 if is_spherical(X.metric) else filler[j]


cdef bint project(const Matrix* X, double* center) noexcept nogil:
    return not is_spherical(X.metric) or exact.normalize(center, X.d, X.metric != COSINE)


cdef bint on_sphere(const Matrix* X, const double* center) noexcept nogil:
    cdef double sum = 0, squares = 0
    cdef Py_ssize_t j
    for j in range(X.d):
        sum += center[j]
        squares += center[j] * center[j]
    return fabs(squares - 1) < 1e-12 and (X.metric == COSINE or fabs(sum) < 1e-12)


cdef bint to_working(
    const Matrix* X, const double* centers, Py_ssize_t k, double* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(k * X.d):
        out[i] = centers[i] * X.scale
    if is_spherical(X.metric):
        for i in range(k):
            # Fitted centres keep their bits, so that predicting repeats the fit's ties.
            if not on_sphere(X, out + i * X.d) and not project(X, out + i * X.d):
                return False
    return True


cdef void from_working(
    const Matrix* X, const double* centers, Py_ssize_t k, double* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(k * X.d):
        out[i] = centers[i] / X.scale
