from libc.stdint cimport int32_t

# Rows packed for the tile, in one precision: panels of `lanes` rows, and each row's squared length
# over its observed cells. Both are padded with zeros to whole tiles.
cdef struct Panels:
    void* cells
    void* norms

cdef enum:
    STRETCH = 512           # columns to a list of missing cells

cdef struct PanelKernels:
    Py_ssize_t lanes, tile_rows, cell_bytes
    bint lists_gaps         # each tile's cells are followed by lists of the missing ones
    # Fill panel number `panel` with (row - origin), from `count` <= lanes row-major rows.
    void (*pack)(
        const double* rows, Py_ssize_t count, Py_ssize_t d, const double* origin,
        Panels target, Py_ssize_t panel,
    ) noexcept nogil
    # The same for `lanes` rows of the panels' own precision, `stride` cells apart, if the origin is
    # exact in that precision too. The rows are read where they lie.
    void (*pack_in_place)(
        const void* rows, Py_ssize_t stride, Py_ssize_t d, const double* origin, Panels target,
        Py_ssize_t panel,
    ) noexcept nogil
    # Copy the listed rows into dense tiles. Fastest when the list ascends.
    void (*gather)(
        Panels source, Py_ssize_t d, const int32_t* listed, Py_ssize_t count, Panels target
    ) noexcept nogil


cdef inline Py_ssize_t listing_size(Py_ssize_t d) noexcept nogil:
    """A row's room for lists, in doubles: 16 bits for each cell and each list, and a count."""
    return (d + d // STRETCH) // 4 + 2


cdef inline Py_ssize_t row_bytes(const PanelKernels* kernels, Py_ssize_t d) noexcept nogil:
    return (d + kernels.lists_gaps * listing_size(d)) * kernels.cell_bytes
