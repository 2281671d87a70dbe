from cyclust._core.kernels.panels cimport PanelKernels, Panels, row_bytes
from cyclust._core.runtime.cpu cimport Precision
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# Working rows as the tile reads them: (row - origin), in panels. They are packed once and kept, or
# packed again, a block at a time, whenever they are asked for.
cdef struct Packed:
    const Matrix* X
    const Py_ssize_t* order     # position p holds row order[p]; NULL for all rows as they stand
    Py_ssize_t n                # positions
    const double* origin        # X.origin, unless the caller sets another before packing
    const PanelKernels* kernels
    Panels kept                 # cells are NULL if there is no copy

# One thread's space for a block of packed rows.
cdef struct Stage:
    Panels panels
    double* rows                # a panel's worth of row-major working rows

cdef const PanelKernels* panel_kernels(Precision precision) noexcept nogil

cdef Packed new_packed(
    const Matrix* X, Precision precision, const Py_ssize_t* order, Py_ssize_t n
) noexcept nogil

# Pack every row now, into `keep`.
cdef Status keep_packed(Packed* packed, Scratch* keep) noexcept nogil

# Room for `count` rows, padded to whole tiles.
cdef Panels take_panels(const Packed* packed, Py_ssize_t count, Scratch* scratch) noexcept nogil

# A stage for each thread, for blocks of up to `count` rows; nearly free if the rows are kept.
cdef Stage* take_stages(const Packed* packed, Py_ssize_t count, Scratch* scratch) noexcept nogil

# Positions first..first+count, from the copy or packed onto `stage`. `first` starts a tile.
cdef Panels panels_at(
    const Packed* packed, Py_ssize_t first, Py_ssize_t count, Stage* stage
) noexcept nogil


cdef inline Py_ssize_t row_at(const Packed* packed, Py_ssize_t position) noexcept nogil:
    return packed.order[position] if packed.order else position


cdef inline Panels panels_from(
    const Packed* packed, Panels panels, Py_ssize_t first
) noexcept nogil:
    """Skip `first` rows, a whole number of panels."""
    return Panels(
        <char*>panels.cells + first * row_bytes(packed.kernels, packed.X.d),
        <char*>panels.norms + first * packed.kernels.cell_bytes,
    )
