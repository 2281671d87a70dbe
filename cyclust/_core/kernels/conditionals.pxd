from cyclust._core.kernels.gaussians cimport Gaussians

# The components again, for rows with missing cells: `lanes` of them to a group, and each number of
# a group in one vector. A group holds its constants, its d means and its precision: d x d if the
# model is oriented, or the diagonal. Lanes past k hold any valid component.

# One thread's space for a row. What is counted in vectors has `lanes` doubles for each.
cdef struct Slate:
    const double* groups
    const double* row
    Py_ssize_t* missing     # columns
    Py_ssize_t n_missing
    double* gaps            # d vectors: the filled-in row minus the means
    double* system          # `system_size` vectors
    double* moments         # `group_size` vectors a group: weight, sums, and packed squares

cdef struct ConditionalKernels:
    Py_ssize_t lanes
    # Write the k scores of `slate.row`, `stride` apart.
    void (*score)(
        const Gaussians* model, Slate* slate, double* scores, Py_ssize_t stride
    ) noexcept nogil
    # Add its expected moments to `slate.moments`, from k ratios `stride` apart and their factor.
    void (*add)(
        const Gaussians* model, Slate* slate, const double* ratios, Py_ssize_t stride, double factor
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
