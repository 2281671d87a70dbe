"""The indices of a clustering in steps: sums over each block of labelled rows, then their total."""

import numpy as np

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._bindings.validity cimport indices_of
from cyclust._core.kernels.records cimport Errors, record_size
from cyclust._core.rows.tally cimport Tally, new_tally, tally_errors, tally_sums
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.status cimport NO_MEMORY, Status
from cyclust._core.validity.labellings cimport Labellings, count_clusters
from cyclust._core.validity.scatter cimport Scatter, find_means
from cyclust._core.validity.silhouette cimport Widths, receive_sums
from cyclust._core.validity.sums cimport RowSums, sum_distances_from

from cyclust._bindings.blocks import check_block_labels

cdef struct Gathered:
    double* sums            # by scored row: distances, weights and sizes, each by slot
    Py_ssize_t n_slots


def sums_by_label(Rows rows, const int32_t[::1] labels, k, const double[:, ::1] means, Call call):
    """Each cluster's record or, about `means`, its Errors. The Errors' weights and sums add up."""
    check_block_labels(rows, labels.base, k)
    cdef Py_ssize_t count = k, size = sizeof(Errors) // sizeof(double)
    cdef double[:, ::1] sums = np.empty((k, record_size(&rows.matrix) if means is None else size))
    cdef Scratch scratch = new_scratch(&call.run)
    cdef Tally tally = new_tally(&rows.matrix, count, False, &scratch)
    cdef Status status = NO_MEMORY
    with nogil:
        if not scratch.failed and means is None:
            status = tally_sums(&tally, &labels[0], count, True, &sums[0, 0])
        elif not scratch.failed:
            status = tally_errors(
                &tally, &labels[0], &means[0, 0], count, <Errors*>&sums[0, 0], NULL
            )
    call.check(release(&scratch, status))
    return sums.base


def means_of(Rows frame, double[:, ::1] records):
    cdef double[:, ::1] means = np.empty((records.shape[0], frame.matrix.d))
    cdef Scatter found = Scatter(&frame.matrix, means.shape[0], &records[0, 0], &means[0, 0], NULL)
    find_means(&found)
    return means.base


def scatter(
    Rows frame, double[:, ::1] records, double[:, ::1] means, double[:, ::1] errors, wanted,
    Call call,
):
    """As `validity.scatter`, for clusters that all have weight, and without homogeneity."""
    cdef Scatter found = Scatter(
        &frame.matrix, records.shape[0], &records[0, 0], &means[0, 0], <Errors*>&errors[0, 0]
    )
    return indices_of(&found, NULL, set(wanted) - {"homogeneity"}, call)


cdef void gather(void* data, const RowSums* sums) noexcept nogil:
    cdef Gathered* gathered = <Gathered*>data
    cdef Py_ssize_t count = gathered.n_slots
    cdef double* out = gathered.sums + 3 * count * sums.place
    memcpy(out, sums.distances, count * sizeof(double))
    memcpy(out + count, sums.weights, count * sizeof(double))
    memcpy(out + 2 * count, sums.sizes, count * sizeof(double))


def distance_sums(
    Rows scored, Rows rows, const int32_t[:, ::1] labels, const Py_ssize_t[::1] ks, Call call
):
    """The RowSums of each scored row against a block, under each labelling. They add up."""
    for codes, k in zip(labels.base, ks):
        check_block_labels(rows, codes, k)
    cdef Labellings all = Labellings(&labels[0, 0], &ks[0], ks.shape[0])
    cdef const Py_ssize_t[::1] listed = np.arange(scored.n, dtype=np.intp)
    cdef double[:, ::1] sums = np.empty((scored.n, 3 * count_clusters(all)))
    cdef Gathered gathered = Gathered(&sums[0, 0], count_clusters(all))
    cdef Status status
    with nogil:
        status = sum_distances_from(
            &scored.matrix, &listed[0], scored.matrix.n, &rows.matrix, all, gather, &gathered,
            &call.run,
        )
    call.check(status)
    return sums.base


def silhouettes(
    Rows scored, const int32_t[:, ::1] labels, const Py_ssize_t[::1] ks, const double[:, ::1] sums
):
    """The width of each scored row under each labelling, from its sums against all the rows."""
    cdef Labellings all = Labellings(&labels[0, 0], &ks[0], ks.shape[0])
    cdef double[:, ::1] widths = np.empty((all.count, scored.n))
    cdef Widths job = Widths(&scored.matrix, all, scored.matrix.n, &widths[0, 0])
    cdef Py_ssize_t i, count = count_clusters(all)
    cdef RowSums row
    for i in range(scored.matrix.n):
        row = RowSums(i, i, &sums[i, 0], &sums[i, count], &sums[i, 2 * count])
        receive_sums(&job, &row)
    return widths.base
