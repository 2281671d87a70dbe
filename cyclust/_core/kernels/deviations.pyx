# precision: f64
"""The moments of a block of complete rows about each component's own mean.

Sums about one common point would cancel for a tight cluster far from it. Narrow rows go across the
lanes. Otherwise the columns do, and a component visits only the rows whose membership is not
faint. A row costs at most k d operations, or k d^2 / 2 with products.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from cyclust._core.kernels.gaussians cimport NARROW, negligible_ratio
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, both, choose, lanes_of, less, load, load_first, mask, splat, store, total,
    vec, vsqrt,
)
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.sizes cimport ceil_div


# The rows that belong in part to one component.
cdef struct Members:
    const double* rows
    const uint8_t* listed
    const double* shares
    Py_ssize_t count, width

# For each set of lanes, their numbers a byte each, and how many there are.
cdef uint64_t[256] lane_lists
cdef uint8_t[256] lane_counts


cdef void list_lane_sets() noexcept nogil:
    cdef int lanes, i
    for lanes in range(256):
        for i in range(8):
            if lanes >> i & 1:
                (<uint8_t*>&lane_lists[lanes])[lane_counts[lanes]] = i
                lane_counts[lanes] += 1


cdef inline void add_narrow(
    const Gaussians* model, const Sheet* sheet, int d, bint products, double* records
) noexcept nogil:
    """With constant d and `products`, all of a component's sums stay in registers."""
    cdef vec[NARROW * NARROW] squares
    cdef vec[NARROW] mean, gaps, sums
    cdef vec share, weight, moment
    cdef Moments out
    cdef Py_ssize_t c, row
    cdef int i, j
    for c in range(model.k):
        weight = splat(0)
        for i in range(d):
            mean[i], sums[i] = splat(model.means[c * padded(d) + i]), splat(0)
            for j in range(i + 1):
                squares[i * d + j] = splat(0)
        for row from 0 <= row < sheet.stride by LANES:
            share = load(sheet.scores + c * sheet.stride + row)
            share = choose(less(splat(negligible_ratio()), share), share, splat(0))
            share *= load(sheet.factors + row)
            weight += share
            for i in range(d):
                gaps[i] = load(sheet.panels + row * d + i * LANES) - mean[i]
                moment = share * gaps[i]
                sums[i] += moment
                for j in range(0 if products else i, i + 1):
                    squares[i * d + j] += moment * gaps[j]
        out = moments_of(records, c, d, products)
        out.weight[0] += total(weight)
        for i in range(d):
            out.sums[i] += total(sums[i])
            for j in range(0 if products else i, i + 1):
                out.squares[(line_start(i) if products else 0) + j] += total(squares[i * d + j])


cdef inline void add_any_narrow(
    const Gaussians* model, const Sheet* sheet, bint products, double* records
) noexcept nogil:
    if model.d == 1:
        add_narrow(model, sheet, 1, products, records)
    elif model.d == 2:
        add_narrow(model, sheet, 2, products, records)
    elif model.d == 3:
        add_narrow(model, sheet, 3, products, records)
    else:
        add_narrow(model, sheet, 4, products, records)


cdef void add_panels(
    const Gaussians* model, const Sheet* sheet, bint products, double* records
) noexcept nogil:
    if products:
        add_any_narrow(model, sheet, True, records)
    else:
        add_any_narrow(model, sheet, False, records)


cdef inline Members list_members(
    const Gaussians* model, Sheet* sheet, Py_ssize_t c, bint rooted, double* weight
) noexcept nogil:
    """Add their shares to `weight`. With `rooted`, the shares are then their square roots."""
    cdef Sheet own = sheet[0]
    cdef Py_ssize_t i, count = 0
    cdef vec ratio, share, shares = splat(0)
    cdef vec faint = splat(max(<double>model.faint, negligible_ratio()))
    cdef uint64_t rows
    cdef mask counts
    for i from 0 <= i < own.stride by LANES:
        ratio = load(own.scores + c * own.stride + i)
        share = ratio * load(own.factors + i)
        counts = both(less(faint, ratio), less(splat(0), share))
        share = choose(counts, share, splat(0))
        shares += share
        store(own.shares + i, vsqrt(share) if rooted else share)
        rows = lane_lists[lanes_of(counts)] + i * 0x0101010101010101ULL
        memcpy(own.listed + count, &rows, sizeof(rows))
        count += lane_counts[lanes_of(counts)]
    weight[0] += total(shares)
    return Members(sheet.rows, sheet.listed, sheet.shares, count, padded(model.d))


cdef inline void add_to(double* target, vec value) noexcept nogil:
    store(target, load(target) + value)


cdef inline void add_member(
    Members members, Py_ssize_t t, const vec* center, int vectors, vec* sums, vec* squares,
    double* deviations,
) noexcept nogil:
    cdef const double* row = members.rows + members.listed[t] * members.width
    cdef vec gap, moment, share = splat(members.shares[members.listed[t]])
    cdef int v
    for v in range(vectors):
        gap = load(row + v * LANES) - center[v]
        moment = share * gap
        if deviations:
            store(deviations + t * members.width + v * LANES, moment)
            sums[v] += share * moment
        else:
            sums[v] += moment
            squares[v] += moment * gap


cdef inline void add_columns(
    Members members, const double* mean, Py_ssize_t column, int vectors, Moments out,
    double* deviations,
) noexcept nogil:
    """Sum a constant number of vectors of columns. The squares too, unless there is somewhere to
    write the deviations, times the rooted shares, for `add_products`.

    Odd and even members have sums of their own, if the registers allow, so that none waits.
    """
    cdef vec[4] center
    cdef vec[8] sums, squares
    cdef int v, odd = 4 if TILE_PANELS == 4 or vectors <= 2 else 0
    cdef double* target = deviations + column if deviations else NULL
    cdef Py_ssize_t t
    members.rows += column
    for v in range(vectors):
        center[v] = load(mean + column + v * LANES)
        sums[v] = sums[4 + v] = squares[v] = squares[4 + v] = splat(0)
    for t from 0 <= t < members.count - 1 by 2:
        add_member(members, t, center, vectors, sums, squares, target)
        add_member(members, t + 1, center, vectors, sums + odd, squares + odd, target)
    if members.count % 2:
        add_member(members, members.count - 1, center, vectors, sums, squares, target)
    for v in range(vectors):
        add_to(out.sums + column + v * LANES, sums[v] + sums[4 + v])
        if not deviations:
            add_to(out.squares + column + v * LANES, squares[v] + squares[4 + v])


cdef inline void add_all_columns(
    Members members, const double* mean, Py_ssize_t d, Moments out, double* deviations
) noexcept nogil:
    cdef Py_ssize_t column, left
    for column from 0 <= column < d by 4 * LANES:
        left = ceil_div(d - column, LANES)
        if left >= 4:
            add_columns(members, mean, column, 4, out, deviations)
        elif left == 3:
            add_columns(members, mean, column, 3, out, deviations)
        elif left == 2:
            add_columns(members, mean, column, 2, out, deviations)
        else:
            add_columns(members, mean, column, 1, out, deviations)


cdef inline void add_patch(
    Members members, Py_ssize_t line, int lines, Py_ssize_t column, int vectors, double* squares
) noexcept nogil:
    """The products of a constant number of columns from `line` with as constant a number of
    vectors of columns from `column`."""
    cdef vec[24] sums
    cdef vec[3] x
    cdef const double* row = members.rows
    cdef Py_ssize_t _
    cdef int i, v
    for i in range(lines * vectors):
        sums[i] = splat(0)
    for _ in range(members.count):
        for v in range(vectors):
            x[v] = load(row + column + v * LANES)
        for i in range(lines):
            for v in range(vectors):
                sums[i * vectors + v] += splat(row[line + i]) * x[v]
        row += members.width
    for i in range(lines):
        for v in range(vectors):
            add_to(squares + line_start(line + i) + column + v * LANES, sums[i * vectors + v])


cdef inline void add_band(
    Members members, Py_ssize_t line, int lines, double* squares
) noexcept nogil:
    cdef Py_ssize_t column, left
    for column from 0 <= column < line + lines by 3 * LANES:
        left = ceil_div(line + lines - column, LANES)
        if left >= 3:
            add_patch(members, line, lines, column, 3, squares)
        elif left == 2:
            add_patch(members, line, lines, column, 2, squares)
        else:
            add_patch(members, line, lines, column, 1, squares)


cdef inline void add_products(Members deviations, Py_ssize_t d, double* squares) noexcept nogil:
    cdef Py_ssize_t line = 0
    while LANES == 8 and line + 4 < d:
        add_band(deviations, line, 8, squares)
        line += 8
    while line < d:
        add_band(deviations, line, 4, squares)
        line += 4


cdef inline void pad_rows(
    const double* rows, Py_ssize_t count, Py_ssize_t d, double* out
) noexcept nogil:
    cdef Py_ssize_t i, j, whole = d - d % LANES, width = padded(d)
    for i in range(count):
        for j from 0 <= j < whole by LANES:
            store(out + i * width + j, load(rows + i * d + j))
        if whole < d:
            store(out + i * width + whole, load_first(rows + i * d + whole, d - whole))


cdef void add_rows(
    const Gaussians* model, Sheet* sheet, const double* rows, bint products, double* records
) noexcept nogil:
    cdef Py_ssize_t d = model.d, step = sheet.upcoming_bytes // model.k, c
    cdef Members members
    cdef Moments out
    pad_rows(rows, sheet.count, d, sheet.rows)
    for c in range(model.k):
        prefetch(sheet.upcoming, c * step, step)
        out = moments_of(records, c, d, products)
        members = list_members(model, sheet, c, products, out.weight)
        if members.count and products and sheet.deviations:
            add_all_columns(members, model.means + c * padded(d), d, out, sheet.deviations)
            members.rows = sheet.deviations
            add_products(members, d, out.squares)
        elif members.count:
            add_all_columns(members, model.means + c * padded(d), d, out, NULL)


list_lane_sets()
cdef DeviationKernels kernels = DeviationKernels(add_panels, add_rows)
table = PyCapsule_New(&kernels, NULL, NULL)
