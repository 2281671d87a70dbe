# Cell (i, j) is cells[i * down + j * across].
cdef struct View:
    double* cells
    Py_ssize_t down, across

cdef enum:
    PATCH = 128             # the most rows of one product; also its depth at a time
    PATCH_ROOM = PATCH * (PATCH + 64)

cdef struct MinPlusKernels:
    # out[i, j] = the least a[i, k] + b[k, j] over k < depth. `workspace` holds PATCH_ROOM doubles,
    # which have all been written before.
    void (*multiply)(
        View a, View b, View out, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t depth,
        double* workspace,
    ) noexcept nogil


cdef inline Py_ssize_t patch_columns(Py_ssize_t rows) noexcept nogil:
    """The most columns of one product."""
    return PATCH if rows > 8 else 8 * PATCH


cdef inline View view_from(View view, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return View(view.cells + i * view.down + j * view.across, view.down, view.across)


cdef inline View transposed(View view) noexcept nogil:
    return View(view.cells, view.across, view.down)
