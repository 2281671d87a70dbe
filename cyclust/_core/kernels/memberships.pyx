"""The memberships of fuzzy c-means (Bezdek 1981), and the sums that they weight.

With s a row's squared distances, r = min(s) / s and t = r^(1 / (m - 1)), its memberships are
t / sum(t). No r exceeds 1, so nothing overflows at any m. Since t^m = t r, one power for each row
and cluster also gives the weights, and the row adds min(s) sum(t)^(1 - m) to the objective. A row
on several centres is shared equally among them. Squares are expanded into products only while that
keeps most of their digits. Cost: 2 k d products and k powers a row.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, floor, pow

from cyclust._core.kernels.moments cimport Shared, add_moments, add_shares, shares_per_tile
from cyclust._core.kernels.records cimport SUMS, WEIGHT
from cyclust._core.kernels.tile cimport (
    BATCH, BATCH_SUMS, MINUS_PRODUCT, OBSERVED_SQUARE, SQUARE, TILE_OTHERS, TILE_SUMS, Others, Term,
    fill_tile, finish_tile, leading_slices,
)
from cyclust._core.kernels.transcendental cimport vexp2, vlog2
from cyclust._core.kernels.vector cimport (
    LANES, REAL_BYTES, ROUNDOFF, SMALLEST_NORMAL, TILE_PANELS, choose, lanes_of, less, load, mask,
    real, splat, total, vec, vmin, vsqrt,
)
from cyclust._core.runtime.matrix cimport stored
from cyclust._core.runtime.random cimport Random, random_stream, random_unit
from cyclust._core.runtime.sizes cimport ceil_div, round_up

cdef enum:
    FEW_COLUMNS = 8         # up to here, differences cost no more than products
    ANY_POWER = 0
    MOST_WHOLE_POWER = 32

# A number for each row of a tile.
cdef struct Column:
    vec[4] panel

# The power 1 / (m - 1).
cdef struct Power:
    double exponent
    int whole               # the exponent, if multiplying is the faster way to it; or ANY_POWER
    double negligible       # a ratio so small that its weight would be subnormal


cdef void aim(Fuzzifier* model, const double* centers, const double* origin) noexcept nogil:
    cdef Py_ssize_t d = model.d, whole = d - d % LANES, c, j
    cdef real* half_norms = <real*>model.half_norms
    cdef real* cells
    cdef double norm
    for c in range(model.k):
        cells, norm = <real*>model.cells + c * d, 0
        for j in range(d):
            cells[j] = centers[c * d + j] - origin[j]
        for j from 0 <= j < whole by LANES:
            norm += total(load(cells + j) * load(cells + j))
        for j in range(whole, d):
            norm += cells[j] * cells[j]
        half_norms[c] = norm / 2
    for c in range(model.k, round_up(model.k, TILE_OTHERS)):
        half_norms[c] = half_norms[model.k - 1]


cdef inline Column measure(
    Term term, const Fuzzifier* model, const real* panels, const real* norms, vec* squares
) noexcept nogil:
    """Store a tile's squared distances, and return each row's least."""
    cdef Others centers = Others(<real*>model.cells, model.k, False)
    cdef vec[BATCH_SUMS] partial
    cdef vec[TILE_SUMS] sums
    cdef Column least
    cdef vec square
    cdef Py_ssize_t d = model.d, batch, first
    cdef int o, p
    for p in range(4):
        least.panel[p] = splat(INFINITY)
    for batch from 0 <= batch < centers.count by BATCH:
        leading_slices(term, panels, d, centers, batch, partial)
        for first from batch <= first < min(batch + BATCH, centers.count) by TILE_OTHERS:
            fill_tile(sums, splat(0))
            finish_tile(term, panels, d, centers, first, partial, sums)
            for o in range(TILE_OTHERS):
                for p in range(TILE_PANELS):
                    square = sums[o * TILE_PANELS + p]
                    if term == MINUS_PRODUCT:
                        square = square + splat((<real*>model.half_norms)[first + o])
                        square = splat(2) * square + load(norms + p * LANES)
                    squares[(first + o) * TILE_PANELS + p] = square
                    least.panel[p] = vmin(least.panel[p], square)
    return least


cdef inline bint blurred(const Column* least, const real* norms) noexcept nogil:
    """Whether an expanded square has lost more than 8 bits of float32, or 12 of float64."""
    cdef vec share = splat(1.0 / (256 if REAL_BYTES == 4 else 4096))
    cdef unsigned lanes = 0
    cdef int p
    for p in range(TILE_PANELS):
        lanes |= lanes_of(less(least.panel[p], share * load(norms + p * LANES)))
    return lanes != 0


cdef void measure_tile(
    const Fuzzifier* model, const FuzzyRows* rows, Py_ssize_t t, bint* direct, vec* squares,
    Column* least,
) noexcept nogil:
    """Once a tile has needed `direct` differences, the rest of its block takes them too."""
    cdef const real* panels = <real*>rows.panels.cells + t * TILE_PANELS * LANES * model.d
    cdef const real* norms = <real*>rows.panels.norms + t * TILE_PANELS * LANES
    if model.incomplete:
        least[0] = measure(OBSERVED_SQUARE, model, panels, norms, squares)
        return
    if not direct[0]:
        least[0] = measure(MINUS_PRODUCT, model, panels, norms, squares)
        direct[0] = blurred(least, norms)
    if direct[0]:
        least[0] = measure(SQUARE, model, panels, norms, squares)


cdef Power power_for(double m) noexcept nogil:
    cdef double exponent = 1 / (m - 1)
    cdef bint whole = exponent == floor(exponent) and exponent <= MOST_WHOLE_POWER
    return Power(
        exponent, <int>exponent if whole else ANY_POWER,
        pow(SMALLEST_NORMAL / ROUNDOFF, 1 / (exponent + 1)),
    )


cdef inline vec raised(vec base, double exponent) noexcept nogil:
    return vexp2(vlog2(base) * splat(exponent))


cdef inline void multiply_out(const vec* ratios, int whole, vec* powers) noexcept nogil:
    """A whole power of one cluster's ratios, by repeated squaring."""
    cdef vec[4] bases
    cdef int p
    for p in range(TILE_PANELS):
        powers[p], bases[p] = splat(1), ratios[p]
    while whole > 1:
        for p in range(TILE_PANELS):
            if whole & 1:
                powers[p] = powers[p] * bases[p]
            bases[p] = bases[p] * bases[p]
        whole >>= 1
    for p in range(TILE_PANELS):
        powers[p] = powers[p] * bases[p]


cdef inline Column compare(
    int whole, bint weighing, Power power, Py_ssize_t k, Column least, vec* squares
) noexcept nogil:
    """Replace the squares by t, or for `weighing` by t^m, and return the sums of t."""
    cdef Column sums
    cdef vec[4] ratios, t
    cdef vec ratio
    cdef mask counts
    cdef Py_ssize_t _
    cdef int p
    for p in range(4):
        sums.panel[p] = splat(0)
    for _ in range(k):
        for p in range(TILE_PANELS):
            ratio = vmin(least.panel[p] / squares[p], splat(1))     # 1 for a row on the centre
            counts = less(splat(power.negligible), ratio)
            ratios[p] = choose(counts, ratio, splat(0))
            if whole == ANY_POWER:
                t[p] = choose(counts, raised(ratio, power.exponent), splat(0))
        if whole != ANY_POWER:
            multiply_out(ratios, whole, t)
        for p in range(TILE_PANELS):
            sums.panel[p] = sums.panel[p] + t[p]
            if weighing:
                t[p] = t[p] * ratios[p]
            squares[p] = t[p]
        squares += <int>TILE_PANELS
    return sums


cdef inline double share_out(
    bint weighing, const Fuzzifier* model, Power power, Column least, const real* weights,
    vec* squares,
) noexcept nogil:
    """Replace a tile's squares by its memberships, or for `weighing` by its shares. Return its
    objective."""
    cdef Column sums, factors
    cdef vec inverse, weight, objective = splat(0)
    cdef Py_ssize_t k = model.k, c
    cdef int p
    if power.whole == 1:
        sums = compare(1, weighing, power, k, least, squares)
    elif power.whole == ANY_POWER:
        sums = compare(ANY_POWER, weighing, power, k, least, squares)
    else:
        sums = compare(power.whole, weighing, power, k, least, squares)
    for p in range(TILE_PANELS):
        inverse = splat(1) / sums.panel[p]
        if power.whole == 1:
            weight = load(weights + p * LANES) * inverse
        else:
            weight = load(weights + p * LANES) * raised(inverse, model.m - 1)
        objective = objective + weight * least.panel[p]
        if weighing:
            inverse = inverse * weight
        factors.panel[p] = inverse
    for c in range(k):
        for p in range(TILE_PANELS):
            squares[c * TILE_PANELS + p] = squares[c * TILE_PANELS + p] * factors.panel[p]
    return total(objective)


cdef void draw_tile(Random* rng, Py_ssize_t k, vec* squares, Column* least) noexcept nogil:
    """Random distances make random memberships."""
    cdef Py_ssize_t i
    for i in range(shares_per_tile(k) * LANES):
        (<real*>squares)[i] = 1 - random_unit(rng)
    for i in range(TILE_PANELS):
        least.panel[i] = splat(1)
    for i in range(k * TILE_PANELS):
        least.panel[i % TILE_PANELS] = vmin(least.panel[i % TILE_PANELS], squares[i])


cdef void add_block(
    const Fuzzifier* model, FuzzyRows rows, Random* rng, double* records
) noexcept nogil:
    cdef Py_ssize_t k = model.k, d = model.d, size = model.record_size, t
    cdef Shared block = Shared(
        <real*>rows.panels.cells, <vec*>rows.room, ceil_div(rows.count, TILE_PANELS * LANES), k, d
    )
    cdef Power power = power_for(model.m)
    cdef bint direct = d <= FEW_COLUMNS
    cdef Column least
    cdef vec* squares
    for t in range(block.tiles):
        squares = <vec*>rows.room + t * shares_per_tile(k)
        if rng:
            draw_tile(rng, k, squares, &least)
        else:
            measure_tile(model, &rows, t, &direct, squares, &least)
        records[<int>OBJECTIVE] += share_out(
            True, model, power, least, <real*>rows.weights + t * TILE_PANELS * LANES, squares
        )
    add_shares(block, records + <int>WEIGHT, size)
    if model.incomplete:
        add_moments(True, block, records + <int>SUMS, size)
    else:
        add_moments(False, block, records + <int>SUMS, size)


cdef void add_rows(const Fuzzifier* model, FuzzyRows rows, double* records) noexcept nogil:
    add_block(model, rows, NULL, records)


cdef void add_rows_at_random(
    const Fuzzifier* model, FuzzyRows rows, uint64_t seed, double* records
) noexcept nogil:
    cdef Random rng = random_stream(seed, 0)
    add_block(model, rows, &rng, records)


cdef inline void unpack(
    const real* memberships, Py_ssize_t count, Py_ssize_t k, stored* out
) noexcept nogil:
    cdef Py_ssize_t i, c
    for i in range(count):
        for c in range(k):
            out[i * k + c] = memberships[c * TILE_PANELS * LANES + i]


cdef double write(const Fuzzifier* model, FuzzyRows rows, void* out, bint single) noexcept nogil:
    cdef Py_ssize_t k = model.k, tile_rows = TILE_PANELS * LANES, t, first, count
    cdef Power power = power_for(model.m)
    cdef bint direct = model.d <= FEW_COLUMNS
    cdef double objective = 0
    cdef Column least
    for t in range(ceil_div(rows.count, tile_rows)):
        first = t * tile_rows
        count = min(tile_rows, rows.count - first)
        measure_tile(model, &rows, t, &direct, <vec*>rows.room, &least)
        objective += share_out(
            False, model, power, least, <real*>rows.weights + first, <vec*>rows.room
        )
        if single:
            unpack(<real*>rows.room, count, k, <float*>out + first * k)
        else:
            unpack(<real*>rows.room, count, k, <double*>out + first * k)
    return objective


cdef void write_distances(
    const Fuzzifier* model, FuzzyRows rows, double unit, double* out
) noexcept nogil:
    cdef Py_ssize_t k = model.k, tile_rows = TILE_PANELS * LANES, t, i
    cdef bint direct = model.d <= FEW_COLUMNS
    cdef vec* squares = <vec*>rows.room
    cdef Column least
    for t in range(ceil_div(rows.count, tile_rows)):
        measure_tile(model, &rows, t, &direct, squares, &least)
        for i in range(k * TILE_PANELS):
            squares[i] = vsqrt(squares[i]) * splat(unit)
        unpack(<real*>squares, min(tile_rows, rows.count - t * tile_rows), k, out)
        out += tile_rows * k


cdef MembershipKernels kernels = MembershipKernels(
    aim, add_rows, add_rows_at_random, write, write_distances
)
table = PyCapsule_New(&kernels, NULL, NULL)
