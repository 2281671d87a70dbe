from libc.stdint cimport uint64_t

from cyclust._core.partition.grid cimport Grid
from cyclust._core.partition.schedule cimport Epoch, Schedule
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.random cimport Random
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef struct Online:
    const Matrix* X
    Run* run
    const Grid* grid
    bint bubble
    bint single             # float32 arithmetic still serves
    Random rng
    Py_ssize_t* order       # the rows of positive weight, as last shuffled
    Py_ssize_t count
    double mean_weight

# Test `keep.failed` afterwards.
cdef Online new_online(
    const Matrix* X, const Grid* grid, bint bubble, uint64_t seed, Scratch* keep
) noexcept nogil

# Show every row once, in a new order, to centres in working units.
cdef Status online_epoch(
    Online* online, const Schedule* schedule, Py_ssize_t number, double* centers, Epoch* epoch
) noexcept nogil
