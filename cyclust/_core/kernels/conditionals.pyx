# precision: f64
"""Both steps of EM for a row with missing cells (Ghahramani and Jordan 1994), in each component.

With precision P and missing cells M, those cells have covariance inv(P[M, M]) given the others, and
their mean is where the density peaks. The density of the observed cells is that peak times the
volume of this covariance. One sweep (Goodnight 1979) of an |M| x |M| system gives all three.

Every row has its own system, so the components go across the lanes. A row costs k (d^2 + |M|^3), or
k (d + |M|^3) if only the empty directions tie its cells together.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport log

from cyclust._core.kernels.gaussians cimport lowest_score, negligible_ratio
from cyclust._core.kernels.transcendental cimport vlog
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, lane, load, or_zero, real, splat, vec, vmax, vround,
)


cdef struct Group:
    vec constant
    const vec* means
    const vec* precision


cdef inline Group group_at(const Gaussians* model, const Slate* slate, Py_ssize_t c) noexcept nogil:
    cdef const vec* first = <const vec*>(slate.groups + c * group_size(model.d, model.oriented))
    return Group(first[0], first + 1, first + 1 + model.d)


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


cdef inline void add_tethers(const Gaussians* model, Group group, Slate* slate) noexcept nogil:
    cdef Py_ssize_t d = model.d, m = slate.n_missing, e, a, b, j
    cdef vec* system = <vec*>slate.system
    cdef const vec* gaps = <vec*>slate.gaps
    cdef const double* direction
    cdef vec residual
    for e in range(model.n_empty):
        direction, residual = model.empty + e * d, splat(-model.levels[e])
        for j in range(d):
            residual += splat(direction[j]) * (group.means[j] + gaps[j])
        for a in range(m):
            system[triangle(m, a)] += splat(direction[slate.missing[a]] / model.slack) * residual
    for a in range(m):
        for b in range(a + 1):
            system[triangle(a, b)] += splat(tether(model, slate.missing[a], slate.missing[b]))


cdef inline void set_system(const Gaussians* model, Group group, Slate* slate) noexcept nogil:
    """P[M, M], and below it the slope of the squares in the missing cells."""
    cdef Py_ssize_t d = model.d, m = slate.n_missing, a, b, j
    cdef vec* system = <vec*>slate.system
    for a in range(m):
        j = slate.missing[a]
        if model.oriented:
            for b in range(a + 1):
                system[triangle(a, b)] = group.precision[j * d + slate.missing[b]]
            system[triangle(m, a)] = inner(group.precision + j * d, <vec*>slate.gaps, d)
        else:
            for b in range(a):
                system[triangle(a, b)] = splat(0)
            system[triangle(a, a)], system[triangle(m, a)] = group.precision[j], splat(0)
    system[triangle(m, m)] = splat(0)
    if model.n_empty:
        add_tethers(model, group, slate)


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


cdef inline vec fill_in(
    const Gaussians* model, Group group, Slate* slate, bint measure
) noexcept nogil:
    """Set the gaps. With `measure`, return the log determinant of the missing cells' precision."""
    cdef Py_ssize_t m = slate.n_missing, a, j
    cdef vec* gaps = <vec*>slate.gaps
    cdef vec* system = <vec*>slate.system
    for j in range(model.d):
        gaps[j] = or_zero(splat(slate.row[j]) - group.means[j])
    set_system(model, group, slate)
    cdef vec log_determinant = sweep(system, m, measure)
    for a in range(m):
        gaps[slate.missing[a]] = -system[triangle(m, a)]
    return log_determinant


cdef inline vec unseen_directions(const Gaussians* model, const Slate* slate) noexcept nogil:
    """How many empty directions the missing cells can move in: the tether's share of the trace."""
    cdef const vec* system = <vec*>slate.system
    cdef vec trace = splat(0)
    cdef Py_ssize_t a, b
    cdef double both_sides
    for a in range(slate.n_missing):
        for b in range(a + 1):
            both_sides = tether(model, slate.missing[a], slate.missing[b]) * (1 if a == b else 2)
            trace -= splat(both_sides) * system[triangle(a, b)]
    return vround(trace)


cdef inline vec squared_length(const Gaussians* model, Group group, const vec* gaps) noexcept nogil:
    cdef Py_ssize_t d = model.d, j
    cdef const vec* line
    cdef vec squares = splat(0), odd = splat(0)
    if model.oriented:
        for j in range(d):
            line = group.precision + j * d
            squares += gaps[j] * (splat(2) * inner(line, gaps, j) + line[j] * gaps[j])
        return squares
    for j from 0 <= j < d - 1 by 2:
        squares += gaps[j] * group.precision[j] * gaps[j]
        odd += gaps[j + 1] * group.precision[j + 1] * gaps[j + 1]
    if d % 2:
        squares += gaps[d - 1] * group.precision[d - 1] * gaps[d - 1]
    return squares + odd


cdef void score(
    const Gaussians* model, Slate* slate, double* scores, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t c, i
    cdef Group group
    cdef vec squares, constant
    cdef double log_tether = model.log_unit - log(model.slack) / 2 if model.n_empty else 0.0
    for c from 0 <= c < model.k by LANES:
        group = group_at(model, slate, c)
        squares = fill_in(model, group, slate, True)
        squares += squared_length(model, group, <vec*>slate.gaps)
        constant = group.constant - splat(slate.n_missing * model.log_unit)
        if model.n_empty:
            constant += unseen_directions(model, slate) * splat(log_tether)
        constant = vmax(constant - splat(0.5) * squares, splat(lowest_score()))
        for i in range(min(model.k - c, <Py_ssize_t>LANES)):
            scores[(c + i) * stride] = lane(constant, i)


cdef inline void add_group(
    const Gaussians* model, Group group, const Slate* slate, vec share, vec* moments
) noexcept nogil:
    cdef Py_ssize_t d = model.d, i, j, a, b
    cdef const vec* gaps = <vec*>slate.gaps
    cdef const vec* system = <vec*>slate.system
    cdef vec* squares = moments + 1 + d
    cdef vec moment
    moments[0] += share
    for i in range(d):
        moment = share * gaps[i]
        moments[1 + i] += moment
        if model.oriented:
            for j in range(i + 1):
                squares[triangle(i, j)] += moment * gaps[j]
        else:
            squares[i] += moment * gaps[i]
    for a in range(slate.n_missing):
        i = slate.missing[a]
        if model.oriented:
            for b in range(a + 1):
                squares[triangle(i, slate.missing[b])] -= share * system[triangle(a, b)]
        else:
            squares[i] -= share * system[triangle(a, a)]


cdef void add(
    const Gaussians* model, Slate* slate, const double* ratios, Py_ssize_t stride, double factor
) noexcept nogil:
    cdef real[MOST_LANES] shares
    cdef Py_ssize_t c, i
    cdef Group group
    cdef bint counts, any_counts
    for c from 0 <= c < model.k by LANES:
        any_counts = False
        for i in range(LANES):
            counts = c + i < model.k and ratios[(c + i) * stride] > negligible_ratio()
            shares[i] = ratios[(c + i) * stride] * factor if counts else 0.0
            any_counts |= counts
        if any_counts:
            group = group_at(model, slate, c)
            fill_in(model, group, slate, False)
            add_group(
                model, group, slate, load(shares),
                <vec*>(slate.moments + c * group_size(model.d, model.oriented)),
            )


cdef ConditionalKernels kernels = ConditionalKernels(LANES, score, add)
table = PyCapsule_New(&kernels, NULL, NULL)
