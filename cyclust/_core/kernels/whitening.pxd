# The Mahalanobis lengths of rows' deviations from a mean, at d^2 / 2 products a row.

from cyclust._core.kernels.tile cimport PRODUCT, TILE_OTHERS, TILE_SUMS, Others, fill_tile, tile
from cyclust._core.kernels.vector cimport TILE_PANELS, splat, vec


cdef inline void whitened_squares(
    const double* panels, const double* root, Py_ssize_t d, vec* squares
) noexcept nogil:
    """|root x|^2 for the rows x of a tile, a vector for each panel."""
    cdef Others lines = Others(root, d, False)
    cdef vec[TILE_SUMS] whitened
    cdef Py_ssize_t i
    cdef int o, p
    for p in range(TILE_PANELS):
        squares[p] = splat(0)
    for i from 0 <= i < d by TILE_OTHERS:
        fill_tile(whitened, splat(0))
        tile(PRODUCT, panels, d, lines, i, 0, min(i + TILE_OTHERS, d), False, whitened)
        for o in range(TILE_OTHERS):
            if i + o < d:
                for p in range(TILE_PANELS):
                    squares[p] += whitened[o * TILE_PANELS + p] * whitened[o * TILE_PANELS + p]
