"""Distances between rows in every metric, with or without missing cells.

A pair has no distance (NaN) if it shares no column, or under a correlation fewer than 3, or if one
of its rows is flat over the shared columns.
"""

from libc.math cimport NAN, fabs, isnan, sqrt

from cyclust._core.kernels.gaps cimport GapKernels
from cyclust._core.kernels.panels cimport row_bytes
from cyclust._core.kernels.reranking cimport Ranks, RerankingKernels
from cyclust._core.kernels.strips cimport DIRECT_COLUMNS, Measure, Unsettled
from cyclust._core.rows.given cimport condensed_index, given_distance
from cyclust._core.rows.packing cimport (
    keep_packed, new_packed, panels_at, panels_from, row_at, take_stages,
)
from cyclust._core.rows.ranks cimport shared_rank_distance
from cyclust._core.rows.reading cimport copy_row, exact
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.matrix cimport (
    ABSOLUTE_CORRELATION, CHEBYSHEV, CONDENSED, COSINE, EUCLIDEAN, MANHATTAN, PRECOMPUTED, SPEARMAN,
    Metric, is_given, is_spherical,
)
from cyclust._core.runtime.memory cimport take, take_zeros
from cyclust._core.runtime.sizes cimport clamp
from cyclust._core.runtime.status cimport NO_MEMORY, OK

cdef enum:
    SMALL_COPY = 1 << 25        # bytes; up to here float32 rows are kept in float64 too
    LARGEST_COPY = 1 << 29
    ROWS_AHEAD = 4

cdef struct Sides:
    Block others, tile
    double* spare

strip_kernels = <const StripKernels*>load_kernels("strips", F64)
cdef const GapKernels* gap_kernels = <const GapKernels*>load_kernels("gaps", F64)
cdef const RerankingKernels* rank_kernels = <const RerankingKernels*>load_kernels("reranking", F64)


cdef inline bint is_unpacked(const Matrix* X) noexcept nogil:
    """Whether the distances are looked up or reranked, with no use for packed rows."""
    return is_given(X.metric) or (X.metric == SPEARMAN and X.incomplete)


cdef inline bint by_angles(const Matrix* X) noexcept nogil:
    return X.incomplete and is_spherical(X.metric)


cdef inline bint expands(const Matrix* X) noexcept nogil:
    return by_angles(X) or (X.d > DIRECT_COLUMNS and X.metric not in (MANHATTAN, CHEBYSHEV))


cdef Status open_pairs(
    Packed* packed, const Matrix* X, const Py_ssize_t* order, Py_ssize_t n, Scratch* keep
) noexcept nogil:
    packed[0] = new_packed(X, F64, order, n)
    if is_unpacked(X):
        return OK
    if X.incomplete:
        packed.kernels = &gap_kernels.zeroed if expands(X) else &gap_kernels.plain
    if by_angles(X) or not expands(X):
        packed.origin = <double*>take_zeros(keep, X.d, sizeof(double))
    if keep.failed:
        return NO_MEMORY
    if n * row_bytes(packed.kernels, X.d) > (SMALL_COPY if X.single else LARGEST_COPY):
        return OK
    return keep_packed(packed, keep)


cdef Stage* take_block_stages(const Packed* packed, Py_ssize_t count, Scratch* keep) noexcept nogil:
    if is_unpacked(packed.X):
        return <Stage*>take(keep, keep.run.n_threads, sizeof(Stage))
    return take_stages(packed, count, keep)


cdef Block block_at(
    const Packed* packed, Py_ssize_t first, Py_ssize_t count, Stage* stage
) noexcept nogil:
    if is_unpacked(packed.X):
        return Block(packed, first, count, Panels(NULL, NULL))
    return Block(packed, first, count, panels_at(packed, first, count, stage))


cdef Block block_from(Block block, Py_ssize_t offset) noexcept nogil:
    block.first += offset
    block.count -= offset
    if block.panels.cells:
        block.panels = panels_from(block.packed, block.panels, offset)
    return block


cdef Block tile_of(Block block, Py_ssize_t offset) noexcept nogil:
    block = block_from(block, offset)
    block.count = min(block.count, block.packed.kernels.tile_rows)
    return block


cdef double pair_cycles(const Matrix* X) noexcept nogil:
    if is_given(X.metric):
        return 5
    if is_unpacked(X):
        return 10 + X.d * (1.0 if reranks_strips(X) else 20.0)
    return 6 + X.d / 8.0 if X.incomplete else 2 + X.d / 16.0


cdef double settle(void* context, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    cdef Sides* sides = <Sides*>context
    cdef const Packed* others = sides.others.packed
    cdef const Packed* tile = sides.tile.packed
    if j >= sides.tile.count:
        return 0
    return pair_distance(
        others.X, row_at(others, sides.others.first + i),
        tile.X, row_at(tile, sides.tile.first + j), sides.spare,
    )


cdef inline Matrix later_distances(Matrix X, Py_ssize_t row, Py_ssize_t first) noexcept nogil:
    """Those from a row to the rows from `first` > `row` on, as every row of a square matrix."""
    cdef Py_ssize_t start = row * X.row_stride + first * X.column_stride
    if X.metric == CONDENSED:
        start = condensed_index(X.n, row, first) * X.column_stride
    X.cells = <const char*>X.cells + start * (4 if X.single else 8)
    X.metric, X.row_stride = PRECOMPUTED, 0
    return X


cdef void look_up(Block others, Block tile, double* out) noexcept nogil:
    cdef Matrix X = tile.packed.X[0]
    cdef Py_ssize_t width = tile.packed.kernels.tile_rows, stop = others.first + others.count
    cdef Py_ssize_t i, j, row, later
    cdef double* target
    cdef Matrix run
    for j in range(width):
        row, target = row_at(tile.packed, tile.first + min(j, tile.count - 1)), out + j
        later = stop if others.packed.order else clamp(row + 1, others.first, stop)
        for i in range(others.first, later):
            target[(i - others.first) * width] = given_distance(&X, row, row_at(others.packed, i))
        if row + ROWS_AHEAD < later < stop and X.column_stride == 1:
            run = later_distances(X, row + ROWS_AHEAD, later)
            prefetch(run.cells, 0, (stop - later) * (4 if X.single else 8))
        if later < stop:
            run = later_distances(X, row, later)
            for i in range(stop - later):
                target[(later - others.first + i) * width] = given_distance(&run, -1, i)


cdef inline Ranks ranks_of(Block block) noexcept nogil:
    return Ranks(<const float*>block.packed.X.cells, block.packed.order, block.first, block.count)


cdef void measure_strip(Block others, Block tile, double* out, double* spare) noexcept nogil:
    cdef const Matrix* X = tile.packed.X
    cdef Sides sides = Sides(others, tile, spare)
    cdef Unsettled strip = Unsettled(out, settle, &sides)
    cdef Measure measure = gap_kernels.measure if X.incomplete else strip_kernels.measure
    cdef Py_ssize_t i, j, width = tile.packed.kernels.tile_rows
    if not is_unpacked(X):
        measure(X, expands(X), others.panels, others.count, tile.panels, strip)
    elif is_given(X.metric):
        look_up(others, tile, out)
    elif reranks_strips(X):
        rank_kernels.measure(ranks_of(others), ranks_of(tile), X.d, strip, spare)
    else:
        for i in range(others.count):
            for j in range(width):
                out[i * width + j] = settle(&sides, i, j)


cdef double pair_distance(
    const Matrix* A, Py_ssize_t a, const Matrix* B, Py_ssize_t b, double* spare
) noexcept nogil:
    if is_given(A.metric):
        return given_distance(A, a, b)
    if a == b and A.cells == B.cells:
        return 0
    if A.metric == SPEARMAN and A.incomplete:
        return shared_rank_distance(
            <const float*>A.cells + a * A.d, <const float*>B.cells + b * A.d, A.d, <int*>spare
        )
    if is_spherical(A.metric):
        return angle(A[0], a, B[0], b, spare, spare + A.d)
    return difference(A, exact.read(A, a, 1, spare), exact.read(B, b, 1, spare + A.d))


cdef double difference(const Matrix* X, const double* x, const double* y) noexcept nogil:
    cdef Py_ssize_t j, shared = X.d
    cdef double sum = 0
    if X.incomplete:
        for j in range(X.d):
            shared -= isnan(x[j] - y[j]) != 0
    if shared == 0:
        return NAN
    if X.metric == CHEBYSHEV:
        for j in range(X.d):
            if fabs(x[j] - y[j]) > sum:
                sum = fabs(x[j] - y[j])
        return sum
    if X.metric == MANHATTAN:
        for j in range(X.d):
            if not isnan(x[j] - y[j]):
                sum += fabs(x[j] - y[j])
    else:
        exact.squared_distances(x, y, 1, X.d, &sum)
    sum /= <double>shared / X.d
    return sqrt(sum) if X.metric == EUCLIDEAN else sum


cdef double angle(
    Matrix A, Py_ssize_t a, Matrix B, Py_ssize_t b, double* x, double* y
) noexcept nogil:
    """Half the squared distance between the rows, once normalised over their shared columns."""
    cdef Metric metric = A.metric
    cdef Py_ssize_t j, shared = A.d
    cdef double square
    cdef bint center = metric != COSINE
    A.metric = B.metric = EUCLIDEAN
    copy_row(&A, a, x)
    copy_row(&B, b, y)
    if A.incomplete:
        shared = 0
        for j in range(A.d):
            x[shared], y[shared] = x[j], y[j]
            shared += not (isnan(x[j]) or isnan(y[j]))
        if shared < (3 if center else 1):
            return NAN
    if not (exact.normalize(x, shared, center) and exact.normalize(y, shared, center)):
        return NAN
    exact.squared_distances(x, y, 1, shared, &square)
    if metric == ABSOLUTE_CORRELATION:
        return max(0.0, min(square / 2, 2 - square / 2))
    return square / 2
