from cyclust._core.kernels.strips cimport Unsettled

cdef enum:
    MOST_RERANKED = 8192    # columns
    RERANKING_ROOM = 230    # doubles for each column

# Some rows of doubled ranks, as `replace_by_ranks` leaves them.
cdef struct Ranks:
    const float* cells
    const Py_ssize_t* order     # position p holds row order[p]; NULL for the rows as they stand
    Py_ssize_t first, count     # positions

cdef struct RerankingKernels:
    # Fill a strip with Spearman's distances. It is done with `spare` before it settles any.
    void (*measure)(
        Ranks others, Ranks tile, Py_ssize_t d, Unsettled strip, double* spare
    ) noexcept nogil
