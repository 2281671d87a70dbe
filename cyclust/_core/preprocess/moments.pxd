from cyclust._core.kernels.lines cimport Lines
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# By line, over its observed cells times its scale. Their mean is pivot + offset, and 0 if there are
# none. The pivot is one of them, so a flat line has exact zeros for its offset and squares.
cdef struct Moments:
    double* counts
    double* scales      # a power of two that keeps squares in range
    double* pivots
    double* offsets
    double* squares     # the sum of the squared deviations from the mean

# INFINITE_CELL if there is one.
cdef Status find_moments(const Lines* X, Moments out, Run* run) noexcept nogil
