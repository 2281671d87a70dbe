"""Fuzzy c-means: the whole fit, memberships, and the pass for chunked rows."""

import numpy as np

from libc.stdint cimport int32_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._bindings.sources cimport CallbackSource
from cyclust._core.partition cimport fuzzy as core
from cyclust._core.partition.assignment cimport (
    ERRORS, FAR_ROWS, RECORDS, merge_statistics, statistics_size,
)
from cyclust._core.partition.sharing cimport FUZZY, fuzzy_memberships, in_float32, sharing_pass
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.status cimport TOO_FEW_ROWS, Status

from cyclust._bindings.calls import require_memory, too_few_rows

STARTS = {
    "k-means": core.FROM_KMEANS,
    "k-means++": core.FROM_KMEANS_PLUS_PLUS,
    "random": core.FROM_RANDOM_MEMBERSHIPS,
}


def estimate_fuzzifier(n, d):
    return core.estimate_fuzzifier(n, d)


cdef object new_memberships(Rows rows, k):
    dtype = np.dtype(np.float32 if in_float32(&rows.matrix) else np.float64)
    require_memory(rows.n * k * dtype.itemsize)
    return np.empty((rows.n, k), dtype)


cdef dict outcome(core.FuzzyFit* fit, centers, Status status, Call call):
    if status == TOO_FEW_ROWS:
        raise too_few_rows(len(centers), fit.distinct)
    call.check(status)
    return {
        "centers": centers, "m": fit.m, "objective": fit.objective, "n_iter": fit.n_iter,
        "converged": fit.converged, "collapsed": fit.collapsed, "advised_m": fit.advised_m,
    }


def fuzzy_cmeans(Rows rows, k, m, init, n_init, max_iter, tol, seed, Call call):
    """Return the fit's fields by name. `init` is a name or k centres; an `m` of 0 is chosen."""
    named = isinstance(init, str)
    memberships = new_memberships(rows, k)
    centers = np.empty((k, rows.matrix.d)) if named else np.array(init, order="C")
    cdef double[:, ::1] cells = centers
    cdef int32_t[::1] labels = np.empty(rows.matrix.n, np.int32)
    cdef unsigned char[:, ::1] shares = memberships.view(np.uint8)
    cdef core.FuzzyOptions options = core.FuzzyOptions(
        k, m, STARTS[init] if named else core.FROM_CENTERS, n_init, max_iter, tol, seed
    )
    cdef core.FuzzyFit fit = core.FuzzyFit(
        &cells[0, 0], &labels[0], &shares[0, 0], 0, 0, 0, False, False, 0, 0
    )
    cdef Status status
    with nogil:
        status = core.fuzzy_cmeans(&rows.matrix, &options, &fit, &call.run)
    found = outcome(&fit, centers, status, call)
    return found | {"labels": labels.base, "memberships": memberships}


def memberships(Rows rows, const double[:, ::1] centers, double m, Call call):
    found = new_memberships(rows, centers.shape[0])
    cdef unsigned char[:, ::1] out = found.view(np.uint8)
    cdef double objective = 0
    cdef Status status
    with nogil:
        status = fuzzy_memberships(
            &rows.matrix, &centers[0, 0], centers.shape[0], m, &out[0, 0], &objective, &call.run
        )
    call.check(status)
    return found


cdef inline int whole(int request) noexcept nogil:
    """A callback's statistics replace the loop's, so they must hold what it knew before too."""
    return request | RECORDS if request & FUZZY else RECORDS | ERRORS | request & FAR_ROWS


def chunk_pass(Rows rows, const double[::1] model, int request, Call call):
    """The statistics of some rows."""
    cdef Py_ssize_t k = (model.shape[0] - 1) // rows.matrix.d
    cdef double[::1] statistics = np.zeros(statistics_size(&rows.matrix, k))
    cdef int32_t[::1] labels = np.empty(1 if request & FUZZY else rows.matrix.n, np.int32)
    cdef Status status
    with nogil:
        status = sharing_pass(
            &rows.matrix, &model[0], k, whole(request), &statistics[0], &labels[0], &call.run
        )
    call.check(status)
    return statistics.base


def merge(Rows frame, k, int request, double[::1] into, const double[::1] later, double offset):
    merge_statistics(&frame.matrix, k, whole(request), &into[0], &later[0], offset)


def fuzzy_over(accumulate, Rows frame, init, m, max_iter, tol, bint renumber, Call call):
    """As `fuzzy_cmeans` without labels and memberships, with `accumulate(model, request)` as the
    pass."""
    centers = np.array(init, order="C")
    k = len(centers)
    cdef double[:, ::1] cells = centers
    cdef CallbackSource callback = CallbackSource(
        accumulate, frame, centers.size + 1, statistics_size(&frame.matrix, k), call
    )
    cdef Source source = callback.source()
    cdef core.FuzzyOptions options = core.FuzzyOptions(
        k, m, core.FROM_KMEANS if renumber else core.FROM_CENTERS, 1, max_iter, tol, 0
    )
    cdef core.FuzzyFit fit = core.FuzzyFit(&cells[0, 0], NULL, NULL, 0, 0, 0, False, False, 0, 0)
    cdef Status status
    with nogil:
        status = core.fuzzy_from_source(source, &options, &fit, &call.run)
    return outcome(&fit, centers, status, call)
