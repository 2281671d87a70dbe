from cyclust._core.kernels.bisection cimport Plane, Tally
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The workspace and the outcome of 2-means, for one cluster after another.
cdef struct TwoMeans:
    Run* run
    Plane plane
    double* counts          # the cluster's observed cells in each column
    double* beyond_sums     # as a Tally's, for the rows beyond the plane
    Tally* tallies          # one per chunk of rows
    double* buffers         # one per thread
    double squares          # out: the cluster's sum of squares
    Py_ssize_t count        # out: the rows beyond the plane; 0 or all if no plane parts them

# For clusters of X's rows, under the Euclidean metric. Test `keep.failed` afterwards.
cdef TwoMeans new_two_means(const Matrix* X, Scratch* keep) noexcept nogil

# Set `beyond` to 0 or 1 for each of two rows or more.
cdef Status two_means(TwoMeans* fit, const Matrix* rows, char* beyond) noexcept nogil

# Whether one thread takes all these rows at once.
cdef bint is_one_chunk(const Matrix* rows) noexcept nogil
