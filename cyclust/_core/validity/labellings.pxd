from libc.stdint cimport int32_t

from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# Several labellings of the same rows: labels[l * n + i] lies in 0..ks[l]-1.
cdef struct Labellings:
    const int32_t* labels
    const Py_ssize_t* ks
    Py_ssize_t count

# BAD_ARGUMENT unless the labels lie in 0..k-1.
cdef Status check_labels(const int32_t* labels, Py_ssize_t n, Py_ssize_t k) noexcept nogil
cdef Status check_labellings(Labellings all, Py_ssize_t n) noexcept nogil

# Add to each of k counts the number of rows with that label, unless the labels are out of range.
cdef Status count_labels(
    const int32_t* labels, Py_ssize_t n, Py_ssize_t k, Py_ssize_t* counts
) noexcept nogil

# The rows in order of their labels, the first labelling first. NULL if memory ran out.
cdef Py_ssize_t* sort_by_labels(Labellings all, Py_ssize_t n, Scratch* keep) noexcept nogil

# For each position of `order`, whether the next has other labels. NULL if memory ran out.
cdef char* run_ends(
    Labellings all, const Py_ssize_t* order, Py_ssize_t n, Scratch* keep
) noexcept nogil


cdef inline Py_ssize_t count_clusters(Labellings all) noexcept nogil:
    cdef Py_ssize_t level, count = 0
    for level in range(all.count):
        count += all.ks[level]
    return count
