"""One labelling against others. A labelling is a `Labels`, in which every cluster has a row."""

import numpy as np

from libc.stdint cimport int32_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.status cimport OK, Status
from cyclust._core.validity cimport consensus, matching, overlap, stability
from cyclust._core.validity.overlap cimport Labelling

from cyclust._bindings.calls import require_memory


cdef Labelling labelling(labels, Py_ssize_t n) except *:
    cdef const int32_t[::1] codes = labels.codes
    if codes.shape[0] != n:
        raise ValueError("the labellings must be of the same rows")
    return Labelling(&codes[0], labels.k)


cdef class Overlap:
    """The contingency table of two labellings, for use within one call."""

    cdef overlap.Overlap table
    cdef Scratch keep
    cdef Call call

    def __init__(self, first, second, Call call):
        cdef Py_ssize_t n = len(first.codes)
        cdef Labelling a = labelling(first, n), b = labelling(second, n)
        cdef Status status
        self.call, self.keep = call, new_scratch(&call.run)
        with nogil:
            status = overlap.cross(&self.table, a, b, n, &self.keep)
        call.check(status)

    def __dealloc__(self):
        release(&self.keep, OK)

    def counts(self):
        require_memory(8.0 * self.table.k_a * self.table.k_b)
        cdef Py_ssize_t[:, ::1] counts = np.zeros((self.table.k_a, self.table.k_b), np.intp)
        cdef overlap.Cell cell
        for cell in self.table.cells[:self.table.n_cells]:
            counts[cell.a, cell.b] = <Py_ssize_t>cell.size
        return counts.base

    def adjusted_rand(self):
        return overlap.adjusted_rand(&self.table)

    def normalized_mutual_information(self):
        return overlap.normalized_mutual_information(&self.table)

    def parted_pairs(self):
        return overlap.parted_pairs(&self.table)

    def matched_accuracy(self):
        cdef double share = 0
        cdef Status status
        with nogil:
            status = matching.matched_accuracy(&self.table, &share, &self.keep)
        self.call.check(status)
        return share

    def redundancy(self):
        """The observed and the expected sum, where the first labelling gives the groups."""
        cdef double observed = 0, expected = 0
        cdef Status status
        with nogil:
            status = overlap.redundancy(&self.table, &observed, &expected, &self.keep)
        self.call.check(status)
        return observed, expected


def change(Rows rows, full, reduced, Py_ssize_t column, Call call):
    """The figure of merit, APN and ADM, by name."""
    cdef Labelling a = labelling(full, rows.matrix.n), b = labelling(reduced, rows.matrix.n)
    cdef stability.Change found
    cdef Status status
    with nogil:
        status = stability.measure_change(&rows.matrix, a, b, column, &found, &call.run)
    call.check(status)
    return found


def average_distance(const double[:, :] means, full, reduced, Call call):
    """`means` has a column for each cluster of `full`; its rows need not be adjacent."""
    cdef Py_ssize_t n = means.shape[0], stride = means.strides[0] // 8
    cdef Labelling a = labelling(full, n), b = labelling(reduced, n)
    cdef double average = 0
    cdef Status status
    with nogil:
        status = stability.average_distance(&means[0, 0], stride, n, a, b, &average, &call.run)
    call.check(status)
    return average


def consensus_matrix(const int32_t[:, ::1] labels, Call call):
    """The matrix, its distribution function and the area under it, from a row for each resample."""
    cdef Py_ssize_t n = labels.shape[1]
    cdef float[:, ::1] matrix = np.empty((n, n), np.float32)
    cdef double[::1] cdf = np.empty(consensus.BINS + 1)
    cdef double area = 0
    cdef Status status
    with nogil:
        status = consensus.consensus_matrix(
            &labels[0, 0], labels.shape[0], n, &matrix[0, 0], &cdf[0], &area, &call.run
        )
    call.check(status)
    return matrix.base, cdf.base, area
