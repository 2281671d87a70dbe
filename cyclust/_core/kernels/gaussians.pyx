# precision: f64
"""Both steps of EM for a block of complete rows, while it is in cache.

Every square and product is of differences from the component's own mean, so nothing cancels far
from the origin. Scores have the rows across the lanes. Moments of all but the narrowest rows have
the columns across the lanes, and visit only the rows whose membership is above rounding error.
A row costs k d operations, or k d^2 with oriented components. Ties go to the lowest label.
"""

from cpython.pycapsule cimport PyCapsule_New

from cyclust._core.kernels.tile cimport PRODUCT, TILE_OTHERS, TILE_SUMS, Others, fill_tile, tile
from cyclust._core.kernels.transcendental cimport vexp, vlog
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, both, choose, equal, lanes_of, less, list_lanes, load, load_first,
    load_indices, mask, splat, store, store_indices, total, vec, vmax, vsqrt,
)
from cyclust._core.runtime.sizes cimport ceil_div

cdef enum:
    NARROW = 4
    PAIR = 2            # diagonal components scored at once

# The rows that belong in part to one component.
cdef struct Members:
    const double* rows
    const int32_t* listed
    const double* shares
    Py_ssize_t count, width


cdef inline void store_scores(
    const Gaussians* model, Sheet* sheet, Py_ssize_t c, Py_ssize_t first, const vec* squares
) noexcept nogil:
    cdef double* out = sheet.scores + c * sheet.stride + first
    cdef vec constant = splat(model.constants[c])
    cdef int p
    for p in range(TILE_PANELS):
        store(out + p * LANES, vmax(constant - splat(0.5) * squares[p], splat(lowest_score())))


cdef inline void score_diagonal(
    const Gaussians* model, Sheet* sheet, Py_ssize_t c, int count, Py_ssize_t first
) noexcept nogil:
    cdef Py_ssize_t d = model.d, width = padded(d), j
    cdef const double* panels = sheet.panels + first * d
    cdef const double* means = model.means + c * width
    cdef const double* roots = model.roots + c * width
    cdef vec[TILE_SUMS] squares
    cdef vec[4] x
    cdef vec gap
    cdef int o, p
    fill_tile(squares, splat(0))
    for j in range(d):
        for p in range(TILE_PANELS):
            x[p] = load(panels + (p * d + j) * LANES)
        for o in range(count):
            for p in range(TILE_PANELS):
                gap = (x[p] - splat(means[o * width + j])) * splat(roots[o * width + j])
                squares[o * TILE_PANELS + p] = squares[o * TILE_PANELS + p] + gap * gap
    for o in range(count):
        store_scores(model, sheet, c + o, first, squares + o * TILE_PANELS)


cdef inline void score_oriented(
    const Gaussians* model, Sheet* sheet, Py_ssize_t c, Py_ssize_t first
) noexcept nogil:
    cdef Py_ssize_t d = model.d, i, j
    cdef const double* panels = sheet.panels + first * d
    cdef const double* mean = model.means + c * padded(d)
    cdef double* deviations = sheet.deviations
    cdef Others root = Others(model.roots + c * d * d, d, False)
    cdef vec[TILE_SUMS] whitened
    cdef vec[4] squares
    cdef vec center
    cdef int o, p
    for j in range(d):
        center = splat(mean[j])
        for p in range(TILE_PANELS):
            store(deviations + (p * d + j) * LANES, load(panels + (p * d + j) * LANES) - center)
    for p in range(TILE_PANELS):
        squares[p] = splat(0)
    for i from 0 <= i < d by TILE_OTHERS:
        fill_tile(whitened, splat(0))
        tile(PRODUCT, deviations, d, root, i, 0, min(i + TILE_OTHERS, d), whitened)
        for o in range(TILE_OTHERS):
            if i + o < d:
                for p in range(TILE_PANELS):
                    squares[p] += whitened[o * TILE_PANELS + p] * whitened[o * TILE_PANELS + p]
    store_scores(model, sheet, c, first, squares)


cdef inline void score_narrow(const Gaussians* model, Sheet* sheet, int d) noexcept nogil:
    """Oriented components with a constant d, whose roots stay in registers."""
    cdef vec[NARROW * NARROW] root
    cdef vec[NARROW] mean, gaps
    cdef vec[4] squares
    cdef vec whitened
    cdef Py_ssize_t c, first
    cdef int i, j, p
    for c in range(model.k):
        for i in range(d):
            mean[i] = splat(model.means[c * padded(d) + i])
            for j in range(i + 1):
                root[i * d + j] = splat(model.roots[(c * d + i) * d + j])
        for first from 0 <= first < sheet.stride by LANES * TILE_PANELS:
            for p in range(TILE_PANELS):
                for i in range(d):
                    gaps[i] = load(sheet.panels + first * d + (p * d + i) * LANES) - mean[i]
                    whitened = root[i * d] * gaps[0]
                    for j in range(1, i + 1):
                        whitened += root[i * d + j] * gaps[j]
                    squares[p] = squares[p] + whitened * whitened if i else whitened * whitened
            store_scores(model, sheet, c, first, squares)


cdef void score(const Gaussians* model, Sheet* sheet) noexcept nogil:
    cdef Py_ssize_t c, first
    if not model.oriented:
        for first from 0 <= first < sheet.stride by LANES * TILE_PANELS:
            for c from 0 <= c < model.k - 1 by PAIR:
                score_diagonal(model, sheet, c, PAIR, first)
            if model.k % PAIR:
                score_diagonal(model, sheet, model.k - 1, 1, first)
    elif model.d == 2:
        score_narrow(model, sheet, 2)
    elif model.d == 3:
        score_narrow(model, sheet, 3)
    elif model.d == 4:
        score_narrow(model, sheet, 4)
    else:
        for first from 0 <= first < sheet.stride by LANES * TILE_PANELS:
            for c in range(model.k):
                score_oriented(model, sheet, c, first)


cdef void normalize(Py_ssize_t k, Sheet* sheet, double* totals) noexcept nogil:
    cdef vec[4] best, sums
    cdef vec ratio, weight, density, densities = splat(0), bests = splat(0)
    cdef Py_ssize_t first, c, i, stride = sheet.stride
    cdef double* scores
    cdef int p
    for first from 0 <= first < stride by LANES * TILE_PANELS:
        scores = sheet.scores + first
        for p in range(TILE_PANELS):
            best[p], sums[p] = load(scores + p * LANES), splat(0)
        for c in range(1, k):
            for p in range(TILE_PANELS):
                best[p] = vmax(load(scores + c * stride + p * LANES), best[p])
        for c in range(k):
            for p in range(TILE_PANELS):
                ratio = vexp(load(scores + c * stride + p * LANES) - best[p])
                store(scores + c * stride + p * LANES, ratio)
                sums[p] += ratio
        for p in range(TILE_PANELS):
            i = first + p * LANES
            weight, density = load(sheet.weights + i), best[p] + vlog(sums[p])
            store(sheet.factors + i, weight / sums[p])
            store(sheet.log_densities + i, density)
            densities += weight * density
            bests += weight * best[p]
    totals[0] += total(densities)
    totals[1] += total(bests)


cdef void label(Py_ssize_t k, Sheet* sheet) noexcept nogil:
    cdef Py_ssize_t i, c
    cdef vec found
    for i from 0 <= i < sheet.stride by LANES:
        found = splat(0)
        for c in range(k - 1, -1, -1):
            found = choose(less(load(sheet.scores + c * sheet.stride + i), splat(1)), found, splat(c))
        store_indices(sheet.labels + i, found)


cdef void harden(Py_ssize_t k, Sheet* sheet) noexcept nogil:
    cdef Py_ssize_t i, c, stride = sheet.stride
    cdef double* scores = sheet.scores
    cdef vec labels
    for i from 0 <= i < stride by LANES:
        labels = load_indices(sheet.labels + i)
        store(sheet.factors + i, load(sheet.weights + i))
        for c in range(k):
            store(scores + c * stride + i, choose(equal(labels, splat(c)), splat(1), splat(0)))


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
                out.squares[(i * padded(d) if products else 0) + j] += total(squares[i * d + j])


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
    Sheet* sheet, Py_ssize_t c, Py_ssize_t d, bint rooted, double* weight
) noexcept nogil:
    """Add their shares to `weight`. With `rooted`, the shares are then their square roots."""
    cdef Py_ssize_t i, count = 0
    cdef vec ratio, share, shares = splat(0)
    cdef mask counts
    for i from 0 <= i < sheet.stride by LANES:
        ratio = load(sheet.scores + c * sheet.stride + i)
        share = ratio * load(sheet.factors + i)
        counts = both(less(splat(negligible_ratio()), ratio), less(splat(0), share))
        if lanes_of(counts):
            share = choose(counts, share, splat(0))
            shares += share
            store(sheet.shares + i, vsqrt(share) if rooted else share)
            count += list_lanes(sheet.listed + count, lanes_of(counts), i)
    weight[0] += total(shares)
    return Members(sheet.rows, sheet.listed, sheet.shares, count, padded(d))


cdef inline void add_to(double* target, vec value) noexcept nogil:
    store(target, load(target) + value)


cdef inline void add_columns(
    Members members, const double* mean, Py_ssize_t column, int vectors, Moments out,
    double* deviations,
) noexcept nogil:
    """Sum a constant number of vectors of columns. The squares too, unless there is somewhere to
    write the deviations, times the rooted shares, for `add_products`."""
    cdef vec[4] center, sums, squares
    cdef vec share, gap, moment
    cdef const double* row
    cdef Py_ssize_t t
    cdef int v
    for v in range(vectors):
        center[v], sums[v], squares[v] = load(mean + column + v * LANES), splat(0), splat(0)
    for t in range(members.count):
        row = members.rows + members.listed[t] * members.width + column
        share = splat(members.shares[members.listed[t]])
        for v in range(vectors):
            gap = load(row + v * LANES) - center[v]
            moment = share * gap
            if deviations:
                store(deviations + t * members.width + column + v * LANES, moment)
                sums[v] += share * moment
            else:
                sums[v] += moment
                squares[v] += moment * gap
    for v in range(vectors):
        add_to(out.sums + column + v * LANES, sums[v])
        if not deviations:
            add_to(out.squares + column + v * LANES, squares[v])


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
            add_to(squares + (line + i) * members.width + column + v * LANES, sums[i * vectors + v])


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
    cdef Py_ssize_t d = model.d, c
    cdef Members members
    cdef Moments out
    pad_rows(rows, sheet.count, d, sheet.rows)
    for c in range(model.k):
        out = moments_of(records, c, d, products)
        members = list_members(sheet, c, d, products, out.weight)
        if members.count and products and sheet.deviations:
            add_all_columns(members, model.means + c * padded(d), d, out, sheet.deviations)
            members.rows = sheet.deviations
            add_products(members, d, out.squares)
        elif members.count:
            add_all_columns(members, model.means + c * padded(d), d, out, NULL)


cdef GaussianKernels kernels = GaussianKernels(
    NARROW, score, normalize, label, harden, add_panels, add_rows
)
table = PyCapsule_New(&kernels, NULL, NULL)
