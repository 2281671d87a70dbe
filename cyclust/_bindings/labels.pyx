"""Counting labels."""

from libc.stdint cimport int32_t

from cyclust._core.runtime.status cimport OK, Status
from cyclust._core.validity.labellings cimport count_labels


def add_counts(const int32_t[::1] labels, Py_ssize_t[::1] counts):
    cdef Status status
    with nogil:
        status = count_labels(&labels[0], labels.shape[0], counts.shape[0], &counts[0])
    if status != OK:
        raise ValueError(f"labels must lie from 0 to k - 1, which is {counts.shape[0] - 1}")
