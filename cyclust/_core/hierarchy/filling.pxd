from cyclust._core.hierarchy.members cimport Members
from cyclust._core.hierarchy.rules cimport Linkage
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Write the lower triangle of the distances between clusters, squared if the linkage asks for it.
# NO_DISTANCE if a pair of rows has none.
cdef Status fill_triangle(
    const Matrix* X, Linkage linkage, const Members* members, double* cells, Run* run
) noexcept nogil
