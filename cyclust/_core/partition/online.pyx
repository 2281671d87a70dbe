"""Online training of a map (Kohonen 1982): sample a row, match it, pull the nodes towards it.

Each epoch is a new shuffle of the rows, and the radius and the rate change at every step. A row of
w times the mean weight pulls its winner as w copies would. Float32 cells are learnt in float32
unless the nodes are so far out that small steps would be rounded away. Steps are serial. Cost: O(n
k d).
"""

from libc.math cimport INFINITY, expm1, isnan, log1p, sqrt
from libc.string cimport memcpy

from cyclust._core.kernels.maps cimport Codebook, Lessons
from cyclust._core.kernels.panels cimport PanelKernels, Panels
from cyclust._core.partition.grid cimport node_count, place_nodes, row_spacing
from cyclust._core.partition.schedule cimport progress_at, radius_at, rate_at
from cyclust._core.partition.sharing cimport in_float32
from cyclust._core.partition.smoothing cimport map_kernels
from cyclust._core.rows.packing cimport panel_kernels
from cyclust._core.rows.reading cimport exact, project
from cyclust._core.runtime.cpu cimport F32, F64
from cyclust._core.runtime.matrix cimport COSINE, is_spherical, stored, weight_of
from cyclust._core.runtime.memory cimport (
    new_scratch, release, take, take_doubles, take_indices, take_zeros,
)
from cyclust._core.runtime.random cimport random_below, random_stream
from cyclust._core.runtime.sizes cimport ceil_div, clamp
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    MOST_LESSONS = 256
    MOST_LESSON_PRODUCTS = 1 << 25
    SWAPS_PER_POLL = 1 << 18

cdef double FLOAT32_REACH = 1e4     # a node's squared length, over the mean squared error

# What one epoch works with.
cdef struct Classroom:
    Codebook book
    Lessons lessons
    const PanelKernels* panels
    const double* origin
    double* row             # room for one


cdef Online new_online(
    const Matrix* X, const Grid* grid, bint bubble, uint64_t seed, Scratch* keep
) noexcept nogil:
    cdef Online online
    cdef Py_ssize_t i
    online.X, online.run, online.grid, online.bubble = X, keep.run, grid, bubble
    online.single, online.rng = in_float32(X), random_stream(seed, 1)
    online.order, online.count, online.mean_weight = take_indices(keep, X.n), 0, 0
    for i in range(X.n if online.order else 0):
        online.order[online.count] = i
        online.count += weight_of(X, i) > 0
        online.mean_weight += weight_of(X, i)
    online.mean_weight /= max(online.count, 1)
    return online


cdef void shuffle(Online* online) noexcept nogil:
    cdef Py_ssize_t* order = online.order
    cdef Py_ssize_t i, j
    for i in range(online.count - 1, 0, -1):
        j = random_below(&online.rng, i + 1)
        order[i], order[j] = order[j], order[i]
        if i % SWAPS_PER_POLL == 0 and stopped(online.run):
            return


cdef Panels packed(
    const Classroom* room, const double* rows, Py_ssize_t d, const double* origin, Scratch* scratch
) noexcept nogil:
    """One row for each node."""
    cdef Py_ssize_t k = room.book.k, lanes = room.panels.lanes, count = ceil_div(k, lanes), panel
    cdef Py_ssize_t size = lanes * room.panels.cell_bytes
    cdef Panels target = Panels(take(scratch, count * d, size), take(scratch, count, size))
    for panel in range(0 if scratch.failed else count):
        room.panels.pack(
            rows + panel * lanes * d, min(lanes, k - panel * lanes), d, origin, target, panel
        )
    return target


cdef Classroom open_classroom(
    const Online* online, const double* centers, Scratch* keep
) noexcept nogil:
    cdef const Matrix* X = online.X
    cdef const Grid* grid = online.grid
    cdef Py_ssize_t k = node_count(grid), d = X.d
    cdef Py_ssize_t count = clamp(MOST_LESSON_PRODUCTS // (k * d), 4, MOST_LESSONS)
    cdef const double* zeros = <double*>take_zeros(keep, max(d, 2), sizeof(double))
    cdef double* positions = take_doubles(keep, 2 * k)
    cdef Classroom room
    room.panels, room.row = panel_kernels(F32 if online.single else F64), take_doubles(keep, d)
    room.origin = zeros if is_spherical(X.metric) else X.origin
    room.book = Codebook(
        Panels(NULL, NULL), Panels(NULL, NULL), k, d, grid.columns if grid.toroidal else INFINITY,
        grid.rows * row_spacing(grid) if grid.toroidal else INFINITY, online.bubble, X.incomplete,
        is_spherical(X.metric), X.metric != COSINE,
    )
    room.lessons = Lessons(
        take(keep, count * d, room.panels.cell_bytes), take_doubles(keep, count),
        take_doubles(keep, count), take_doubles(keep, count), count,
    )
    if positions:
        place_nodes(grid, positions)
    room.book.places = packed(&room, positions, 2, zeros, keep)
    room.book.nodes = packed(&room, centers, d, room.origin, keep)
    return room


cdef inline void gather(
    const Matrix* X, const Classroom* room, const Py_ssize_t* listed, stored* out
) noexcept nogil:
    cdef Py_ssize_t d = X.d, i, j
    cdef const double* origin = room.origin
    cdef const double* row
    for i in range(room.lessons.count):
        row = exact.read(X, listed[i], 1, room.row)
        for j in range(d):
            out[i * d + j] = row[j] - origin[j]


cdef void prepare(
    const Online* online, Classroom* room, const Schedule* schedule, Py_ssize_t number,
    Py_ssize_t first,
) noexcept nogil:
    cdef const Matrix* X = online.X
    cdef double before = <double>number * online.count + first, progress, rate
    cdef Py_ssize_t i
    if online.single:
        gather(X, room, online.order + first, <float*>room.lessons.rows)
    else:
        gather(X, room, online.order + first, <double*>room.lessons.rows)
    for i in range(room.lessons.count):
        progress = progress_at(before + i, <double>schedule.epochs * online.count)
        rate = rate_at(schedule, progress)
        if X.weights and rate < 1:
            rate = -expm1(log1p(-rate) * X.weights[online.order[first + i]] / online.mean_weight)
        room.lessons.rates[i], room.lessons.radii[i] = rate, radius_at(schedule, progress)


cdef double stretch_of(const Online* online, const Classroom* room, Py_ssize_t i) noexcept nogil:
    """What rescales a lesson's squared distance for its missing cells."""
    cdef Py_ssize_t d = online.X.d, j, seen = 0
    for j in range(i * d, (i + 1) * d):
        seen += not isnan(cell_of(online, room.lessons.rows, j))
    return <double>d / seen


cdef inline double cell_of(const Online* online, const void* cells, Py_ssize_t at) noexcept nogil:
    return (<const float*>cells)[at] if online.single else (<const double*>cells)[at]


cdef void score(
    const Online* online, const Classroom* room, Py_ssize_t first, Epoch* epoch
) noexcept nogil:
    cdef double weight, square
    cdef Py_ssize_t i
    for i in range(room.lessons.count):
        weight, square = weight_of(online.X, online.order[first + i]), room.lessons.squares[i]
        epoch.weight += weight
        epoch.squares += weight * square
        if online.X.incomplete:
            square *= stretch_of(online, room, i)
        epoch.distances += weight * sqrt(square)


cdef void unpack(
    Online* online, const Classroom* room, double* centers, Epoch* epoch
) noexcept nogil:
    cdef Py_ssize_t d = room.book.d, lanes = room.panels.lanes, node, first, j
    cdef double square, farthest = 0
    for node in range(room.book.k):
        first = (node - node % lanes) * d + node % lanes
        for j in range(d):
            room.row[j] = room.origin[j] + cell_of(online, room.book.nodes.cells, first + j * lanes)
        project(online.X, room.row)
        exact.squared_distances(room.row, room.origin, 1, d, &square)
        farthest = max(farthest, square)
        exact.squared_distances(room.row, centers + node * d, 1, d, &square)
        epoch.moved += square
        memcpy(centers + node * d, room.row, d * sizeof(double))
    online.single &= farthest * epoch.weight < FLOAT32_REACH * epoch.squares


cdef Status online_epoch(
    Online* online, const Schedule* schedule, Py_ssize_t number, double* centers, Epoch* epoch
) noexcept nogil:
    cdef Scratch scratch = new_scratch(online.run)
    cdef Classroom room = open_classroom(online, centers, &scratch)
    cdef Py_ssize_t first = 0
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    shuffle(online)
    epoch[0] = Epoch(0, 0, 0, 0)
    while first < online.count:
        if stopped(online.run):
            return release(&scratch, STOPPED)
        room.lessons.count = min(room.lessons.count, online.count - first)
        prepare(online, &room, schedule, number, first)
        map_kernels(online.single).learn(&room.book, room.lessons)
        score(online, &room, first, epoch)
        first += room.lessons.count
    unpack(online, &room, centers, epoch)
    return release(&scratch, OK)
