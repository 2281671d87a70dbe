"""Divisive clustering from start to finish: split, sort the splits by height, restore the units."""

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX

from cyclust._core.hierarchy.bisecting cimport bisect_all
from cyclust._core.hierarchy.division cimport Division, new_division, write_division
from cyclust._core.hierarchy.splinters cimport splinter_all
from cyclust._core.rows.pairs cimport from_working_distance
from cyclust._core.runtime.matrix cimport SQUARED_EUCLIDEAN, has_centers
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.status cimport BAD_ARGUMENT, DEGENERATE, OK


cdef bint usable(const Matrix* X, Splitting method) noexcept nogil:
    return (
        1 <= X.n <= INT32_MAX and not X.weights and DIANA <= method <= BISECTING
        and (method != BISECTING or has_centers(X.metric))
    )


cdef Status restore_units(Matrix X, Splitting method, double* linkage) noexcept nogil:
    cdef Py_ssize_t i
    cdef double working = 0, height = 0
    if method == BISECTING:
        X.metric = SQUARED_EUCLIDEAN
    for i in range(X.n - 1):
        working = linkage[4 * i + 2]
        height = linkage[4 * i + 2] = from_working_distance(&X, working)
    return OK if working == 0 or DBL_MIN <= height < INFINITY else DEGENERATE


cdef Status divisive(const Matrix* X, Splitting method, double* linkage, Run* run) noexcept nogil:
    if not usable(X, method):
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Division division = new_division(X.n, &scratch)
    cdef Status status
    if scratch.failed:
        return release(&scratch, OK)
    if method == BISECTING:
        status = bisect_all(X, &division, run)
    else:
        status = splinter_all(X, method == MAXCUT, &division, run)
    if status == OK:
        status = write_division(&division, linkage, run)
    if status == OK:
        status = restore_units(X[0], method, linkage)
    return release(&scratch, status)
