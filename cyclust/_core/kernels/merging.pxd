from cyclust._core.kernels.linkages cimport Linkage, Merge
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run


cdef enum:
    SPARE_ROWS = 5

cdef struct MergingKernels:
    # Make all n - 1 merges of a symmetric matrix, which is overwritten. Its rows are whole cache
    # lines, and SPARE_ROWS more follow them.
    Status (*merge_square)(
        Linkage linkage, bint spherical, double* cells, Py_ssize_t n, Py_ssize_t stride,
        Merge* merges, Run* run,
    ) noexcept nogil
