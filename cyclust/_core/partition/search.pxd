from libc.stdint cimport int32_t

from cyclust._core.kernels.nearest cimport Found, Probe
from cyclust._core.kernels.panels cimport Panels
from cyclust._core.partition.drift cimport Drift
from cyclust._core.rows.packing cimport Packed, Stage
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The kernel counts centres in float32.
cdef enum:
    MOST_CENTERS = 1 << 24

# One thread's space for a chunk of rows.
cdef struct Desk:
    Found found
    Panels gathered
    int32_t* open           # rows whose centre is not proved yet
    int32_t* close          # those of them that a screen left in doubt
    double* room            # for `two_nearest`

# Finds every row's nearest centre, again and again as the centres move.
cdef struct Search:
    const Packed* packed    # in float32
    Run* run
    int32_t* labels
    float* upper            # bounds on the distance to a row's centre, and to any other; or NULL
    float* lower
    bint bounded            # the bounds are those of the last search; clear it to renew them all
    Drift drift
    Probe all, movers
    const double* centers
    Py_ssize_t chunk, piece
    Stage* stages
    Desk* desks

# A row's two nearest centres, and its squared distances to them.
cdef struct TwoNearest:
    int32_t first, second
    double least, next

# By direct differences in float64, ties to the lowest label. The probe is aimed at the centres.
cdef TwoNearest two_nearest(
    const Packed* packed, Py_ssize_t row, const Probe* probe, const double* centers, double* room
) noexcept nogil

cdef Probe new_probe(Py_ssize_t capacity, Py_ssize_t d, Scratch* keep) noexcept nogil

# For up to `capacity` centres. With `remember`, which needs the rows kept packed, bounds are
# carried from one search to the next, and nothing else may write to `labels`.
cdef Search new_search(
    const Packed* packed, Py_ssize_t capacity, bint remember, int32_t* labels, Scratch* keep
) noexcept nogil

# Label the rows, from k centres in working units. The number may change between calls.
cdef Status find_nearest(Search* search, const double* centers, Py_ssize_t k) noexcept nogil

# The steps of `find_nearest`, for a search that remembers nothing and a caller that uses each chunk
# while it is in cache: set the centres, then label any `search.chunk` rows or fewer at a time.
cdef void aim_search(Search* search, const double* centers, Py_ssize_t k) noexcept nogil
cdef void label_chunk(void* search, Py_ssize_t first, Py_ssize_t count, int thread) noexcept nogil

# Label the rows once, with no packed copy, from centres in the caller's units.
cdef Status assign(
    const Matrix* X, const double* centers, Py_ssize_t k, int32_t* labels, Run* run
) noexcept nogil


cdef inline Py_ssize_t two_nearest_room(Py_ssize_t k, Py_ssize_t d) noexcept nogil:
    """In doubles: a squared distance to each centre, the row, and its float32 copy."""
    return k + d + (d + 1) // 2
