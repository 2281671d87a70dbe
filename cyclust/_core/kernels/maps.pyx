"""The loops of self-organizing maps (Kohonen 1982): online steps, smoothing, the best two nodes.

An online step moves every node towards one row and, in the same sweep of the codebook, measures it
against the next row. Ties go to the lowest node. Cost: k d a step.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, M_LOG2E

from cyclust._core.kernels.tile cimport (
    BATCH, BATCH_SUMS, OBSERVED_SQUARE, SQUARE, TILE_OTHERS, TILE_SUMS, Others, Term, add_term,
    additions, fill_tile, finish_tile, leading_slices,
)
from cyclust._core.kernels.transcendental cimport vexp2
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, ROUNDOFF, TILE_PANELS, both, choose, equal, lane, less, load, load_first,
    mask, observed, real, splat, store, store_first, store_indices, vabs, vec, vmax, vmin, vsqrt,
    zip_high, zip_low,
)
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.sizes cimport ceil_div

cdef enum:
    GROUP = 4               # panels of nodes swept together
    STRIP = 8               # vectors blended together

cdef float FAR = 1e37

# One update, and the row to be matched after it.
cdef struct Step:
    const real* row
    const real* next
    real x, y               # the winner's position
    real rate
    real reach              # of a bubble; for a Gaussian, log2 of its height at distance 1

# In each lane, the least squared distance so far and the node that has it.
cdef struct Race:
    vec least, winner


cdef inline vec lowest(vec v) noexcept nogil:
    """The least lane, in every lane."""
    cdef int width = LANES
    while width > 1:
        v = vmin(zip_low(v, v), zip_high(v, v))
        width //= 2
    return v


cdef inline vec around(vec gap, double period) noexcept nogil:
    return vmin(vabs(gap), splat(period) - vabs(gap))


cdef inline vec pull_on(const Codebook* book, const Step* step, Py_ssize_t panel) noexcept nogil:
    """The rate times the neighbourhood, for one panel of nodes."""
    cdef const real* places = <real*>book.places.cells + 2 * panel * LANES
    cdef vec dx = around(load(places) - splat(step.x), book.width)
    cdef vec dy = around(load(places + LANES) - splat(step.y), book.height)
    cdef vec square = dx * dx + dy * dy, pull
    if book.bubble:
        return choose(less(splat(step.reach), square), splat(0), splat(step.rate))
    pull = vexp2(square * splat(step.reach))
    return choose(less(pull, splat(ROUNDOFF * ROUNDOFF)), splat(0), pull) * splat(step.rate)


cdef inline vec towards(Term term, vec node, vec cell, vec pull) noexcept nogil:
    if term == OBSERVED_SQUARE:
        return choose(observed(cell), node + pull * (cell - node), node)
    return node + pull * (cell - node)


cdef inline void plan_projection(
    Term term, int width, const Codebook* book, const real* row, const real* nodes, vec* pulls,
    vec* shifts, vec* stretches,
) noexcept nogil:
    """What brings some panels back to the sphere. A node that would lose its direction stays."""
    cdef vec[GROUP] sums, squares
    cdef vec node, shift, square
    cdef mask keeps_direction
    cdef Py_ssize_t d = book.d, j
    cdef int p
    for p in range(width):
        sums[p] = squares[p] = splat(0)
    for j in range(d):
        for p in range(width):
            node = towards(term, load(nodes + (p * d + j) * LANES), splat(row[j]), pulls[p])
            sums[p], squares[p] = sums[p] + node, squares[p] + node * node
    for p in range(width):
        shift = sums[p] * splat(1.0 / d if book.centered else 0.0)
        square = squares[p] - sums[p] * shift
        keeps_direction = less(splat(1e-6), square)
        pulls[p] = choose(keeps_direction, pulls[p], splat(0))
        shifts[p] = choose(keeps_direction, shift, splat(0))
        stretches[p] = choose(keeps_direction, splat(1) / vsqrt(square), splat(1))


cdef inline void sweep_group(
    Term term, bint spherical, int width, const Codebook* book, const Step* step, Py_ssize_t first,
    vec numbers, Race* race,
) noexcept nogil:
    """Update a constant `width` of panels, and enter them in the race for the next row."""
    cdef Py_ssize_t d = book.d, j
    cdef real* nodes = <real*>book.nodes.cells + first * d * LANES
    cdef const real* row = step.row
    cdef const real* next = step.next
    cdef vec[GROUP] pulls, shifts, stretches, squares
    cdef vec node, cell, next_cell, number
    cdef mask wins
    cdef int p
    for p in range(width):
        pulls[p], squares[p] = pull_on(book, step, first + p), splat(0)
    if spherical:
        plan_projection(term, width, book, row, nodes, pulls, shifts, stretches)
    for j in range(d):
        cell, next_cell = splat(row[j]), splat(next[j])
        for p in range(width):
            node = towards(term, load(nodes + (p * d + j) * LANES), cell, pulls[p])
            if spherical:
                node = (node - shifts[p]) * stretches[p]
            store(nodes + (p * d + j) * LANES, node)
            squares[p] = add_term(term, squares[p], next_cell, node)
    for p in range(width):
        number = numbers + splat((first + p) * LANES)
        wins = both(less(squares[p], race.least), less(number, splat(book.k)))
        race.least = choose(wins, squares[p], race.least)
        race.winner = choose(wins, number, race.winner)


cdef inline void learn_by(
    Term term, bint spherical, const Codebook* book, Lessons lessons
) noexcept nogil:
    cdef Py_ssize_t panels = ceil_div(book.k, LANES), whole = panels - panels % GROUP, i, first
    cdef const real* place
    cdef real[MOST_LANES] counting
    cdef Step step = Step(<real*>lessons.rows, <real*>lessons.rows, 0, 0, 0, 0)
    cdef Race race
    cdef vec numbers, least
    cdef size_t winner
    for i in range(LANES):
        counting[i] = i
    numbers = load(counting)
    for i in range(lessons.count + 1):
        race.least, race.winner = splat(INFINITY), splat(0)
        for first from 0 <= first < whole by GROUP:
            sweep_group(term, spherical, GROUP, book, &step, first, numbers, &race)
        if panels - whole == 3:
            sweep_group(term, spherical, 3, book, &step, whole, numbers, &race)
        elif panels - whole == 2:
            sweep_group(term, spherical, 2, book, &step, whole, numbers, &race)
        elif panels - whole == 1:
            sweep_group(term, spherical, 1, book, &step, whole, numbers, &race)
        if i == lessons.count:
            break
        least = lowest(race.least)
        winner = <int>lane(lowest(choose(equal(race.least, least), race.winner, splat(FAR))), 0)
        lessons.squares[i] = lane(least, 0)
        place = <real*>book.places.cells + 2 * (winner - winner % LANES) + winner % LANES
        step = Step(
            step.next, step.next + (book.d if i + 1 < lessons.count else 0), place[0], place[LANES],
            lessons.rates[i], reach_of(book, lessons.radii[i]),
        )


cdef inline double reach_of(const Codebook* book, double radius) noexcept nogil:
    return bubble_reach(radius) if book.bubble else -M_LOG2E / max(2 * radius * radius, 1e-4)


cdef void learn(const Codebook* book, Lessons lessons) noexcept nogil:
    if book.spherical and book.incomplete:
        learn_by(OBSERVED_SQUARE, True, book, lessons)
    elif book.spherical:
        learn_by(SQUARE, True, book, lessons)
    elif book.incomplete:
        learn_by(OBSERVED_SQUARE, False, book, lessons)
    else:
        learn_by(SQUARE, False, book, lessons)


cdef inline void blend_strip(
    int width, const double** sources, const double* factors, Py_ssize_t count, Py_ssize_t start,
    double* out,
) noexcept nogil:
    cdef vec[STRIP] sums
    cdef Py_ssize_t i
    cdef int v
    for v in range(width):
        sums[v] = splat(0)
    for i in range(count):
        if width == STRIP:  # There are too many sources for the hardware to follow.
            prefetch(sources[i] + start, 2 * STRIP * sizeof(vec), STRIP * sizeof(vec))
        for v in range(width):
            sums[v] = sums[v] + splat(factors[i]) * load(<real*>sources[i] + start + v * LANES)
    for v in range(width):
        store(<real*>out + start + v * LANES, sums[v])


cdef void blend(
    const double** sources, const double* factors, Py_ssize_t count, Py_ssize_t size, double* out
) noexcept nogil:
    """The last strip overlaps the one before."""
    cdef Py_ssize_t start, i
    cdef vec sums
    if size >= STRIP * LANES:
        for start from 0 <= start < size by STRIP * LANES:
            blend_strip(STRIP, sources, factors, count, min(start, size - STRIP * LANES), out)
    elif size >= 3 * LANES:
        for start from 0 <= start < size by 3 * LANES:
            blend_strip(3, sources, factors, count, min(start, size - 3 * LANES), out)
    else:
        for start from 0 <= start < size by LANES:
            sums = splat(0)
            for i in range(count):
                sums = sums + splat(factors[i]) * load_first(
                    <real*>sources[i] + start, min(size - start, <Py_ssize_t>LANES)
                )
            store_first(<real*>out + start, sums, min(size - start, <Py_ssize_t>LANES))


# The three least squared distances of one tile's rows, and who has the first two.
cdef struct Podium:
    vec[4] gold, silver, bronze, winner, runner_up


cdef inline void enter(Podium* top, int p, vec square, vec index) noexcept nogil:
    cdef mask first = less(square, top.gold[p])
    cdef vec second = choose(less(square, top.silver[p]), index, top.runner_up[p])
    top.runner_up[p] = choose(first, top.winner[p], second)
    top.winner[p] = choose(first, index, top.winner[p])
    top.bronze[p] = vmin(top.bronze[p], vmax(top.silver[p], square))
    top.silver[p] = vmin(top.silver[p], vmax(top.gold[p], square))
    top.gold[p] = vmin(top.gold[p], square)


cdef inline void rank_nodes(
    Term term, const Probe* probe, const real* panels, Podium* top
) noexcept nogil:
    cdef Others nodes = Others(<real*>probe.cells, probe.k, False)
    cdef vec[BATCH_SUMS] partial
    cdef vec[TILE_SUMS] sums
    cdef Py_ssize_t batch, first
    cdef int o, p
    for p in range(TILE_PANELS):
        top.gold[p] = top.silver[p] = top.bronze[p] = splat(FAR)
        top.winner[p] = top.runner_up[p] = splat(0)
    for batch from 0 <= batch < nodes.count by BATCH:
        leading_slices(term, panels, probe.d, nodes, batch, partial)
        for first from batch <= first < min(batch + BATCH, nodes.count) by TILE_OTHERS:
            fill_tile(sums, splat(0))
            finish_tile(term, panels, probe.d, nodes, first, partial, sums)
            for o in range(TILE_OTHERS):
                if first + o < nodes.count:
                    for p in range(TILE_PANELS):
                        enter(top, p, sums[o * TILE_PANELS + p], splat(first + o))


cdef inline mask proved(const Probe* probe, vec norm, vec near, vec far) noexcept nogil:
    """Whether two squares differ by more than the rounding of the row, the nodes and the sums."""
    cdef vec error = splat((additions(probe.d) + 12) * ROUNDOFF)
    return less(
        vsqrt(near) * (splat(1) + error) + splat(6 * ROUNDOFF) * vsqrt(norm) + splat(1e-15),
        vsqrt(far),
    )


cdef void nearest_two(
    bint incomplete, const Probe* probe, Panels rows, Py_ssize_t count, int32_t* first,
    int32_t* second,
) noexcept nogil:
    cdef Podium top
    cdef Py_ssize_t start, at
    cdef vec norm
    cdef mask sure
    cdef int p
    for start from 0 <= start < count by TILE_PANELS * LANES:
        if incomplete:
            rank_nodes(OBSERVED_SQUARE, probe, <real*>rows.cells + start * probe.d, &top)
        else:
            rank_nodes(SQUARE, probe, <real*>rows.cells + start * probe.d, &top)
        for p in range(TILE_PANELS):
            at = start + p * LANES
            norm = load(<real*>rows.norms + at)
            sure = both(
                proved(probe, norm, top.gold[p], top.silver[p]),
                proved(probe, norm, top.silver[p], top.bronze[p]),
            )
            store_indices(first + at, top.winner[p])
            store_indices(second + at, choose(sure, top.runner_up[p], splat(-1)))


cdef MapKernels kernels = MapKernels(learn, blend, nearest_two)
table = PyCapsule_New(&kernels, NULL, NULL)
