"""Distances that the caller computed. NaN marks a pair without one.

Negatives, asymmetry and a nonzero diagonal pass as rounding up to a millionth of the largest
distance, or a thousandth in float32: the errors of square roots of expanded squares.
"""

from libc.math cimport INFINITY, fabs, isnan

from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_zeros
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport BAD_DISTANCES, INFINITE_CELL, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    BAND = 32

cdef struct Finding:
    double peak, flaw
    bint incomplete

cdef struct Job:
    const Matrix* X
    Finding* findings       # one per band of rows


cdef inline void note(Finding* finding, double distance) noexcept nogil:
    finding.incomplete |= isnan(distance)
    if fabs(distance) > finding.peak:
        finding.peak = fabs(distance)
    if -distance > finding.flaw:
        finding.flaw = -distance


cdef inline void compare(Finding* finding, double a, double b) noexcept nogil:
    if isnan(a) != isnan(b):
        finding.flaw = INFINITY
    elif fabs(a - b) > finding.flaw:
        finding.flaw = fabs(a - b)


cdef void check_band(void* data, Py_ssize_t band, int thread) noexcept nogil:
    cdef const Matrix* X = (<Job*>data).X
    cdef Py_ssize_t n = X.n, first = band * BAND, stop = min(first + BAND, n), i, j
    cdef Finding finding = Finding(0, 0, False)
    if X.metric == CONDENSED:
        for i in range(condensed_index(n, first, first + 1), condensed_index(n, stop, stop + 1)):
            note(&finding, cell_at(X, i * X.column_stride))
    else:
        for j in range(first, n):
            for i in range(first, min(stop, j)):
                note(&finding, cell(X, i, j))
                compare(&finding, cell(X, i, j), cell(X, j, i))
        for i in range(first, stop):
            compare(&finding, cell(X, i, i), 0)
    (<Job*>data).findings[band] = finding


cdef Status check_distances(Matrix* X, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t band, bands = ceil_div(X.n, BAND)
    cdef Job job = Job(X, <Finding*>take_zeros(&scratch, bands, sizeof(Finding)))
    cdef double flaw = 0
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    cdef Status status = parallel_for(run, check_band, &job, bands, 2.0 * X.n * X.n)
    X.peak = 0
    for band in range(bands):
        X.peak = max(X.peak, job.findings[band].peak)
        flaw = max(flaw, job.findings[band].flaw)
        X.incomplete |= job.findings[band].incomplete
    if status == OK and X.peak == INFINITY:
        status = INFINITE_CELL
    elif status == OK and flaw > X.peak * (1e-3 if X.single else 1e-6):
        status = BAD_DISTANCES
    return release(&scratch, status)
