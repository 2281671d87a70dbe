"""The passes of 2-means over one cluster. Columns go across the lanes; O(d) a row.

With two centres the nearer one is a side of a plane, so a row costs one product. Rows are taken
relative to the cluster's mean, so no digits are lost however far it lies from the origin.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New

from cyclust._core.kernels.tile cimport power
from cyclust._core.kernels.vector cimport (
    LANES, load, load_first, or_zero, real, splat, store, total, vec,
)


cdef inline vec at(const double* cells, Py_ssize_t j) noexcept nogil:
    return load(<const real*>cells + j)


cdef inline vec centered(Plane plane, const double* row, Py_ssize_t j) noexcept nogil:
    if j + LANES <= plane.d:
        return at(row, j) - at(plane.mean, j)
    return load_first(<const real*>row + j, plane.d - j) - at(plane.mean, j)


cdef inline double measure(Step step, Plane plane, const double* row) noexcept nogil:
    """The row's squared distance from the mean under SPREAD, and else how far beyond it lies."""
    cdef vec x, term, sums = splat(0)
    cdef Py_ssize_t j
    for j from 0 <= j < plane.d by LANES:
        x = centered(plane, row, j)
        if step == SPREAD:
            term = x * x
        else:
            term = x * at(plane.normal, j) - at(plane.shift, j)
        if plane.incomplete:
            term = or_zero(term)
        sums = sums + term
    return total(sums)


cdef inline void add_row(
    Plane plane, const double* row, double weight, double* sums
) noexcept nogil:
    cdef double* counts = sums + plane.width
    cdef vec x
    cdef Py_ssize_t j
    for j from 0 <= j < plane.d by LANES:
        x = centered(plane, row, j)
        if plane.incomplete:
            store(<real*>counts + j, at(counts, j) + splat(weight) * power(x, 0))
            x = or_zero(x)
        store(<real*>sums + j, at(sums, j) + splat(weight) * x)


cdef inline void add_each(
    Step step, Plane plane, const double* rows, Py_ssize_t first, Py_ssize_t count, char* beyond,
    Tally* out,
) noexcept nogil:
    cdef Tally tally = out[0]
    cdef const double* row
    cdef Py_ssize_t i, crossing
    cdef double value
    for i in range(first, first + count):
        row = rows + (i - first) * plane.d
        value = 1 if step == MEAN else measure(step, plane, row)
        if step == SPREAD:
            tally.squares += value
            if value > tally.largest:
                tally.largest, tally.farthest = value, i
        elif step == SIDES:
            crossing = <int>(value > 0) - beyond[i]
            if crossing:
                add_row(plane, row, crossing, tally.sums)
                beyond[i] += crossing
                tally.count += crossing
                tally.crossings += 1
        else:
            add_row(plane, row, value, tally.sums)
            tally.count += 1
    out[0] = tally


cdef inline void add_by_step(
    Step step, Plane plane, const double* rows, Py_ssize_t first, Py_ssize_t count, char* beyond,
    Tally* tally,
) noexcept nogil:
    if step == MEAN:
        add_each(MEAN, plane, rows, first, count, beyond, tally)
    elif step == SPREAD:
        add_each(SPREAD, plane, rows, first, count, beyond, tally)
    elif step == AXIS:
        add_each(AXIS, plane, rows, first, count, beyond, tally)
    else:
        add_each(SIDES, plane, rows, first, count, beyond, tally)


cdef void add_rows(
    Step step, const Plane* plane, const double* rows, Py_ssize_t first, Py_ssize_t count,
    char* beyond, Tally* tally,
) noexcept nogil:
    # The branches are alike, but each is compiled with what it knows of the plane.
    cdef Plane known = plane[0]
    if known.incomplete:
        add_by_step(step, known, rows, first, count, beyond, tally)
    elif 0 < known.d <= LANES:
        add_by_step(step, known, rows, first, count, beyond, tally)
    else:
        add_by_step(step, known, rows, first, count, beyond, tally)


cdef BisectionKernels kernels = BisectionKernels(add_rows)
table = PyCapsule_New(&kernels, NULL, NULL)
