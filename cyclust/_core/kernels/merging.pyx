"""A whole tree from a small square matrix, which is read and written by rows.

A union's distances are written in its own row only. An older cluster copies them when its row is
next needed, which is cheap because a nearest-neighbour chain keeps few unions alive. Single linkage
grows a spanning tree instead (Prim 1957). Centroid and median take the closest pair (Müllner 2011,
"generic"): O(n) searches of a row in practice, and at worst O(n^2). Ties: a chain turns back, and
otherwise the first slot wins.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memmove

from cyclust._core.kernels.linkages cimport (
    AVERAGE, CENTROID, COMPLETE, SINGLE, WARD, Union, is_reducible, on_squares, to_union, union_of,
)
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, choose, equal, lane, lanes_of, less, load, lowest_bit, real, splat, store,
    vec, vmax, vmin, zip_high, zip_low,
)
from cyclust._core.runtime.sizes cimport round_up
from cyclust._core.runtime.status cimport OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    STEPS_PER_POLL = 512

# Times count the merges made.
cdef struct Times:
    int32_t birth
    int32_t update      # of its row

cdef struct Square:
    Linkage linkage
    double* cells
    Py_ssize_t n, stride
    # By slot:
    double* bars            # 0 for a cluster, and infinite once it is absorbed
    double* sizes
    Times* times
    double* keys            # the distance to its partner
    Py_ssize_t* partners
    int32_t* unions         # those alive, oldest first
    Py_ssize_t n_unions, made
    Merge* merges


cdef inline vec smallest(vec values) noexcept nogil:
    """The least lane, in every lane."""
    cdef int width = 1
    while width < LANES:
        values = vmin(zip_low(values, values), zip_high(values, values))
        width *= 2
    return values


cdef inline vec alive(const double* values, const double* bars, Py_ssize_t j) noexcept nogil:
    return vmax(load(<real*>values + j), load(<real*>bars + j))


cdef inline Py_ssize_t least(
    const double* values, const double* bars, Py_ssize_t count
) noexcept nogil:
    """The first live slot with the least value. It may look on to the end of a tile."""
    cdef vec best = splat(INFINITY), where = splat(0), at = splat(0), next
    cdef Py_ssize_t j, first = 0, width = TILE_PANELS * LANES
    cdef uint64_t found = 0
    cdef int p
    for j from 0 <= j < count by width:
        next = alive(values, bars, j)
        for p in range(1, TILE_PANELS):
            next = vmin(alive(values, bars, j + p * LANES), next)
        where = choose(less(next, best), at, where)
        best, at = vmin(next, best), at + splat(width)
    next, count = smallest(best), j
    if count > 64:
        first = <Py_ssize_t>lane(smallest(choose(equal(best, next), where, splat(INFINITY))), 0)
        count = width
    for j from 0 <= j < count by LANES:
        found |= <uint64_t>lanes_of(equal(alive(values, bars, first + j), next)) << j
    return first + lowest_bit(found)


cdef inline double* current_row(Square* square, Py_ssize_t a) noexcept nogil:
    cdef double* row = square.cells + a * square.stride
    cdef const double* column = square.cells + a
    cdef const int32_t* unions = square.unions
    cdef const Times* times = square.times
    cdef Py_ssize_t i = square.n_unions - 1, stride = square.stride
    cdef int32_t update = times[a].update
    while i >= 0 and times[unions[i]].birth > update:
        row[unions[i]] = column[unions[i] * stride]
        i -= 1
    square.times[a].update = square.made
    return row


cdef inline Py_ssize_t search(Square* square, Py_ssize_t a, Py_ssize_t count) noexcept nogil:
    """The nearest cluster to a, at least among the first `count` slots."""
    cdef double* row = current_row(square, a)
    cdef Py_ssize_t nearest = least(row, square.bars, count)
    square.keys[a] = row[nearest]
    return nearest


cdef inline void update(
    Linkage linkage, Union ab, double* to_a, const double* to_b, const Square* square
) noexcept nogil:
    """`linkage` is a constant, so that the loop has no branch."""
    cdef const double* sizes = square.sizes
    cdef Py_ssize_t j
    ab.linkage = linkage
    for j in range(round_up(square.n, LANES)):
        to_a[j] = to_union(ab, to_a[j], to_b[j], sizes[j])


cdef inline void retire(Square* square, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t i = square.n_unions - 1
    if square.times[slot].birth:
        while square.unions[i] != slot:
            i -= 1
        square.n_unions -= 1
        memmove(square.unions + i, square.unions + i + 1, (square.n_unions - i) * sizeof(int32_t))


cdef void merge(Square* square, Py_ssize_t a, Py_ssize_t b, double height) noexcept nogil:
    """The union takes slot a."""
    cdef Union ab = union_of(square.linkage, height, square.sizes[a], square.sizes[b])
    cdef double* to_a = current_row(square, a)
    cdef const double* to_b = current_row(square, b)
    if ab.linkage == COMPLETE:
        update(COMPLETE, ab, to_a, to_b, square)
    elif ab.linkage == WARD:
        update(WARD, ab, to_a, to_b, square)
    elif on_squares(ab.linkage):
        update(CENTROID, ab, to_a, to_b, square)
    else:
        update(AVERAGE, ab, to_a, to_b, square)
    to_a[a] = INFINITY
    retire(square, a)
    retire(square, b)
    square.merges[square.made] = Merge(a, b, height)
    square.made += 1
    square.unions[square.n_unions], square.times[a] = a, Times(square.made, square.made)
    square.n_unions += 1
    square.sizes[a] += square.sizes[b]
    square.bars[b] = INFINITY


cdef inline bint interrupted(const Square* square, Py_ssize_t step, Run* run) noexcept nogil:
    run.done = square.made
    return step % STEPS_PER_POLL == 0 and stopped(run)


cdef Status span(Square* square, Run* run) noexcept nogil:
    """A key is a row's distance to the tree. Each row is paired with the one that joined before it,
    which is in the same cluster at that height."""
    cdef real* keys = <real*>square.keys
    cdef const real* row
    cdef Py_ssize_t tip = 0, next, j, n = square.n
    while square.made < n - 1:
        if interrupted(square, square.made + 1, run):
            return STOPPED
        square.bars[tip], row = INFINITY, <real*>square.cells + tip * square.stride
        for j from 0 <= j < n by LANES:
            store(keys + j, vmin(load(row + j), load(keys + j)))
        next = least(square.keys, square.bars, n)
        square.merges[square.made], tip = Merge(tip, next, keys[next]), next
        square.made += 1
    return OK


cdef Status follow_chain(Square* square, Run* run) noexcept nogil:
    """A cluster in the chain has the one before it as its partner; the first has itself."""
    cdef Py_ssize_t* partners = square.partners
    cdef Py_ssize_t tip = 0, next, before, steps = 0
    partners[0] = 0
    while square.made < square.n - 1:
        steps += 1
        if interrupted(square, steps, run):
            return STOPPED
        before, next = partners[tip], search(square, tip, square.n)
        # Only rounding can lead further back into the chain; that is a tie too.
        if before != tip and (partners[next] >= 0 or square.keys[before] <= square.keys[tip]):
            merge(square, before, tip, square.keys[before])
            tip = partners[before]
            partners[before] = before if tip == before else -1
        else:
            partners[next], tip = tip, next
    return OK


cdef Status merge_closest(Square* square, Run* run) noexcept nogil:
    """A key bounds a cluster's distances to the older ones, and is found again when it is the
    least and its partner has changed."""
    cdef Py_ssize_t a, b, steps = 0
    for a in range(square.n):
        square.partners[a] = search(square, a, a + 1)
    while square.made < square.n - 1:
        steps += 1
        if interrupted(square, steps, run):
            return STOPPED
        a = least(square.keys, square.bars, square.n)
        b = square.partners[a]
        if square.bars[b] == 0 and square.times[b].birth <= square.times[a].update:
            merge(square, a, b, square.keys[a])
        square.partners[a] = search(square, a, square.n)
    return OK


cdef Status merge_square(
    Linkage linkage, bint unsquared, double* cells, Py_ssize_t n, Py_ssize_t stride, double* spare,
    Merge* merges, Run* run,
) noexcept nogil:
    cdef Square square = Square(
        linkage, cells, n, stride, spare, spare + stride, <Times*>(spare + 2 * stride),
        spare + 3 * stride, <Py_ssize_t*>(spare + 4 * stride), <int32_t*>(spare + 5 * stride), 0, 0,
        merges,
    )
    cdef Py_ssize_t a, j
    for a in range(stride):
        square.bars[a], square.sizes[a], square.times[a] = 0 if a < n else INFINITY, 1, Times(0, 0)
        square.keys[a], square.partners[a] = INFINITY, -1
    for a in range(n if unsquared else 0):
        for j in range(n):
            cells[a * stride + j] *= cells[a * stride + j]
    for a in range(n):
        cells[a * stride + a] = INFINITY
    if linkage == SINGLE:
        return span(&square, run)
    return follow_chain(&square, run) if is_reducible(linkage) else merge_closest(&square, run)


cdef MergingKernels kernels = MergingKernels(merge_square)
table = PyCapsule_New(&kernels, NULL, NULL)
