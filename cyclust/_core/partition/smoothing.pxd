from cyclust._core.kernels.maps cimport MapKernels
from cyclust._core.partition.grid cimport Grid
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# One thread's list of records and their factors, their blend, and its mean.
cdef struct Palette:
    const double** sources
    double* factors
    Py_ssize_t count
    double* blend
    double* mean

cdef struct Smoother:
    const Matrix* frame
    Run* run
    const Grid* grid
    bint bubble
    double* down            # the Gaussian, by rows apart
    double* across          # ... and by half steps apart
    double* columns         # for each node, its column's records blended: even rows, then odd ones
    double* moves           # by node
    Palette* palettes       # by thread

cdef const MapKernels* map_kernels(bint single) noexcept nogil

cdef Smoother new_smoother(
    const Matrix* frame, const Grid* grid, bint bubble, Scratch* keep
) noexcept nogil

# Move each node to the mean of the rows in `records`, weighted by the neighbourhood of the nodes
# that won them. `moved` gets the sum of the squared moves.
cdef Status smooth(
    Smoother* smoother, const double* records, double radius, double* centers, double* moved
) noexcept nogil
