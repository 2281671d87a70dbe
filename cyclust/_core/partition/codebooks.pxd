from libc.stdint cimport uint64_t

from cyclust._core.partition.grid cimport Grid
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef enum MapStart:
    PRINCIPAL_PLANE = 0
    SAMPLED_ROWS = 1
    RANDOM_VALUES = 2
    GIVEN_CODEBOOK = 3

# Set the rows and columns of a grid for `n` rows like those of X: about 5 sqrt(n) nodes, at most n
# and about 1,600, with sides in the ratio of the first two principal components, up to 2.
cdef Status default_shape(const Matrix* X, double n, Grid* grid, Run* run) noexcept nogil

# Fill a codebook, in working units, by any start but GIVEN_CODEBOOK.
cdef Status start_codebook(
    const Matrix* X, const Grid* grid, MapStart start, uint64_t seed, double* centers, Run* run
) noexcept nogil
