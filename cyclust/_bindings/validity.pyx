"""Indices of a clustering, from the rows."""

import numpy as np

from libc.math cimport NAN

from cyclust._bindings.rows cimport Rows, describe
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.status cimport OK, Status
from cyclust._core.validity cimport centers, fuzziness, neighbors, silhouette, stability
from cyclust._core.validity cimport dunn as extremes
from cyclust._core.validity cimport scatter as core
from cyclust._core.validity.labellings cimport Labellings, count_clusters

from cyclust._bindings.calls import require_memory


cdef Labellings labellings(
    Rows rows, const int32_t[:, ::1] labels, const Py_ssize_t[::1] ks
) except *:
    if labels.shape[0] != ks.shape[0] or labels.shape[1] != rows.matrix.n:
        raise ValueError("each labelling needs its k, and a label for each row")
    return Labellings(&labels[0, 0], &ks[0], ks.shape[0])


def silhouettes(Rows rows, labels, ks, const Py_ssize_t[::1] scored, Call call):
    """The width of each scored row (None: all), a row for each labelling."""
    cdef Labellings all = labellings(rows, labels, ks)
    cdef Py_ssize_t count = rows.matrix.n if scored is None else scored.shape[0]
    cdef const Py_ssize_t* listed = NULL
    cdef double[:, ::1] widths = np.empty((all.count, count))
    if scored is not None:
        listed = &scored[0]
    cdef Status status
    with nogil:
        status = silhouette.silhouettes(&rows.matrix, all, listed, count, &widths[0, 0], &call.run)
    call.check(status)
    return widths.base


def dunn(Rows rows, labels, ks, Call call):
    cdef Labellings all = labellings(rows, labels, ks)
    cdef double[::1] indices = np.empty(all.count)
    cdef Status status
    with nogil:
        status = extremes.dunn(&rows.matrix, all, &indices[0], &call.run)
    call.check(status)
    return indices.base


def connectivity(Rows rows, labels, ks, Py_ssize_t n_neighbors, Call call):
    cdef Labellings all = labellings(rows, labels, ks)
    cdef double[::1] sums = np.empty(all.count)
    cdef Status status
    with nogil:
        status = neighbors.connectivity(&rows.matrix, all, n_neighbors, &sums[0], &call.run)
    call.check(status)
    return sums.base


def mean_distances(Rows rows, labels, ks, Call call):
    """From each row to each cluster of each labelling."""
    cdef Labellings all = labellings(rows, labels, ks)
    require_memory(8.0 * rows.matrix.n * count_clusters(all))
    cdef double[:, ::1] means = np.empty((rows.matrix.n, count_clusters(all)))
    cdef Status status
    with nogil:
        status = stability.mean_distances(&rows.matrix, all, &means[0, 0], &call.run)
    call.check(status)
    return means.base


def scatter(Rows rows, const int32_t[::1] labels, Py_ssize_t k, wanted, Call call):
    """The sums of squares in working units, and the indices from the means. Those that cost more
    than the sums are NaN unless they are wanted, and so is all else if only separation is."""
    cdef bint means_alone = list(wanted) == ["separation"]
    cdef Scratch scratch = new_scratch(&call.run)
    cdef core.Scatter found
    cdef Status status
    with nogil:
        if means_alone:
            status = core.measure_means(&found, &rows.matrix, &labels[0], k, &scratch)
        else:
            status = core.measure_scatter(&found, &rows.matrix, &labels[0], k, &scratch)
    try:
        call.check(release(&scratch, status) if status != OK else OK)
        return indices_of(&found, &labels[0], wanted, call)
    finally:
        release(&scratch, OK)


cdef dict indices_of(const core.Scatter* found, const int32_t* labels, wanted, Call call):
    cdef Scratch scratch = new_scratch(&call.run)
    cdef double within = NAN, between = NAN, ratio = NAN, rivalry = NAN, spread = NAN
    cdef double distance = NAN
    cdef bint rivals = "davies_bouldin" in wanted, inner = "homogeneity" in wanted
    cdef bint outer = "separation" in wanted
    cdef Status status = OK
    with nogil:
        if found.errors:
            within, between = core.within_squares(found), core.between_squares(found)
            ratio = core.calinski_harabasz(found)
        if rivals:
            status = core.davies_bouldin(found, &rivalry, &scratch)
        if status == OK and inner:
            status = centers.homogeneity(found, labels, &spread, &scratch)
        if status == OK and outer:
            status = centers.separation(found, &distance, &scratch)
        status = release(&scratch, status)
    call.check(status)
    return {
        "within": within, "between": between, "calinski_harabasz": ratio, "davies_bouldin": rivalry,
        "homogeneity": spread, "separation": distance,
    }


def bezdek_index(memberships, bint entropy, Call call):
    """The partition entropy, or else the partition coefficient."""
    cdef Matrix shares = describe(memberships, "euclidean")
    cdef double index = 0
    cdef Status status
    with nogil:
        if entropy:
            status = fuzziness.partition_entropy(&shares, &index, &call.run)
        else:
            status = fuzziness.partition_coefficient(&shares, &index, &call.run)
    call.check(status)
    return index


def xie_beni(memberships, Rows rows, const double[:, ::1] points, double m, Call call):
    cdef Matrix shares = describe(memberships, "euclidean")
    cdef double index = 0
    cdef Status status
    with nogil:
        status = fuzziness.xie_beni(&shares, &rows.matrix, &points[0, 0], m, &index, &call.run)
    call.check(status)
    return index
