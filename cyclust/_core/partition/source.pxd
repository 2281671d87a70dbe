# Accumulate, then update: a fit loop sees its rows only through a pass.
#
# A pass reads a model and fills statistics. Both are flat arrays of doubles in the family's own
# layout, so they can travel to other processes. The family also says how statistics from two sets
# of rows merge, and what `request` means.

from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status

ctypedef Status (*Pass)(
    void* state, const double* model, Py_ssize_t k, int request, double* statistics
) noexcept nogil

cdef struct Source:
    Pass accumulate
    void* state
    # The width, metric, scale, origin and incompleteness that all the rows share. A fit loop reads
    # neither its cells nor its weights.
    const Matrix* frame
