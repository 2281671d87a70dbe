"""A linkage matrix as the core's Tree, and what can be read from it."""

import numpy as np

from libc.stdint cimport int32_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.hierarchy.cophenetic cimport cophenetic, cophenetic_correlation
from cyclust._core.hierarchy.cuts cimport BY_COUNT, BY_HEIGHT, BY_SIZE, CutRule, cut_tree
from cyclust._core.hierarchy.leaf_order cimport order_leaves
from cyclust._core.hierarchy.nodes cimport Tree, coefficient, read_tree
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.status cimport BAD_ARGUMENT, OK, Status

from cyclust._bindings.calls import require_memory

CUT_RULES = {"k": BY_COUNT, "height": BY_HEIGHT, "max_size": BY_SIZE}


cdef class Nodes:
    """A checked tree, for the length of one call."""

    cdef Tree tree
    cdef Scratch keep
    cdef Call call

    def __init__(self, const double[:, ::1] linkage, Call call):
        cdef Status status = BAD_ARGUMENT
        cdef const double* lines = &linkage[0, 0] if linkage.shape[0] else NULL
        self.call, self.keep = call, new_scratch(&call.run)
        if linkage.shape[1] == 4:
            with nogil:
                status = read_tree(&self.tree, lines, linkage.shape[0] + 1, &self.keep)
        if status == BAD_ARGUMENT:
            raise ValueError(
                "linkage is not a tree's matrix: each line must hold two earlier nodes that no "
                "other line uses, a finite height of at least 0, and the number of their rows"
            )
        call.check(status)

    def __dealloc__(self):
        release(&self.keep, OK)

    def leaves(self):
        return np.array(<Py_ssize_t[:self.tree.n]>self.tree.leaves, np.intp)

    def coefficient(self):
        return coefficient(&self.tree)

    def cut(self, str by, double limit):
        """The labels, and the number of clusters."""
        cdef int32_t[::1] labels = np.empty(self.tree.n, np.int32)
        cdef CutRule rule = CUT_RULES[by]
        cdef Py_ssize_t k = 0
        cdef Status status
        with nogil:
            status = cut_tree(&self.tree, rule, limit, &labels[0], &k, &self.call.run)
        self.call.check(status)
        return labels.base, k

    def ordered(self, Rows rows):
        """The linkage matrix in optimal leaf order."""
        cdef double[:, ::1] linkage = np.empty((self.tree.n, 4))
        cdef Status status
        with nogil:
            status = order_leaves(&self.tree, &rows.matrix, &linkage[0, 0], &self.call.run)
        self.call.check(status)
        return linkage.base[:self.tree.n - 1]

    def cophenetic(self):
        cdef Py_ssize_t n = self.tree.n
        require_memory(4.0 * n * (n - 1))
        cdef double[::1] distances = np.empty(n * (n - 1) // 2)
        cdef Status status
        if n > 1:
            with nogil:
                status = cophenetic(&self.tree, &distances[0], &self.call.run)
            self.call.check(status)
        return distances.base

    def cophenetic_correlation(self, Rows rows):
        cdef double correlation = 0
        cdef Status status
        with nogil:
            status = cophenetic_correlation(&self.tree, &rows.matrix, &correlation, &self.call.run)
        self.call.check(status)
        return correlation
