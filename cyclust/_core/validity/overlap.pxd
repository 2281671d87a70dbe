from libc.stdint cimport int32_t

from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

cdef struct Labelling:
    const int32_t* labels
    Py_ssize_t k

# The rows that cluster `a` of one labelling shares with cluster `b` of the other.
cdef struct Cell:
    int32_t a, b
    double size

# The cells of a contingency table that are not empty, in order of `a`.
cdef struct Overlap:
    Py_ssize_t n, k_a, k_b, n_cells
    Cell* cells
    double* sizes_a
    double* sizes_b

# The arrays live in `keep`.
cdef Status cross(
    Overlap* overlap, Labelling a, Labelling b, Py_ssize_t n, Scratch* keep
) noexcept nogil

cdef double adjusted_rand(const Overlap* overlap) noexcept nogil
cdef double normalized_mutual_information(const Overlap* overlap) noexcept nogil

# The mean over the rows of the share of the pairs in their first cluster that the second
# labelling parts, and of the share of that cluster's rows that it puts elsewhere than them.
cdef double parted_pairs(const Overlap* overlap) noexcept nogil
cdef double non_overlap(const Overlap* overlap) noexcept nogil

# Over the groups `a` of two rows or more, the sum of (clusters `b` spanned) / size, and its
# expectation for random groups of the same sizes.
cdef Status redundancy(
    const Overlap* overlap, double* observed, double* expected, Scratch* keep
) noexcept nogil
