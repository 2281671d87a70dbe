"""Search all points for the nearest: O(nd) a query, in float32.

The screen lists lower bounds, which are measured in float64 when they come first. If rounding
leaves a query with no proved neighbour, it is searched again, measuring every point that passes.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from cyclust._core.hierarchy.clusters cimport count_alive, keep_alive, label_of, nearest
from cyclust._core.kernels.panels cimport PanelKernels, Panels
from cyclust._core.kernels.shortlists cimport NOBODY, clear, list_of
from cyclust._core.kernels.sifting cimport MOST_QUERIES, SiftingKernels
from cyclust._core.rows.packing cimport panel_kernels
from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.cpu cimport F32, load_kernels
from cyclust._core.runtime.memory cimport take, take_doubles, take_floats, take_labels
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    CELLS_PER_POLL = 1 << 19
    LEAST_NORMAL = 1 << 23      # added to a label, makes its bits those of an ordinary float

cdef const SiftingKernels* kernels = <const SiftingKernels*>load_kernels("sifting", F32)
cdef const PanelKernels* panels = panel_kernels(F32)


cdef inline void set_label(const Screen* screen, Sketches* sketches, Py_ssize_t at) noexcept nogil:
    cdef int32_t bits = label_of(screen.clusters, sketches.slots[at]) + LEAST_NORMAL
    memcpy(sketches.labels + at, &bits, sizeof(float))


cdef void describe(const Screen* screen, Sketches* sketches, Py_ssize_t at) noexcept nogil:
    """Fill in all of a sketch but its cells."""
    cdef Py_ssize_t slot = sketches.slots[at], d = sketches.d
    cdef double square
    exact.squared_distances(screen.points.cells + slot * d, screen.origin, 1, d, &square)
    sketches.halves[at] = kernels.half(square, screen.points.spreads[slot], d)
    sketches.divisors[at] = screen.points.divisors[slot] / 2
    set_label(screen, sketches, at)


cdef inline void empty(Sketches* sketches, Py_ssize_t at) noexcept nogil:
    sketches.slots[at], sketches.halves[at] = NOBODY, INFINITY
    sketches.divisors[at] = sketches.labels[at] = 0


cdef void pack_task(void* job, Py_ssize_t tile, int thread) noexcept nogil:
    cdef Screen* screen = <Screen*>job
    cdef Sketches* sketches = &screen.sketches
    cdef Py_ssize_t d = sketches.d, lanes = panels.lanes, first = tile * panels.tile_rows, count, i
    cdef double* rows = screen.rows + thread * lanes * d
    while first < (tile + 1) * panels.tile_rows:
        count = clamp(sketches.count - first, 0, lanes)
        for i in range(count):
            memcpy(rows + i * d, screen.points.cells + sketches.slots[first + i] * d, d * 8)
        panels.pack(
            rows, count, d, screen.origin, Panels(sketches.cells, sketches.halves), first // lanes
        )
        for i in range(first, first + count):
            screen.positions[sketches.slots[i]] = i
            describe(screen, sketches, i)
        for i in range(first + count, first + lanes):
            empty(sketches, i)
        first += lanes


cdef Status pack(Screen* screen) noexcept nogil:
    cdef Sketches* sketches = &screen.sketches
    sketches.count = keep_alive(screen.clusters, sketches.slots, sketches.count)
    return parallel_for(
        screen.clusters.run, pack_task, screen, ceil_div(sketches.count, panels.tile_rows),
        sketches.count * (20.0 + sketches.d),
    )


cdef Status open_screen(
    Screen* screen, Clusters* clusters, Points points, const double* origin, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t n = clusters.n, d = points.d, room = round_up(n, panels.tile_rows), slot
    cdef Sketches sketches = Sketches(
        <float*>take(keep, room, d * sizeof(float)), take_floats(keep, room),
        take_floats(keep, room), take_floats(keep, room), take_labels(keep, room), n, d,
    )
    screen[0] = Screen(
        clusters, points, origin, sketches, take_labels(keep, n),
        take_doubles(keep, keep.run.n_threads * panels.lanes * d),
        take_floats(keep, keep.run.n_threads * MOST_QUERIES * d), NULL, 0, 0,
    )
    if keep.failed:
        return NO_MEMORY
    for slot in range(n):
        sketches.slots[slot] = slot
    return pack(screen)


cdef void update_screen(Screen* screen, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Py_ssize_t d = screen.points.d, lanes = panels.lanes, at = screen.positions[a], j
    cdef float* cells = screen.sketches.cells + (at - at % lanes) * d + at % lanes
    for j in range(d):
        cells[j * lanes] = screen.points.cells[a * d + j] - screen.origin[j]
    describe(screen, &screen.sketches, at)
    empty(&screen.sketches, screen.positions[b])


cdef void sift(
    Screen* screen, int32_t* slots, Py_ssize_t count, Py_ssize_t home, bint measured, int thread
) noexcept nogil:
    """Fill some shortlists. Starting at a `home` near the queries helps with sorted rows."""
    cdef Clusters* clusters = screen.clusters
    cdef float[MOST_QUERIES] halves, divisors, labels
    cdef Py_ssize_t d = screen.points.d, total = screen.sketches.count, i, j
    cdef Sketches queries = Sketches(
        screen.probes + thread * MOST_QUERIES * d, &halves[0], &divisors[0], &labels[0], slots,
        count, d,
    )
    for i in range(count):
        for j in range(d):
            queries.cells[i * d + j] = screen.points.cells[slots[i] * d + j] - screen.origin[j]
        describe(screen, &queries, i)
        clear(list_of(&clusters.lists, slots[i]), clusters.lists.room, INFINITY)
    cdef Py_ssize_t step = round_up(ceil_div(CELLS_PER_POLL, d + 16), panels.tile_rows)
    cdef Py_ssize_t first = screen.positions[home] // panels.tile_rows * panels.tile_rows
    cdef Py_ssize_t left = total, stop
    while left and not stopped(clusters.run):
        stop = min(first + min(step, left), total)
        kernels.sift(
            &screen.sketches, first, stop, &queries, &clusters.lists,
            clusters.space.distance if measured else NULL, clusters.space.state,
        )
        left -= stop - first
        first = stop % total


cdef void search_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    """The home settles ties, so it does not depend on how the queries are shared out."""
    cdef Screen* screen = <Screen*>job
    cdef int32_t[MOST_QUERIES] slots
    cdef Py_ssize_t count = min(screen.step, screen.n_queries - index * screen.step)
    cdef Py_ssize_t home = screen.queries[index * screen.step // MOST_QUERIES * MOST_QUERIES]
    cdef Py_ssize_t i, unproved = 0
    memcpy(slots, screen.queries + index * screen.step, count * sizeof(int32_t))
    sift(screen, slots, count, home, False, thread)
    for i in range(count):
        slots[unproved] = slots[i]
        unproved += nearest(screen.clusters, slots[i]).slot == NOBODY
    if unproved:
        sift(screen, slots, unproved, home, True, thread)


cdef Status search_screen(Screen* screen, const int32_t* queries, Py_ssize_t count) noexcept nogil:
    cdef Sketches* sketches = &screen.sketches
    cdef Py_ssize_t at, gone = sketches.count - count_alive(screen.clusters)
    cdef Status status = OK
    if gone * (16 + count // 8) > sketches.count:
        status = pack(screen)
    if screen.clusters.groups:
        for at in range(sketches.count):
            set_label(screen, sketches, at)
    screen.queries, screen.n_queries, screen.step = queries, count, MOST_QUERIES
    while screen.step > 4 and count < 4 * screen.step * screen.clusters.run.n_threads:
        screen.step //= 2
    return status if status != OK else parallel_for(
        screen.clusters.run, search_task, screen, ceil_div(count, screen.step),
        count * (2000 + sketches.count * (4.0 + sketches.d) / 32),
    )
