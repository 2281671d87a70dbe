"""Turn rows into the panels that the tile reads, and gather scattered rows into dense tiles."""

from cpython.pycapsule cimport PyCapsule_New
from libc.string cimport memset

from cyclust._core.kernels.filling cimport fill_panel, squared_lengths
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, TILE_PANELS, choose, equal, load, load_difference, load_first, load_indices,
    mask, permute, real, splat, store, transpose, vec,
)
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.sizes cimport ceil_div, round_up


cdef void pack(
    const double* rows, Py_ssize_t count, Py_ssize_t d, const double* origin,
    Panels target, Py_ssize_t panel,
) noexcept nogil:
    cdef real* cells = <real*>target.cells + panel * d * LANES
    fill_panel(rows, count, d, origin, cells)
    store(<real*>target.norms + panel * LANES, squared_lengths(cells, d))


cdef inline void pack_square(
    const real* rows, Py_ssize_t stride, int width, vec origin, real* cells
) noexcept nogil:
    cdef vec[MOST_LANES] square
    cdef int i
    for i in range(LANES):
        square[i] = load_first(rows + i * stride, width) - origin
    transpose(square)
    for i in range(LANES):
        if i < width:
            store(cells + i * LANES, square[i])


cdef void pack_in_place(
    const void* rows, Py_ssize_t stride, Py_ssize_t d, const double* origin, Panels target,
    Py_ssize_t panel,
) noexcept nogil:
    cdef real* cells = <real*>target.cells + panel * d * LANES
    cdef double[MOST_LANES] zeros
    cdef real[MOST_LANES] few
    cdef Py_ssize_t j, start
    if d < LANES:
        for j in range(LANES):
            few[j] = origin[j] if j < d else 0
        pack_square(<real*>rows, stride, d, load(few), cells)
    else:
        memset(zeros, 0, sizeof(zeros))
        for start from 0 <= start < d by LANES:
            j = min(start, d - LANES)
            pack_square(
                <real*>rows + j, stride, LANES, load_difference(origin + j, zeros),
                cells + j * LANES,
            )
    store(<real*>target.norms + panel * LANES, squared_lengths(cells, d))


cdef inline void blend(
    const real* source, const int32_t* places, mask wanted, bint fresh, Py_ssize_t d, real* target
) noexcept nogil:
    cdef Py_ssize_t j
    cdef vec kept = splat(0)
    for j in range(d):
        if not fresh:
            kept = load(target + j * LANES)
        store(target + j * LANES, choose(wanted, permute(load(source + j * LANES), places), kept))


cdef void gather(
    Panels source, Py_ssize_t d, const int32_t* listed, Py_ssize_t count, Panels target
) noexcept nogil:
    """Fill each target panel by one permutation per column and source panel."""
    cdef int32_t[MOST_LANES] places, homes
    cdef Py_ssize_t panel, home, i, filled = ceil_div(count, LANES)
    cdef real* cells = <real*>target.cells
    cdef real* norms = <real*>target.norms
    cdef Py_ssize_t size = d * LANES * sizeof(real)
    # If most panels hold a listed row, the ones ahead are worth fetching.
    cdef bint dense = count > 0 and listed[count - 1] - listed[0] < count * LANES
    cdef mask wanted
    for panel in range(filled):
        for i in range(LANES):
            places[i] = listed[min(panel * LANES + i, count - 1)]
            homes[i] = <unsigned>places[i] // LANES
        for i in range(LANES):
            home = homes[i]
            if i and home == homes[i - 1]:
                continue
            prefetch(source.cells, (home + 2) * size, min(size, 4096) if dense else 0)
            wanted = equal(load_indices(homes), splat(home))
            blend(<real*>source.cells + home * d * LANES, places, wanted, i == 0, d, cells)
            blend(<real*>source.norms + home * LANES, places, wanted, i == 0, 1, norms)
        cells += d * LANES
        norms += LANES
    memset(cells, 0, (round_up(filled, TILE_PANELS) - filled) * d * LANES * sizeof(real))
    memset(norms, 0, (round_up(filled, TILE_PANELS) - filled) * LANES * sizeof(real))


cdef PanelKernels kernels = PanelKernels(
    LANES, LANES * TILE_PANELS, sizeof(real), False, pack, pack_in_place, gather
)
table = PyCapsule_New(&kernels, NULL, NULL)
