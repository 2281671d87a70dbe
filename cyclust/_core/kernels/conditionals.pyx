# precision: f64
"""Both steps of EM for a row with missing cells (Ghahramani and Jordan 1994), in each component.

With precision P and missing cells M, those cells have covariance inv(P[M, M]) given the others, and
their mean is where the density peaks. The density of the observed cells is that peak times the
volume of this covariance. One sweep (Goodnight 1979) of an |M| x |M| system gives all three.

Every row has its own system, so the components go across the lanes. The filled-in rows are then
transposed, and take the loops of complete rows. A row costs k (d^2 + |M|^3), or k (d + |M|^3) if
only the empty directions tie its cells together.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport log
from libc.string cimport memset

from cyclust._core.kernels.deviations cimport Moments, line_start, moments_of
from cyclust._core.kernels.gaussians cimport lowest_score, negligible_ratio, padded
from cyclust._core.kernels.products cimport Deviations, add_products
from cyclust._core.kernels.transcendental cimport vlog
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, TILE_PANELS, choose, lanes_of, less, look_up, or_zero, real, splat, store,
    transpose, vec, vmax, vround, vsqrt,
)
from cyclust._core.kernels.whitening cimport whitened_squares
from cyclust._core.runtime.threads cimport stopped


cdef struct Group:
    vec constant
    const vec* means
    const vec* precision

cdef struct Row:
    const double* cells
    const int32_t* missing
    Py_ssize_t n_missing
    vec* gaps               # the filled-in row minus the means
    vec* system


cdef inline Group group_at(const Gaussians* model, const Slate* slate, Py_ssize_t c) noexcept nogil:
    cdef const vec* first = <const vec*>(slate.groups + c * group_size(model.d, model.oriented))
    return Group(first[0], first + 1, first + 1 + model.d)


cdef inline Row row_at(
    const Gaussians* model, const Slate* slate, Py_ssize_t t, Py_ssize_t place
) noexcept nogil:
    return Row(
        slate.rows + slate.listed[t] * model.d, slate.columns + slate.starts[t],
        slate.starts[t + 1] - slate.starts[t], <vec*>slate.gaps + place * padded(model.d),
        <vec*>slate.system,
    )


cdef inline bint gives_up(const Gaussians* model, const Slate* slate, Row row) noexcept nogil:
    cdef bint wide = model.oriented and model.d > 8 * UNPOLLED_COLUMNS
    return (wide or row.n_missing > UNPOLLED_COLUMNS) and stopped(slate.run)


cdef inline vec inner(const vec* a, const vec* b, Py_ssize_t n) noexcept nogil:
    cdef vec even = splat(0), odd = splat(0)
    cdef Py_ssize_t j
    for j from 0 <= j < n - 1 by 2:
        even += a[j] * b[j]
        odd += a[j + 1] * b[j + 1]
    if n % 2:
        even += a[n - 1] * b[n - 1]
    return even + odd


cdef inline double tether(const Gaussians* model, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """The precision that holds a row to the space of the complete ones."""
    cdef Py_ssize_t e
    cdef double product = 0
    for e in range(model.n_empty):
        product += model.empty[e * model.d + i] * model.empty[e * model.d + j] / model.slack
    return product


cdef inline void add_tethers(const Gaussians* model, Group group, Row row) noexcept nogil:
    cdef Py_ssize_t d = model.d, m = row.n_missing, e, a, b, j
    cdef vec* system = row.system
    cdef const vec* gaps = row.gaps
    cdef const double* direction
    cdef vec residual
    for e in range(model.n_empty):
        direction, residual = model.empty + e * d, splat(-model.levels[e])
        for j in range(d):
            residual += splat(direction[j]) * (group.means[j] + gaps[j])
        for a in range(m):
            system[triangle(m, a)] += splat(direction[row.missing[a]] / model.slack) * residual
    for a in range(m):
        for b in range(a + 1):
            system[triangle(a, b)] += splat(tether(model, row.missing[a], row.missing[b]))


cdef inline void set_system(const Gaussians* model, Group group, Row row) noexcept nogil:
    """P[M, M], and below it the slope of the squares in the missing cells."""
    cdef Py_ssize_t d = model.d, m = row.n_missing, a, b, j
    cdef vec* system = row.system
    for a in range(m):
        j = row.missing[a]
        if model.oriented:
            for b in range(a + 1):
                system[triangle(a, b)] = group.precision[j * d + row.missing[b]]
            system[triangle(m, a)] = inner(group.precision + j * d, row.gaps, d)
        else:
            for b in range(a):
                system[triangle(a, b)] = splat(0)
            system[triangle(a, a)], system[triangle(m, a)] = group.precision[j], splat(0)
    system[triangle(m, m)] = splat(0)
    if model.n_empty:
        add_tethers(model, group, row)


cdef inline vec sweep(vec* system, Py_ssize_t m, bint measure) noexcept nogil:
    """Leave minus the inverse, and below it the solution. Return the log determinant if asked."""
    cdef vec* column = system + triangle(m + 1, 0)
    cdef vec* line
    cdef vec inverse, factor, log_determinant = splat(0)
    cdef Py_ssize_t p, i, j
    for p in range(m):
        for i in range(m + 1):
            column[i] = system[triangle(p, i) if i < p else triangle(i, p)]
        inverse = splat(1) / column[p]
        if measure:
            log_determinant += vlog(column[p])
        for i in range(m + 1):
            line, factor = system + triangle(i, 0), column[i] * inverse
            for j in range(i + 1):
                line[j] -= factor * column[j]
        for i in range(m + 1):
            system[triangle(p, i) if i < p else triangle(i, p)] = column[i] * inverse
        system[triangle(p, p)] = -inverse
    return log_determinant


cdef inline vec fill_in(const Gaussians* model, Group group, Row row, bint measure) noexcept nogil:
    """Set the gaps. With `measure`, return the log determinant of the missing cells' precision."""
    cdef Py_ssize_t m = row.n_missing, a, j
    cdef vec* gaps = row.gaps
    cdef vec* system = row.system
    for j in range(model.d):
        gaps[j] = or_zero(splat(row.cells[j]) - group.means[j])
    set_system(model, group, row)
    cdef vec log_determinant = sweep(system, m, measure)
    for a in range(m):
        gaps[row.missing[a]] = -system[triangle(m, a)]
    return log_determinant


cdef inline vec unseen_directions(const Gaussians* model, Row row) noexcept nogil:
    """How many empty directions the missing cells can move in: the tether's share of the trace."""
    cdef const vec* system = row.system
    cdef vec trace = splat(0)
    cdef Py_ssize_t a, b
    cdef double both_sides
    for a in range(row.n_missing):
        for b in range(a + 1):
            both_sides = tether(model, row.missing[a], row.missing[b]) * (1 if a == b else 2)
            trace -= splat(both_sides) * system[triangle(a, b)]
    return vround(trace)


cdef inline vec diagonal_squares(Group group, const vec* gaps, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t j
    cdef vec even = splat(0), odd = splat(0)
    for j from 0 <= j < d - 1 by 2:
        even += gaps[j] * group.precision[j] * gaps[j]
        odd += gaps[j + 1] * group.precision[j + 1] * gaps[j + 1]
    if d % 2:
        even += gaps[d - 1] * group.precision[d - 1] * gaps[d - 1]
    return even + odd


cdef inline vec peak(
    const Gaussians* model, Group group, Row row, double log_tether
) noexcept nogil:
    """Fill the row in, and return all of its scores that the tile does not add."""
    cdef vec squares = fill_in(model, group, row, True)
    cdef vec constant = group.constant - splat(row.n_missing * model.log_unit)
    if not model.oriented:
        squares += diagonal_squares(group, row.gaps, model.d)
    if model.n_empty:
        constant += unseen_directions(model, row) * splat(log_tether)
    return constant - splat(0.5) * squares


cdef inline double* deviations_of(const Slate* slate, Py_ssize_t d, int i) noexcept nogil:
    return slate.deviations + i * BATCH_ROWS * padded(d)


cdef inline void to_panels(const Slate* slate, Py_ssize_t d, int panel) noexcept nogil:
    """The gaps of LANES rows become a panel for each component."""
    cdef vec[MOST_LANES] square
    cdef Py_ssize_t j
    cdef int i
    for j in range(d):
        for i in range(LANES):
            square[i] = (<vec*>slate.gaps)[i * padded(d) + j]
        transpose(square)
        for i in range(LANES):
            store(deviations_of(slate, d, i) + (panel * d + j) * LANES, square[i])


cdef inline void finish_scores(
    const Gaussians* model, const Slate* slate, Sheet* sheet, Py_ssize_t c, Py_ssize_t first,
    vec* peaks,
) noexcept nogil:
    """For the group of component c, and the tile of listed rows from `first`."""
    cdef Py_ssize_t d = model.d, t, count = min(slate.count - first, LANES * TILE_PANELS)
    cdef real[BATCH_ROWS] scores
    cdef vec[4] squares
    cdef vec value
    cdef int i, p
    for p in range(TILE_PANELS):
        transpose(peaks + p * LANES)
        squares[p] = splat(0)
    for i in range(min(model.k - c, <Py_ssize_t>LANES)):
        if model.oriented:
            whitened_squares(deviations_of(slate, d, i), model.roots + (c + i) * d * d, d, squares)
        for p in range(TILE_PANELS):
            value = peaks[p * LANES + i] - splat(0.5) * squares[p]
            store(&scores[p * LANES], vmax(value, splat(lowest_score())))
        for t in range(count):
            sheet.scores[(c + i) * sheet.stride + slate.listed[first + t]] = scores[t]


cdef void score(const Gaussians* model, const Slate* slate, Sheet* sheet) noexcept nogil:
    cdef Py_ssize_t width = LANES * TILE_PANELS, c, first, t, count
    cdef double log_tether = model.log_unit - log(model.slack) / 2 if model.n_empty else 0.0
    cdef vec[BATCH_ROWS] peaks
    cdef Group group
    cdef Row row
    memset(peaks, 0, sizeof(peaks))
    for c from 0 <= c < model.k by LANES:
        group = group_at(model, slate, c)
        for first from 0 <= first < slate.count by width:
            count = min(slate.count - first, width)
            for t in range(count):
                row = row_at(model, slate, first + t, t % LANES)
                if gives_up(model, slate, row):
                    return
                peaks[t] = peak(model, group, row, log_tether)
                if model.oriented and (t % LANES == LANES - 1 or t == count - 1):
                    to_panels(slate, model.d, t // LANES)
            finish_scores(model, slate, sheet, c, first, peaks)


cdef inline void add_row(const Gaussians* model, Row row, vec share, vec* moments) noexcept nogil:
    """All but the products of an oriented model's gaps."""
    cdef Py_ssize_t i, a, b
    cdef vec* squares = moments + 1 + model.d
    cdef vec moment
    moments[0] += share
    for i in range(model.d):
        moment = share * row.gaps[i]
        moments[1 + i] += moment
        if not model.oriented:
            squares[i] += moment * row.gaps[i]
    for a in range(row.n_missing):
        i = row.missing[a]
        if model.oriented:
            for b in range(a + 1):
                squares[triangle(i, row.missing[b])] -= share * row.system[triangle(a, b)]
        else:
            squares[i] -= share * row.system[triangle(a, a)]


cdef inline void to_rows(
    const Slate* slate, Py_ssize_t d, const vec* gaps, vec share, const Py_ssize_t* queued
) noexcept nogil:
    """A row's gaps become the next row of deviations of each component."""
    cdef vec[MOST_LANES] square
    cdef vec root = vsqrt(share)
    cdef Py_ssize_t j
    cdef int i
    for j from 0 <= j < padded(d) by LANES:
        for i in range(LANES):
            square[i] = root * gaps[j + i]
        transpose(square)
        for i in range(LANES):
            store(deviations_of(slate, d, i) + queued[i] * padded(d) + j, square[i])


cdef void add_queued(
    const Slate* slate, Py_ssize_t d, Py_ssize_t c, int i, Py_ssize_t count, double* records
) noexcept nogil:
    cdef Deviations rows = Deviations(deviations_of(slate, d, i), count, d)
    add_products(rows, moments_of(records, c + i, d, True).squares)


cdef inline void add_lane(const Gaussians* model, const real* summed, Moments out) noexcept nogil:
    cdef Py_ssize_t d = model.d, i, j
    out.weight[0] += summed[0]
    for i in range(d):
        out.sums[i] += summed[(1 + i) * LANES]
        if model.oriented:
            for j in range(i + 1):
                out.squares[line_start(i) + j] += summed[(1 + d + triangle(i, j)) * LANES]
        else:
            out.squares[i] += summed[(1 + d + i) * LANES]


cdef inline void add_group(
    const Gaussians* model, const Slate* slate, const Sheet* sheet, Py_ssize_t c, double* records
) noexcept nogil:
    cdef Py_ssize_t d = model.d, t
    cdef int i, lanes = min(model.k - c, <Py_ssize_t>LANES)
    cdef Py_ssize_t[MOST_LANES] queued
    cdef int32_t[MOST_LANES] places
    cdef Group group = group_at(model, slate, c)
    cdef vec ratio, share
    cdef unsigned members
    cdef Row row
    memset(slate.moments, 0, (1 + d + (triangle(d, 0) if model.oriented else d)) * sizeof(vec))
    for i in range(LANES):
        queued[i], places[i] = 0, i * sheet.stride
    for t in range(slate.count):
        ratio = look_up(sheet.scores + c * sheet.stride + slate.listed[t], places, lanes)
        share = ratio * splat(sheet.factors[slate.listed[t]])
        share = choose(less(splat(negligible_ratio()), ratio), share, splat(0))
        members, row = lanes_of(less(splat(0), share)), row_at(model, slate, t, 0)
        if not members or gives_up(model, slate, row):
            continue
        fill_in(model, group, row, False)
        add_row(model, row, share, <vec*>slate.moments)
        if model.oriented:
            to_rows(slate, d, row.gaps, share, queued)
            for i in range(lanes):
                queued[i] += members >> i & 1
                if queued[i] == BATCH_ROWS:
                    add_queued(slate, d, c, i, BATCH_ROWS, records)
                    queued[i] = 0
    for i in range(lanes):
        if queued[i]:
            add_queued(slate, d, c, i, queued[i], records)
        add_lane(model, slate.moments + i, moments_of(records, c + i, d, model.oriented))


cdef void add(
    const Gaussians* model, const Slate* slate, const Sheet* sheet, double* records
) noexcept nogil:
    cdef Py_ssize_t c
    for c from 0 <= c < model.k by LANES:
        add_group(model, slate, sheet, c, records)


cdef ConditionalKernels kernels = ConditionalKernels(LANES, score, add)
table = PyCapsule_New(&kernels, NULL, NULL)
