"""A whole tree from a small square matrix, closest pair first (Müllner 2011, "generic").

Each pair is the charge of its younger cluster: only that one's row is up to date, and its key is a
lower bound of its distances to the older ones. So no column is ever written. A key is found again
when it is the least and its partner is gone. That is O(n) searches of a row in practice, and at
worst O(n^2), which is why the matrix must be small. Of equal distances the first slot wins.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from cyclust._core.kernels.linkages cimport (
    AVERAGE, CENTROID, COMPLETE, SINGLE, WARD, Union, on_squares, to_union, union_of,
)
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, choose, equal, lane, less, load, real, splat, vec, vmin, zip_high, zip_low,
)
from cyclust._core.runtime.sizes cimport round_up
from cyclust._core.runtime.status cimport OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef struct Square:
    double* cells
    Py_ssize_t n, stride
    # By slot:
    double* births          # rows count from 0 and unions from n; infinite once absorbed
    double* sizes
    double* keys
    Py_ssize_t* partners
    int32_t* unions         # those alive, oldest first
    Py_ssize_t n_unions


cdef inline vec smallest(vec values) noexcept nogil:
    """The least lane, in every lane."""
    cdef int width = 1
    while width < LANES:
        values = vmin(zip_low(values, values), zip_high(values, values))
        width *= 2
    return values


cdef inline vec older(const double* values, const double* births, double birth) noexcept nogil:
    return choose(less(load(<real*>births), splat(birth)), load(<real*>values), splat(INFINITY))


cdef inline Py_ssize_t least(
    const double* values, const double* births, double birth, Py_ssize_t count, double* value
) noexcept nogil:
    """The least value of a slot that is older than `birth`, and the first such slot."""
    cdef vec best = splat(INFINITY), where = splat(0), at, next
    cdef double[MOST_LANES] places
    cdef Py_ssize_t j
    for j in range(LANES):
        places[j] = j
    at = load(<real*>places)
    for j from 0 <= j < count by LANES:
        next = older(values + j, births + j, birth)
        where = choose(less(next, best), at, where)
        best, at = vmin(next, best), at + splat(LANES)
    next = smallest(best)
    value[0] = lane(next, 0)
    return <Py_ssize_t>lane(smallest(choose(equal(best, next), where, splat(INFINITY))), 0)


cdef inline void search(Square* square, Py_ssize_t a) noexcept nogil:
    cdef double birth = square.births[a]
    square.partners[a] = least(
        square.cells + a * square.stride, square.births, birth, min(<Py_ssize_t>birth, square.n),
        square.keys + a,
    )


cdef inline void update(
    Linkage linkage, Union ab, double* to_a, const double* to_b, const Square* square
) noexcept nogil:
    """`linkage` is a constant, so that the loop has no branch."""
    cdef const double* sizes = square.sizes
    cdef Py_ssize_t j
    ab.linkage = linkage
    for j in range(round_up(square.n, 8)):
        to_a[j] = to_union(ab, to_a[j], to_b[j], sizes[j])


cdef inline void unite(Square* square, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil:
    """Make a's row that of the union. Of the two, b is the older."""
    cdef double* to_a = square.cells + a * square.stride
    cdef double* to_b = square.cells + b * square.stride
    cdef Py_ssize_t i, c, kept = 0
    for i in range(square.n_unions):
        c = square.unions[kept] = square.unions[i]
        kept += c != a and c != b
        if square.births[c] > square.births[b]:
            to_b[c] = square.cells[c * square.stride + b]
            if square.births[c] > square.births[a]:
                to_a[c] = square.cells[c * square.stride + a]
    square.unions[kept], square.n_unions = a, kept + 1
    if ab.linkage == SINGLE:
        update(SINGLE, ab, to_a, to_b, square)
    elif ab.linkage == COMPLETE:
        update(COMPLETE, ab, to_a, to_b, square)
    elif ab.linkage == WARD:
        update(WARD, ab, to_a, to_b, square)
    elif on_squares(ab.linkage):
        update(CENTROID, ab, to_a, to_b, square)
    else:
        update(AVERAGE, ab, to_a, to_b, square)
    square.sizes[a] += square.sizes[b]


cdef Status merge_square(
    Linkage linkage, bint spherical, double* cells, Py_ssize_t n, Py_ssize_t stride, Merge* merges,
    Run* run,
) noexcept nogil:
    cdef double* spare = cells + n * stride
    cdef Square square = Square(
        cells, n, stride, spare, spare + stride, spare + 2 * stride,
        <Py_ssize_t*>(spare + 3 * stride), <int32_t*>(spare + 4 * stride), 0,
    )
    cdef Py_ssize_t a, b, j, made = 0, steps = 0
    cdef double height
    cdef double* row
    for a in range(stride):
        square.births[a], square.sizes[a], square.keys[a] = a if a < n else INFINITY, 1, INFINITY
    for a in range(n):
        row = cells + a * stride
        for j in range(n, stride):
            row[j] = 0
        for j in range(stride if on_squares(linkage) else 0):
            row[j] *= 2 if spherical else row[j]
        search(&square, a)
    while made < n - 1:
        run.done, steps = made, steps + 1
        if steps % 512 == 0 and stopped(run):
            return STOPPED
        a = least(square.keys, square.births, INFINITY, n, &height)
        b = square.partners[a]
        if square.births[b] < square.births[a]:
            unite(&square, a, b, union_of(linkage, height, square.sizes[a], square.sizes[b]))
            merges[made] = Merge(a, b, height)
            square.births[a], square.births[b] = n + made, INFINITY
            made += 1
        search(&square, a)
    return OK


cdef MergingKernels kernels = MergingKernels(merge_square)
table = PyCapsule_New(&kernels, NULL, NULL)
