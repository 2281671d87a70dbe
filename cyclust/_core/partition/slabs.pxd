from cyclust._core.kernels.panels cimport Panels
from cyclust._core.rows.packing cimport Packed, Stage
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.sizes cimport round_up
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Consecutive packed rows, from position `first`.
cdef struct Block:
    Panels panels
    const void* weights     # in the panels' precision; 1 if unweighted, 0 for rows that pad a tile
    Py_ssize_t first, count
    int thread              # indexes per-thread scratch memory

# Add a block's statistics to `sums`, which no other thread is using.
ctypedef void (*AddBlock)(void* job, const Block* block, double* sums) noexcept nogil

cdef struct Slabs:
    const Packed* packed    # with or without a kept copy
    Run* run
    Py_ssize_t block_rows   # the most rows in a block: whole tiles
    Py_ssize_t count, slab_rows
    Py_ssize_t size         # of the statistics; the caller may lower it between passes
    double* sums            # by slab
    Stage* stages
    char* weights           # by thread

# For `size` statistics, which may be 0, and blocks of about `block_rows` rows. For the same bits on
# any number of threads, neither may depend on that number. Test `keep.failed` afterwards.
cdef Slabs new_slabs(
    const Packed* packed, Py_ssize_t block_rows, Py_ssize_t size, Scratch* keep
) noexcept nogil

# Call `add` on every block, and set `statistics` to the total. `row_cycles` estimates a row's cost.
cdef Status sum_slabs(
    Slabs* slabs, AddBlock add, void* job, double row_cycles, double* statistics
) noexcept nogil


cdef inline Py_ssize_t kept_apart(Py_ssize_t size) noexcept nogil:
    """The bytes from one thread's scratch memory to the next's. Prefetchers run past the end of a
    buffer, and would keep stealing the lines that its neighbour is writing."""
    return round_up(size, 64) + 4096
