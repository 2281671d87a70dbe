from cyclust._core.hierarchy.dendrogram cimport Merge
from cyclust._core.hierarchy.rules cimport Linkage


cdef enum:
    SPARE_ROWS = 5

cdef struct MergingKernels:
    # Make all n - 1 merges of a symmetric matrix, which is overwritten. Its rows are whole cache
    # lines, and SPARE_ROWS more follow them.
    void (*merge_square)(
        Linkage linkage, bint spherical, double* cells, Py_ssize_t n, Py_ssize_t stride,
        Merge* merges,
    ) noexcept nogil
