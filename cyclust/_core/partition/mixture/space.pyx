"""The flat in which the rows lie.

Householder reflections turn each empty direction onto the column in which it is largest, so that a
matrix is restricted to the flat in 2 d^2 operations a direction, and other columns are not mixed.
"""

from libc.math cimport fabs, log, sqrt
from libc.string cimport memcpy

from cyclust._core.linalg.cholesky cimport cholesky, invert_lower, log_determinant
from cyclust._core.linalg.vectors cimport add_multiple, dot, set_multiple, set_zero
from cyclust._core.runtime.memory cimport take_doubles, take_indices, take_zeros
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    UNPOLLED_COLUMNS = 64


cdef inline bint halted(const Space* space, Run* run) noexcept nogil:
    return space.d > UNPOLLED_COLUMNS and stopped(run)


cdef inline void reflect(const Space* space, Py_ssize_t e, double* vector) noexcept nogil:
    cdef const double* u = space.reflectors + e * space.d
    add_multiple(vector, -dot(u, vector, space.d), u, space.d)


cdef Py_ssize_t add_reflector(
    Space* space, Py_ssize_t e, const double* direction, const char* free
) noexcept nogil:
    """Return the free coordinate onto which it turns the direction, or -1 if there is none."""
    cdef Py_ssize_t d = space.d, pivot = 0, j
    cdef double* u = space.reflectors + e * d
    cdef double length
    memcpy(u, direction, d * sizeof(double))
    for j in range(e):
        reflect(space, j, u)
    for j in range(d):
        u[j] *= free[j]
        if fabs(u[j]) > fabs(u[pivot]):
            pivot = j
    if not fabs(u[pivot]) > 0:
        return -1
    set_multiple(u, 1 / u[pivot], u, d)
    length = sqrt(dot(u, u, d))
    u[pivot] += length
    set_multiple(u, 1 / sqrt(length * u[pivot]), u, d)
    return pivot


cdef void turn_back(
    const Space* space, const Py_ssize_t* coordinates, Py_ssize_t count, double* out, Run* run
) noexcept nogil:
    """The directions that the reflections turn onto these coordinates."""
    cdef Py_ssize_t i, e
    set_zero(out, count * space.d)
    for i in range(count):
        if halted(space, run):
            return
        out[i * space.d + coordinates[i]] = 1
        for e in range(space.n_empty - 1, -1, -1):
            reflect(space, e, out + i * space.d)


cdef Py_ssize_t list_free(const char* free, Py_ssize_t d, Py_ssize_t* out) noexcept nogil:
    cdef Py_ssize_t j, count = 0
    for j in range(d):
        if free[j]:
            out[count] = j
            count += 1
    return count


cdef Status open_space(
    Space* space, Py_ssize_t d, const double* variances, const double* empty, Py_ssize_t n_empty,
    Scratch* keep,
) noexcept nogil:
    cdef char* free = <char*>take_zeros(keep, d, 1)
    cdef Py_ssize_t* pivots = take_indices(keep, n_empty)
    cdef Py_ssize_t e, j
    space.d, space.n_empty, space.anchor = d, n_empty, <double*>take_zeros(keep, d, sizeof(double))
    space.varying, space.kept = take_indices(keep, d), take_indices(keep, d)
    space.reflectors, space.empty = take_doubles(keep, n_empty * d), take_doubles(keep, n_empty * d)
    if keep.failed:
        return NO_MEMORY
    for j in range(d):
        free[j] = variances[j] > 0
    space.n_varying = list_free(free, d, space.varying)
    for e in range(n_empty):
        pivots[e] = add_reflector(space, e, empty + e * d, free)
        if pivots[e] < 0 or halted(space, keep.run):
            return BAD_ARGUMENT if pivots[e] < 0 else STOPPED
        free[pivots[e]] = False
    space.rank, space.basis = list_free(free, d, space.kept), space.empty
    turn_back(space, pivots, n_empty, space.empty, keep.run)
    if space.rank < n_empty:
        space.basis = take_doubles(keep, space.rank * d)
        if keep.failed:
            return NO_MEMORY
        turn_back(space, space.kept, space.rank, space.basis, keep.run)
    return STOPPED if halted(space, keep.run) else OK


cdef void reflect_both_sides(
    const Space* space, Py_ssize_t e, double* matrix, double* image
) noexcept nogil:
    cdef Py_ssize_t d = space.d, i
    cdef const double* u = space.reflectors + e * d
    set_zero(image, d)
    for i in range(d):
        add_multiple(image, u[i], matrix + i * d, d)
    add_multiple(image, -dot(image, u, d) / 2, u, d)
    for i in range(d):
        add_multiple(matrix + i * d, -u[i], image, d)
        add_multiple(matrix + i * d, -image[i], u, d)


cdef void restrict_matrix(
    const Space* space, double* matrix, double* out, double* spare, Run* run
) noexcept nogil:
    cdef Py_ssize_t e, i, j
    for e in range(space.n_empty):
        if not halted(space, run):
            reflect_both_sides(space, e, matrix, spare)
    for i in range(space.rank):
        for j in range(space.rank):
            out[i * space.rank + j] = matrix[space.kept[i] * space.d + space.kept[j]]


cdef void extend_matrix(
    const Space* space, const double* matrix, double* out, double* spare, Run* run
) noexcept nogil:
    cdef Py_ssize_t e, i, j
    set_zero(out, space.d * space.d)
    for i in range(space.rank):
        for j in range(space.rank):
            out[space.kept[i] * space.d + space.kept[j]] = matrix[i * space.rank + j]
    for e in range(space.n_empty - 1, -1, -1):
        if not halted(space, run):
            reflect_both_sides(space, e, out, spare)


cdef double log_product(const double* factors, Py_ssize_t count) noexcept nogil:
    """Of those that are not zero. It takes a logarithm only when the product nears its limits."""
    cdef double total = 0, product = 1
    cdef Py_ssize_t j
    for j in range(count):
        if 1e-250 < product * factors[j] < 1e250:
            product *= factors[j]
        elif factors[j]:
            total, product = total + log(product), factors[j]
    return total + log(product)


cdef Status condition(
    const Space* space, const double* variances, double* log_volume, double* lost, double* spare,
    Run* run,
) noexcept nogil:
    """With covariance S, empty directions N and a basis Q of the flat, the determinant is both
    |S| / |N S N'| and 1 / |Q inv(S) Q'|. The smaller system is solved."""
    cdef bint inside = space.rank < space.n_empty
    cdef Py_ssize_t d = space.d, rows = min(space.n_empty, space.rank), i, j
    cdef double* scales = spare
    cdef double* line = spare + d
    cdef double* system = spare + 2 * d
    log_volume[0] = 0 if inside or lost else log_product(variances, d)
    for j in range(d):
        scales[j] = 1 / variances[j] if inside and variances[j] else variances[j]
    for i in range(rows):
        if halted(space, run):
            return STOPPED
        for j in range(d):
            line[j] = space.basis[i * d + j] * scales[j]
        for j in range(i + 1):
            system[i * rows + j] = dot(line, space.basis + j * d, d)
    cdef Status status = cholesky(system, rows, run)
    if status == OK and lost:
        status = find_losses(space, variances, scales, system, lost, line, run)
    elif status == OK:
        log_volume[0] -= log_determinant(system, rows)
    return status


cdef Status find_losses(
    const Space* space, const double* variances, const double* scales, double* factor, double* lost,
    double* line, Run* run,
) noexcept nogil:
    """Each variance loses the share that is its column's leverage in the empty directions."""
    cdef Py_ssize_t d = space.d, rows = min(space.n_empty, space.rank), i, j
    cdef Status status = invert_lower(factor, rows, line, run)
    set_zero(lost, d)
    for i in range(rows):
        if halted(space, run):
            return STOPPED
        set_zero(line, d)
        for j in range(i + 1):
            add_multiple(line, factor[i * rows + j], space.basis + j * d, d)
        for j in range(d):
            lost[j] += line[j] * line[j] * scales[j]
    for j in range(d):
        lost[j] = variances[j] * (max(1 - lost[j], 0.0) if space.rank < space.n_empty else lost[j])
    return status
