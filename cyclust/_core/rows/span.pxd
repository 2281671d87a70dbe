from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# Set `span` to a surveyed n x n matrix whose rows lie as X's complete working rows do, to about
# five digits of the least distance. DEGENERATE if the distances differ too much in size for that.
cdef Status span_rows(const Matrix* X, Matrix* span, Scratch* keep) noexcept nogil
