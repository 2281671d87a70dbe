# precision: f64
"""The memberships of a block of rows in a Gaussian mixture, in the log domain.

Every square is of a difference from the component's own mean, so nothing cancels far from the
origin. A missing cell that is independent of the others only takes its column's factor out of the
density; conditionals.pyx has the other kind. A row costs k d operations, or k d^2 / 2 with oriented
components. Ties go to the lowest label.
"""

from cpython.pycapsule cimport PyCapsule_New

from cyclust._core.kernels.tile cimport TILE_SUMS, fill_tile
from cyclust._core.kernels.transcendental cimport vexp, vlog
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, choose, equal, less, load, load_indices, observed, splat, store,
    store_indices, total, vec, vmax,
)
from cyclust._core.kernels.whitening cimport whitened_squares

cdef enum:
    PAIR = 2            # diagonal components scored at once


cdef inline void store_scores(
    const Gaussians* model, Sheet* sheet, Py_ssize_t c, Py_ssize_t first, const vec* squares
) noexcept nogil:
    cdef double* out = sheet.scores + c * sheet.stride + first
    cdef vec constant = splat(model.constants[c])
    cdef int p
    for p in range(TILE_PANELS):
        store(out + p * LANES, vmax(constant - splat(0.5) * squares[p], splat(lowest_score())))


cdef void set_absences(Gaussians* model) noexcept nogil:
    cdef vec root, absence
    cdef Py_ssize_t j
    for j from 0 <= j < model.k * padded(model.d) by LANES:
        root = load(model.roots + j)
        absence = splat(2) * (vlog(root) + splat(model.log_unit))
        store(model.absences + j, choose(less(splat(0), root), absence, splat(0)))


cdef inline void score_some(
    const Gaussians* model, Sheet* sheet, bint incomplete, Py_ssize_t c, int count, Py_ssize_t first
) noexcept nogil:
    cdef Py_ssize_t d = model.d, width = padded(d), j
    cdef const double* panels = sheet.panels + first * d
    cdef const double* means = model.means + c * width
    cdef const double* roots = model.roots + c * width
    cdef vec[TILE_SUMS] squares
    cdef vec[4] x
    cdef vec gap, before, after
    cdef int o, p
    fill_tile(squares, splat(0))
    for j in range(d):
        for p in range(TILE_PANELS):
            x[p] = load(panels + (p * d + j) * LANES)
        for o in range(count):
            for p in range(TILE_PANELS):
                gap = (x[p] - splat(means[o * width + j])) * splat(roots[o * width + j])
                before = squares[o * TILE_PANELS + p]
                after = before + gap * gap
                if incomplete:
                    before += splat(model.absences[(c + o) * width + j])
                    after = choose(observed(x[p]), after, before)
                squares[o * TILE_PANELS + p] = after
    for o in range(count):
        store_scores(model, sheet, c + o, first, squares + o * TILE_PANELS)


cdef inline void score_diagonal(
    const Gaussians* model, Sheet* sheet, bint incomplete
) noexcept nogil:
    cdef Py_ssize_t c, first
    for first from 0 <= first < sheet.stride by LANES * TILE_PANELS:
        for c from 0 <= c < model.k - 1 by PAIR:
            score_some(model, sheet, incomplete, c, PAIR, first)
        if model.k % PAIR:
            score_some(model, sheet, incomplete, model.k - 1, 1, first)


cdef inline void score_oriented(
    const Gaussians* model, Sheet* sheet, Py_ssize_t c, Py_ssize_t first
) noexcept nogil:
    cdef Py_ssize_t d = model.d, j
    cdef const double* panels = sheet.panels + first * d
    cdef const double* mean = model.means + c * padded(d)
    cdef double* deviations = sheet.deviations
    cdef vec[4] squares
    cdef vec center
    cdef int p
    for j in range(d):
        center = splat(mean[j])
        for p in range(TILE_PANELS):
            store(deviations + (p * d + j) * LANES, load(panels + (p * d + j) * LANES) - center)
    whitened_squares(deviations, model.roots + c * d * d, d, squares)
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
    if model.absences:
        score_diagonal(model, sheet, True)
    elif not model.oriented:
        score_diagonal(model, sheet, False)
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
    cdef vec ratio, found
    for i from 0 <= i < sheet.stride by LANES:
        found = splat(0)
        for c in range(k - 1, -1, -1):
            ratio = load(sheet.scores + c * sheet.stride + i)
            found = choose(less(ratio, splat(1)), found, splat(c))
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


cdef GaussianKernels kernels = GaussianKernels(set_absences, score, normalize, label, harden)
table = PyCapsule_New(&kernels, NULL, NULL)
