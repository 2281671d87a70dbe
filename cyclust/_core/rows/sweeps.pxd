from cyclust._core.rows.packing cimport Packed
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Distances from positions others_first.. to the tile at positions tile_first..:
# distances[i * width + j], for i < others_count and j < tile_count. There is room for others_count
# rounded up to `width`, and others_first is a multiple of it.
cdef struct Strip:
    const double* distances
    Py_ssize_t width
    Py_ssize_t others_first, others_count
    Py_ssize_t tile_first, tile_count
    bint mirrored           # the same pairs will not come again with their sides swapped

ctypedef void (*Visit)(void* job, const Strip* strip, int thread) noexcept nogil

# Visit every pair of positions. Pairs within a block come both ways round, and each row with
# itself; the rest come once, `mirrored`. Visits that run at the same time share no position, and
# each position meets the others in an order that depends on the data alone.
cdef Status sweep_pairs(const Packed* rows, Visit visit, void* job, Run* run) noexcept nogil

# Visit every position of `tiles` with every position of `others`, in ascending order of the
# latter. One thread makes all the visits of a tile, and it holds `block_rows` positions at a time.
cdef Status sweep_across(
    const Packed* tiles, const Packed* others, Visit visit, void* job, Run* run
) noexcept nogil

cdef Py_ssize_t block_rows(const Packed* rows) noexcept nogil
