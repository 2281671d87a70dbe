from libc.stdint cimport int32_t

from cyclust._core.rows.packing cimport Packed, Stage
from cyclust._core.rows.pairs cimport Block
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef enum:
    MOST_FETCHED = 32
    SLOTS = 96
    ABSENT = -1

# Rows of the distance matrix of some members, which are named by their *places* in the list that
# opened the cache. It points into itself, so it must not be moved.
cdef struct RowCache:
    Matrix X
    Packed members
    Run* run
    bint whole                  # every row is there, and stays
    double* rows
    Py_ssize_t stride
    Py_ssize_t fetched          # rows measured so far
    Py_ssize_t used             # rows forgotten since the last fetch
    int32_t* slots              # of each place, or ABSENT
    int32_t[SLOTS] places       # of each slot, or ABSENT
    Py_ssize_t[SLOTS] arrivals  # `fetched` when the slot was filled; 0 if it is free
    # For `fetch_rows`:
    Packed wanted
    Block block
    Stage* wanted_stage
    Stage* stages
    double* workspaces

# NO_DISTANCE if the cache is whole and a pair has none.
cdef Status open_cache(
    RowCache* cache, const Matrix* X, const Py_ssize_t* members, Py_ssize_t count, Scratch* keep
) noexcept nogil

# How many rows are worth fetching at once.
cdef Py_ssize_t batch_size(const RowCache* cache) noexcept nogil

# Measure the rows of up to MOST_FETCHED absent places, in exchange for the oldest.
cdef Status fetch_rows(RowCache* cache, const int32_t* places, Py_ssize_t count) noexcept nogil


cdef inline const double* cached_row(const RowCache* cache, Py_ssize_t place) noexcept nogil:
    """The distances from one member to all, or NULL if they have to be fetched."""
    cdef Py_ssize_t slot = place if cache.whole else cache.slots[place]
    return NULL if slot == ABSENT else cache.rows + slot * cache.stride


cdef inline void forget_row(RowCache* cache, Py_ssize_t place) noexcept nogil:
    if not cache.whole:
        cache.used += 1
        cache.places[cache.slots[place]] = ABSENT
        cache.arrivals[cache.slots[place]] = 0
        cache.slots[place] = ABSENT
