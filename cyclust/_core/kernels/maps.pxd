from libc.stdint cimport int32_t

from cyclust._core.kernels.nearest cimport Probe
from cyclust._core.kernels.panels cimport Panels

# A map as online training changes it, with its nodes across the lanes.
cdef struct Codebook:
    Panels nodes            # (node - origin)
    Panels places           # their positions on the grid, as rows of two columns
    Py_ssize_t k, d
    double width, height    # the periods of a torus, or infinity
    bint bubble
    bint incomplete         # rows may have missing cells
    bint spherical, centered    # nodes keep length 1, and mean 0; the origin must then be zero

# Rows in the order in which they are shown.
cdef struct Lessons:
    const void* rows        # row-major (row - origin), in the codebook's precision
    double* rates
    double* radii
    double* squares         # out: each row's squared distance to its winner, before the update
    Py_ssize_t count

cdef struct MapKernels:
    void (*learn)(const Codebook* book, Lessons lessons) noexcept nogil
    # In float64. Set `out` to the sum of factors[i] times sources[i], each of `size` numbers.
    void (*blend)(
        const double** sources, const double* factors, Py_ssize_t count, Py_ssize_t size,
        double* out,
    ) noexcept nogil
    # In float32. Find each row's nearest two centres; `second` is -1 unless both are proved. The
    # outputs are padded to whole tiles.
    void (*nearest_two)(
        bint incomplete, const Probe* probe, Panels rows, Py_ssize_t count, int32_t* first,
        int32_t* second,
    ) noexcept nogil

cdef inline double bubble_reach(double radius) noexcept nogil:
    """The largest squared distance inside a bubble. Nodes on its edge are in, despite rounding."""
    return radius * radius * (1 + 1e-5)
