from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef enum Splitting:
    DIANA = 0
    MAXCUT = 1
    BISECTING = 2       # for the metrics that have centres

# The whole tree of a surveyed matrix without weights, as SciPy's (n - 1) x 4 matrix in the caller's
# units. NO_DISTANCE if a pair of rows has none; DEGENERATE if the heights do not fit a double.
cdef Status divisive(const Matrix* X, Splitting method, double* linkage, Run* run) noexcept nogil
