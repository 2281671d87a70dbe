"""What the seeding sample and the measures need from one block of rows."""

import numpy as np

from libc.stdint cimport uint64_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.kernels.exact cimport Errors
from cyclust._core.partition cimport sampling
from cyclust._core.partition.assignment cimport statistics_in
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
