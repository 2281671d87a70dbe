"""Labels as the measures take them.

Sorted by their labels, the rows form runs that every labelling treats alike. A sweep reduces a run
in registers and only then tells the labellings, so many of them cost little more than one.
"""

from cyclust._core.runtime.memory cimport take_indices, take_zeros
from cyclust._core.runtime.status cimport BAD_ARGUMENT, OK


cdef Status check_labels(const int32_t* labels, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t i
    cdef int outside = not 1 <= k <= n
    for i in range(n):
        outside |= <unsigned>labels[i] >= <unsigned>k
    return BAD_ARGUMENT if outside else OK


cdef Status check_labellings(Labellings all, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t level
    for level in range(all.count):
        if check_labels(all.labels + level * n, n, all.ks[level]) != OK:
            return BAD_ARGUMENT
    return OK if all.count > 0 else BAD_ARGUMENT


cdef Status count_labels(
    const int32_t* labels, Py_ssize_t n, Py_ssize_t k, Py_ssize_t* counts
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        if <size_t>labels[i] >= <size_t>k:
            return BAD_ARGUMENT
        counts[labels[i]] += 1
    return OK


cdef Py_ssize_t* sort_by_labels(Labellings all, Py_ssize_t n, Scratch* keep) noexcept nogil:
    """A counting sort on each labelling, from the last."""
    cdef Py_ssize_t* order = take_indices(keep, n)
    cdef Py_ssize_t* sorted = take_indices(keep, n)
    cdef Py_ssize_t* starts
    cdef const int32_t* labels
    cdef Py_ssize_t level, i
    for level in range(all.count - 1, -1, -1):
        starts = <Py_ssize_t*>take_zeros(keep, all.ks[level] + 1, sizeof(Py_ssize_t))
        if keep.failed:
            return NULL
        labels = all.labels + level * n
        for i in range(n):
            starts[labels[i] + 1] += 1
            if level == all.count - 1:
                order[i] = i
        for i in range(all.ks[level]):
            starts[i + 1] += starts[i]
        for i in range(n):
            sorted[starts[labels[order[i]]]] = order[i]
            starts[labels[order[i]]] += 1
        order, sorted = sorted, order
    return order


cdef char* run_ends(
    Labellings all, const Py_ssize_t* order, Py_ssize_t n, Scratch* keep
) noexcept nogil:
    cdef char* ends = <char*>take_zeros(keep, n, 1)
    cdef const int32_t* labels
    cdef Py_ssize_t level, i
    if keep.failed:
        return NULL
    for level in range(all.count):
        labels = all.labels + level * n
        for i in range(n - 1):
            ends[i] |= labels[order[i]] != labels[order[i + 1]]
    ends[n - 1] = True
    return ends
