from libc.stdint cimport int32_t, uint64_t

from cyclust._core.partition.codebooks cimport MapStart
from cyclust._core.partition.grid cimport Grid
from cyclust._core.partition.schedule cimport Schedule
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef enum:
    MOST_AUTOMATIC_EPOCHS = 2000

# A negative number in `schedule` or `tol` asks for its default. Without a number of epochs,
# training goes on at the last radius and rate until `tol` is met.
cdef struct MapOptions:
    Grid grid
    bint online, bubble
    MapStart start
    Schedule schedule
    double tol
    uint64_t seed

# Distances are in the caller's units.
cdef struct MapFit:
    double* centers         # k x d; also the start, if that is given
    int32_t* labels
    double* hits            # k weights
    double* u_matrix        # k
    double* curve           # room for the epochs asked for, or for MOST_AUTOMATIC_EPOCHS
    double quantization_error, topographic_error
    Py_ssize_t n_iter
    bint converged

# The whole fit, on a surveyed matrix in memory.
cdef Status som(const Matrix* X, const MapOptions* options, MapFit* fit, Run* run) noexcept nogil

# Batch training over any source, from `fit.centers`. The labels are the source's affair.
cdef Status som_from_source(
    Source source, const MapOptions* options, MapFit* fit, Run* run
) noexcept nogil
