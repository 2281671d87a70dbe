"""What the start of a fit over chunks needs from one block of rows."""

import numpy as np

from libc.stdint cimport int32_t, uint64_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.kernels.records cimport Errors
from cyclust._core.partition cimport sampling
from cyclust._core.partition.assignment cimport statistics_in
from cyclust._core.partition.mixture cimport expectation
from cyclust._core.partition.mixture.spread cimport pool_column
from cyclust._core.partition.seeding cimport KMEANS_PLUS_PLUS, seed_centers
from cyclust._core.rows.packing cimport Packed, keep_packed, new_packed
from cyclust._core.runtime.cpu cimport F32
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.random cimport Random, random_stream
from cyclust._core.runtime.status cimport OK, Status


def rough_centers(Rows rows, Py_ssize_t k, uint64_t seed, Call call):
    """k rows by k-means++, in working units. They repeat if fewer are distinct."""
    cdef double[:, ::1] centers = np.empty((k, rows.matrix.d))
    cdef Scratch scratch = new_scratch(&call.run)
    cdef Packed packed = new_packed(&rows.matrix, F32, NULL, rows.matrix.n)
    cdef Random rng = random_stream(seed, 0)
    cdef Status status
    with nogil:
        status = keep_packed(&packed, &scratch)
        if status == OK:
            status = seed_centers(&packed, KMEANS_PLUS_PLUS, k, &rng, &centers[0, 0], &call.run)
        status = release(&scratch, status)
    call.check(status)
    return centers.base


def cluster_errors(Rows frame, Py_ssize_t k, const double[::1] statistics):
    """Each cluster's weight and sum of squares, from the statistics of the k-means pass."""
    cdef Errors* errors = statistics_in(&statistics[0], &frame.matrix, k).errors
    return np.array([(errors[c].weight, errors[c].squares) for c in range(k)]).T.copy()


def draw_rows(
    Rows rows, const double[:, ::1] centers, const double[::1] by_cluster, double by_square,
    uint64_t seed, Py_ssize_t first, Call call,
):
    """The rows that `sampling.draw_rows` draws, and their weights. `centers` may be None."""
    cdef sampling.Odds odds = sampling.Odds(NULL, by_cluster.shape[0], &by_cluster[0], by_square)
    cdef double[::1] weights = np.empty(rows.matrix.n)
    cdef Status status
    if centers is not None:
        odds.centers = &centers[0, 0]
    with nogil:
        status = sampling.draw_rows(&rows.matrix, odds, seed, first, &weights[0], &call.run)
    call.check(status)
    drawn = np.flatnonzero(weights.base > 0)
    return drawn, weights.base[drawn]


def labelled_moments(
    Rows rows, const int32_t[::1] labels, const double[::1] model, int request, Call call
):
    """The mixture's pass, with labels in place of the memberships."""
    shape = expectation.gaussians_in(&model[0], rows.matrix.d)
    cdef double[::1] sums = np.zeros(expectation.statistics_size(shape.k, shape.d, shape.oriented))
    cdef Scratch scratch = new_scratch(&call.run)
    cdef expectation.Expectation state
    cdef Status status = OK
    check_block_labels(rows, labels.base, shape.k)
    with nogil:
        expectation.open_expectation(
            &state, &rows.matrix, shape.k, shape.oriented, shape.n_empty, &scratch
        )
        state.given = &labels[0]
        if not scratch.failed:
            status = expectation.expectation_source(&state).accumulate(
                &state, &model[0], shape.k, request, &sums[0]
            )
        status = release(&scratch, status)
    call.check(status)
    return sums.base


def pool_columns(const double[::1] census, double[:, ::1] means, double[::1] variances):
    """Move the means about which a census was taken to the true ones, and set the variances within
    the clusters. False if they were too far off to trust it."""
    cdef const double* records = &census[0] + <int>expectation.RECORDS
    cdef Py_ssize_t k = means.shape[0], d = means.shape[1]
    return all([pool_column(records, k, d, j, &means[0, 0], &variances[0]) for j in range(d)])


def check_block_labels(Rows rows, labels, k):
    """Lazy labels are computed again for each pass, so the core cannot take them on trust."""
    if len(labels) != rows.n or not 0 <= labels.min() <= labels.max() < k:
        raise ValueError("the labels have changed between two passes; compute or persist them")
