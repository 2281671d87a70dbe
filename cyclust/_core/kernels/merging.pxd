from cyclust._core.kernels.linkages cimport Linkage, Merge
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run


cdef enum:
    SPARE_ROWS = 6

cdef struct MergingKernels:
    # Make all n - 1 merges of a symmetric matrix, which is overwritten: as spanning edges under
    # single linkage, children first under the other reducible ones, and else in their final order.
    # Under `unsquared` the cells are squared first. The rows are padded to whole tiles, and `spare`
    # has room for SPARE_ROWS of them.
    Status (*merge_square)(
        Linkage linkage, bint unsquared, double* cells, Py_ssize_t n, Py_ssize_t stride,
        double* spare, Merge* merges, Run* run,
    ) noexcept nogil
