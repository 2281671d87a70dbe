# precision: f64
"""The moments of a block of rows about each component's own mean.

Sums about one common point would cancel for a tight cluster far from it. Narrow rows go across the
lanes. Otherwise the columns do, and a component visits only the rows whose membership is not
faint. A row costs at most k d operations, or k d^2 / 2 with products.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from cyclust._core.kernels.gaussians cimport NARROW, negligible_ratio
from cyclust._core.kernels.products cimport Deviations, add_products
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, add_to, both, choose, lanes_of, less, load, load_first, mask, observed,
    or_zero, splat, store, total, vec, vsqrt,
)
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.sizes cimport ceil_div


# The rows that belong in part to one component.
cdef struct Members:
    const double* rows      # `stride` apart
    const uint8_t* listed
    const double* shares
    Py_ssize_t count, d, stride
    double* deviations      # for PRODUCTS: each one's times its rooted share, padded

# Sums over some members, in a few vectors of columns.
cdef struct Sums:
    vec[4] gaps, squares, missing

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


cdef inline Py_ssize_t list_members(
    const Gaussians* model, Sheet* sheet, Py_ssize_t c, bint rooted, double* weight
) noexcept nogil:
    """Count them, and add their shares to `weight`. With `rooted`, leave the shares' roots."""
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
    return count


cdef inline void add_member(
    Summing summing, Members members, Py_ssize_t t, const vec* center, int vectors, int last,
    Sums* sums,
) noexcept nogil:
    cdef const double* row = members.rows + members.listed[t] * members.stride
    cdef vec gap, moment, share = splat(members.shares[members.listed[t]])
    cdef int v
    for v in range(vectors):
        gap = load_first(row + v * LANES, last if v == vectors - 1 else LANES) - center[v]
        if summing == INCOMPLETE:
            sums.missing[v] += choose(observed(gap), splat(0), share)
            gap = or_zero(gap)
        moment = share * gap
        if summing == PRODUCTS:
            store(members.deviations + t * padded(members.d) + v * LANES, moment)
            sums.gaps[v] += share * moment
        else:
            sums.gaps[v] += moment
            sums.squares[v] += moment * gap


cdef inline void add_columns(
    Summing summing, Members members, const double* mean, Py_ssize_t column, int vectors, int last,
    Moments out,
) noexcept nogil:
    """Sum a constant number of vectors of columns, of which the `last` has so many.

    Odd and even members have sums of their own, if the registers allow, so that none waits.
    """
    cdef vec[4] center
    cdef Sums[2] sums
    cdef int v, i, odd = vectors <= 2 or (TILE_PANELS == 4 and summing != INCOMPLETE)
    cdef Py_ssize_t t, at
    members.rows += column
    if summing == PRODUCTS:
        members.deviations += column
    for v in range(vectors):
        center[v] = load(mean + column + v * LANES)
        for i in range(2):
            sums[i].gaps[v] = sums[i].squares[v] = sums[i].missing[v] = splat(0)
    for t from 0 <= t < members.count - 1 by 2:
        add_member(summing, members, t, center, vectors, last, &sums[0])
        add_member(summing, members, t + 1, center, vectors, last, &sums[odd])
    if members.count % 2:
        add_member(summing, members, members.count - 1, center, vectors, last, &sums[0])
    for v in range(vectors):
        at = column + v * LANES
        add_to(out.sums + at, sums[0].gaps[v] + sums[1].gaps[v])
        if summing != PRODUCTS:
            add_to(out.squares + at, sums[0].squares[v] + sums[1].squares[v])
        if summing == INCOMPLETE:
            add_to(out.missing + at, sums[0].missing[v] + sums[1].missing[v])


cdef inline void add_all_columns(
    Summing summing, Members members, const double* mean, Moments out
) noexcept nogil:
    cdef Py_ssize_t whole = (members.d - 1) // (4 * LANES) * 4 * LANES, column
    cdef int left = ceil_div(members.d - whole, LANES), last = (members.d - 1) % LANES + 1
    for column from 0 <= column < whole by 4 * LANES:
        add_columns(summing, members, mean, column, 4, LANES, out)
    if left == 4:
        add_columns(summing, members, mean, whole, 4, last, out)
    elif left == 3:
        add_columns(summing, members, mean, whole, 3, last, out)
    elif left == 2:
        add_columns(summing, members, mean, whole, 2, last, out)
    else:
        add_columns(summing, members, mean, whole, 1, last, out)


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
    const Gaussians* model, Sheet* sheet, const double* rows, Summing summing, double* records
) noexcept nogil:
    cdef Py_ssize_t d = model.d, step = sheet.upcoming_bytes // model.k, c
    cdef const double* mean
    cdef Members members = Members(rows, sheet.listed, sheet.shares, 0, d, d, sheet.deviations)
    cdef Moments out
    if aligns_rows(model.k, d):
        pad_rows(rows, sheet.count, d, sheet.rows)
        members.rows, members.stride = sheet.rows, padded(d)
    for c in range(model.k):
        prefetch(sheet.upcoming, c * step, step)
        mean, out = model.means + c * padded(d), moments_of(records, c, d, summing == PRODUCTS)
        members.count = list_members(model, sheet, c, summing == PRODUCTS, out.weight)
        if not members.count:
            continue
        if summing == PRODUCTS:
            add_all_columns(PRODUCTS, members, mean, out)
            add_products(Deviations(sheet.deviations, members.count, d), out.squares)
        elif summing == INCOMPLETE:
            add_all_columns(INCOMPLETE, members, mean, out)
        else:
            add_all_columns(SQUARES, members, mean, out)


list_lane_sets()
cdef DeviationKernels kernels = DeviationKernels(add_panels, add_rows)
table = PyCapsule_New(&kernels, NULL, NULL)
