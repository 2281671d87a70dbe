from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# Point X at a float32 copy, held in `keep`, with each row's observed cells replaced by their ranks.
cdef Status replace_by_ranks(Matrix* X, Scratch* keep) noexcept nogil

# Spearman's distance between two rows of ranks, ranked afresh over the columns that they share.
# NaN if it is undefined. `counts` holds 4 (d + 1) numbers.
cdef double shared_rank_distance(
    const float* x, const float* y, Py_ssize_t d, int* counts
) noexcept nogil
