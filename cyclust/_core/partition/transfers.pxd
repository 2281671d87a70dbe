from cyclust._core.partition.lloyd cimport Lloyd
from cyclust._core.partition.search cimport Search
from cyclust._core.runtime.status cimport Status

# Improve the centres of `lloyd`, whose pass runs on `search`, until a sweep gains at most `tol` of
# the inertia.
cdef Status transfer_rows(Lloyd* lloyd, Search* search, double tol) noexcept nogil
