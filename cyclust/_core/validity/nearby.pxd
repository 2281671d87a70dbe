from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.sweeps cimport Visit
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Rows in tiles of near ones, under a binary tree of boxes. Node 1 is the root, node i has the
# children 2i and 2i + 1, and a leaf has one tile or none.
cdef struct Nearby:
    const Matrix* X
    Packed rows
    Py_ssize_t width, tiles
    int depth
    double* boxes           # by node: d lows, then d highs

# Whether the metric has such boxes, and the rows are enough for their columns to repay them.
cdef bint boxes_pay(const Matrix* X) noexcept nogil

cdef Status open_nearby(Nearby* tree, const Matrix* X, Scratch* keep) noexcept nogil

# Visit each tile with every tile that may have a row within the bound of one of its positions,
# itself first. One thread makes all the visits of a tile, and they may lower its bounds.
cdef Status sweep_nearby(
    const Nearby* tree, const double* bounds, Visit visit, void* job, Run* run
) noexcept nogil
