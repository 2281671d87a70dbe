"""k-means: the whole fit, what centres say of rows, and the pass for chunked rows."""

import numpy as np

from libc.stdint cimport int32_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._bindings.sources cimport CallbackSource
from cyclust._core.kernels.records cimport Errors
from cyclust._core.partition cimport kmeans as core
from cyclust._core.partition cimport search
from cyclust._core.partition.assignment cimport (
    ERRORS, FAR_ROWS, RECORDS, assignment_pass, measure_inertia, merge_statistics, statistics_size,
)
from cyclust._core.partition.seeding cimport (
    FARTHEST_FIRST, GIVEN_CENTERS, KMEANS_PLUS_PLUS, RANDOM_ROWS,
)
from cyclust._core.partition.sharing cimport center_distances
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport TOO_FEW_ROWS, Status

from cyclust._bindings.calls import require_memory, too_few_rows

SEEDINGS = {"k-means++": KMEANS_PLUS_PLUS, "random": RANDOM_ROWS, "farthest": FARTHEST_FIRST}
TOL = 1e-8
ERRORS_ALONE = ERRORS   # the request for no more than each cluster's errors


cdef tuple outcome(core.KMeansFit* fit, Py_ssize_t k, Status status, Call call):
    if status == TOO_FEW_ROWS:
        raise too_few_rows(k, fit.distinct)
    call.check(status)
    return fit.inertia, fit.n_iter, fit.converged


def kmeans(Rows rows, k, init, n_init, refine, max_iter, tol, seed, Call call):
    """Return labels, centers, inertia, n_iter and converged. `init` is a name or k centres."""
    named = isinstance(init, str)
    centers = np.empty((k, rows.matrix.d)) if named else np.array(init, order="C")
    labels = np.empty(rows.matrix.n, np.int32)
    cdef double[:, ::1] center_cells = centers
    cdef int32_t[::1] label_cells = labels
    cdef core.KMeansOptions options = core.KMeansOptions(
        k, SEEDINGS[init] if named else GIVEN_CENTERS, n_init, refine, max_iter,
        TOL if tol is None else tol, seed,
    )
    cdef core.KMeansFit fit = core.KMeansFit(&center_cells[0, 0], &label_cells[0], 0, 0, False, 0)
    cdef Status status
    with nogil:
        status = core.kmeans(&rows.matrix, &options, &fit, &call.run)
    return labels, centers, *outcome(&fit, k, status, call)


def assign(Rows rows, const double[:, ::1] centers, Call call):
    cdef const Matrix* X = &rows.matrix
    cdef int32_t[::1] labels = np.empty(X.n, np.int32)
    cdef Status status
    with nogil:
        status = search.assign(X, &centers[0, 0], centers.shape[0], &labels[0], &call.run)
    call.check(status)
    return labels.base


def distances(Rows rows, const double[:, ::1] centers, Call call):
    """From each row to each centre."""
    cdef const Matrix* X = &rows.matrix
    require_memory(8.0 * X.n * centers.shape[0])
    cdef double[:, ::1] out = np.empty((X.n, centers.shape[0]))
    cdef Status status
    with nogil:
        status = center_distances(X, &centers[0, 0], centers.shape[0], &out[0, 0], &call.run)
    call.check(status)
    return out.base


def inertia(Rows rows, const double[:, ::1] centers, Call call):
    cdef const Matrix* X = &rows.matrix
    cdef double found = 0
    cdef Status status
    with nogil:
        status = measure_inertia(X, &centers[0, 0], centers.shape[0], &found, &call.run)
    call.check(status)
    return found


def chunk_pass(Rows rows, const double[::1] model, int request, Call call):
    """The statistics of some rows. Parts that are not requested are zero."""
    cdef Py_ssize_t k = model.shape[0] // rows.matrix.d
    cdef double[::1] statistics = np.zeros(statistics_size(&rows.matrix, k))
    cdef int32_t[::1] labels = np.empty(rows.matrix.n, np.int32)
    cdef Status status
    with nogil:
        status = assignment_pass(
            &rows.matrix, &model[0], k, request, &statistics[0], &labels[0], &call.run
        )
    call.check(status)
    return statistics.base


def merge(Rows frame, k, int request, double[::1] into, const double[::1] later, double offset):
    merge_statistics(&frame.matrix, k, request, &into[0], &later[0], offset)


def _keeping_known_parts(accumulate, Rows frame, Py_ssize_t k):
    """A callback's statistics replace the loop's, which expects the parts not requested to stay."""
    known = np.zeros(statistics_size(&frame.matrix, k))
    records = 1 + k * (sizeof(Errors) // sizeof(double))
    far_rows = len(known) - k * frame.matrix.d
    parts = {
        ERRORS: slice(1, records),
        RECORDS: slice(records, far_rows),
        FAR_ROWS: slice(far_rows, None),
    }

    def update(model, request):
        summed = accumulate(model, request)
        for flag, part in parts.items():
            if request & flag:
                known[part] = summed[part]
        return known

    return update


def lloyd_over(accumulate, Rows frame, init, max_iter, tol, bint renumber, Call call):
    """Return centers, inertia, n_iter and converged. The pass is `accumulate(model, request)`."""
    centers = np.array(init, order="C")
    k = len(centers)
    cdef double[:, ::1] cells = centers
    cdef CallbackSource callback = CallbackSource(
        _keeping_known_parts(accumulate, frame, k), frame, centers.size,
        statistics_size(&frame.matrix, k), call
    )
    cdef Source source = callback.source()
    cdef core.KMeansOptions options = core.KMeansOptions(
        k, KMEANS_PLUS_PLUS if renumber else GIVEN_CENTERS, 1, False, max_iter, tol, 0
    )
    cdef core.KMeansFit fit = core.KMeansFit(&cells[0, 0], NULL, 0, 0, False, 0)
    cdef Status status
    with nogil:
        status = core.kmeans_from_source(source, &options, &fit, &call.run)
    return centers, *outcome(&fit, k, status, call)
