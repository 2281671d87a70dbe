from libc.stdint cimport int32_t

from cyclust._core.kernels.gaussians cimport Gaussians, Sheet
from cyclust._core.runtime.threads cimport Run

# The components again, for rows with missing cells: `lanes` of them to a group, and each number of
# a group in one vector. A group holds its constants, its d means and its precision: d x d if the
# model is oriented, or the diagonal. Lanes past k hold any valid component.

cdef enum:
    BATCH_ROWS = 32         # at least a tile
    UNPOLLED_COLUMNS = 32

# One thread's space for a block of rows. What is counted in vectors has `lanes` doubles for each.
cdef struct Slate:
    Run* run
    const double* groups
    const double* rows      # row-major
    int32_t* listed         # the rows to take
    Py_ssize_t count
    int32_t* starts         # by listed row, and one more: where its part of `columns` begins
    int32_t* columns        # of the missing cells, unless the column is constant
    double* gaps            # padded d vectors for each lane, zero at first
    double* system          # `system_size` vectors
    double* moments         # `group_size` vectors: weight, sums, and packed squares
    double* deviations      # if oriented: BATCH_ROWS padded rows for each lane, zero at first

cdef struct ConditionalKernels:
    Py_ssize_t lanes
    # Write the listed rows' scores.
    void (*score)(const Gaussians* model, const Slate* slate, Sheet* sheet) noexcept nogil
    # Add their expected moments to k records, from the sheet's ratios and factors.
    void (*add)(
        const Gaussians* model, const Slate* slate, const Sheet* sheet, double* records
    ) noexcept nogil


cdef inline Py_ssize_t group_size(Py_ssize_t d, bint oriented) noexcept nogil:
    return 1 + d + (d * d if oriented else d)


cdef inline bint coupled(bint oriented, Py_ssize_t n_empty) noexcept nogil:
    """Whether a row's observed cells say anything of its missing ones."""
    return oriented or n_empty > 0


cdef inline Py_ssize_t triangle(Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """The place of a cell in a packed lower triangle."""
    return i * (i + 1) // 2 + j


cdef inline Py_ssize_t system_size(Py_ssize_t d) noexcept nogil:
    return triangle(d + 1, d + 1)
