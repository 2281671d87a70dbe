from cyclust._core.kernels.lines cimport Formula, Lines, Range
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Fill `out`, a table of X's type and layout. Under LOGARITHM, `seen` is the range of X's cells.
cdef Status transform_lines(
    const Lines* X, Formula formula, void* out, Range* seen, Run* run
) noexcept nogil
