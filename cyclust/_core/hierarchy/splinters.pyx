"""DIANA (Kaufman and Rousseeuw 1990, chapter 6) and the maximum cut, by moving one row at a time.

Each row knows the sum of its distances to its cluster and to the splinter, so a move costs one row
of distances, and the children inherit their sums. Every pair that a split parts is in one of those
rows, so their largest distance and the children's diameters give the parent's. The whole tree
takes about 1.5 n^2 distances and linear memory.

Sums over a few rows, and sums that have shrunk to a small share of what they were, are counted
afresh. Gains within rounding of each other are tied, and the lowest row wins; a gain within
rounding of zero moves nothing.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, isnan, nextafter, sqrt
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy, memset

from cyclust._core.hierarchy.division cimport Cluster, divide_all, record_split
from cyclust._core.hierarchy.row_cache cimport (
    ABSENT, MOST_FETCHED, RowCache, batch_size, cached_row, fetch_rows, forget_row, open_cache,
)
from cyclust._core.kernels.sides cimport SideKernels, Sides
from cyclust._core.kernels.subsets cimport MOST_EXACT_ROWS, SubsetKernels
from cyclust._core.rows.pairs cimport pair_cycles
from cyclust._core.rows.sweeps cimport Strip, sweep_pairs
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take_doubles, take_indices, take_labels,
)
from cyclust._core.runtime.status cimport NO_DISTANCE, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef const SideKernels* kernels = <const SideKernels*>load_kernels("sides", F64)
cdef const SubsetKernels* subsets = <const SubsetKernels*>load_kernels("subsets", F64)

cdef double DRIFT = 1e-13           # the error of inherited sums, as a share of the cluster's peak
cdef double SHRUNK = 1e-4           # the share of it below which they are stale
cdef double TASK_CYCLES = 2e7

cdef enum:
    FEW_ROWS = 16
    # Given distances may be slightly asymmetric, and the search for a cut could then go in circles.
    MOST_MOVES_PER_ROW = 100

# The arrays have an entry for each position. Rows ascend within a cluster.
cdef struct Splinters:
    const Matrix* X
    bint maxcut
    Division* division
    Sides all
    double* peaks           # at a cluster's first position: the largest total when last counted
    Py_ssize_t* spare_rows
    int32_t* spare_places

# One split under way.
cdef struct Split:
    Sides sides
    RowCache* cache
    double rounding         # the error of a total
    Py_ssize_t size         # of the splinter
    double longest          # the largest distance seen
    Status status


cdef inline Sides sides_of(const Splinters* state, Cluster cluster) noexcept nogil:
    cdef Sides all = state.all
    cdef Py_ssize_t p = cluster.first
    return Sides(
        cluster.count, all.totals + p, all.across + p, all.signs + p, all.gains + p, all.places + p
    )


cdef void clear_splinter(const Sides* sides) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(sides.count):
        sides.across[i], sides.signs[i] = 0, 1


cdef void add_to_totals(void* totals, const Strip* strip, int thread) noexcept nogil:
    kernels.add_strip(
        strip.distances, strip.others_count, strip.tile_count, <double*>totals + strip.tile_first,
        <double*>totals + strip.others_first if strip.mirrored else NULL,
    )


cdef bint is_stale(const Splinters* state, Cluster cluster) noexcept nogil:
    cdef Sides sides = sides_of(state, cluster)
    return kernels.rate(&sides, 1, 0) < SHRUNK * state.peaks[cluster.first]


cdef Status count_totals(Splinters* state, Cluster cluster, RowCache* cache) noexcept nogil:
    """Unless the cache is whole, it must have been opened for this very cluster."""
    cdef Sides sides = sides_of(state, cluster)
    cdef Status status = OK
    cdef Py_ssize_t i
    if cache.whole:
        for i in range(sides.count):
            kernels.add_row(&sides, cached_row(cache, sides.places[i]), 1)
        memcpy(sides.totals, sides.across, sides.count * sizeof(double))
        clear_splinter(&sides)
    else:
        memset(sides.totals, 0, sides.count * sizeof(double))
        status = sweep_pairs(&cache.members, add_to_totals, sides.totals, cache.run)
    for i in range(sides.count):
        if status == OK and isnan(sides.totals[i]):
            status = NO_DISTANCE
    state.peaks[cluster.first] = kernels.rate(&sides, 1, 0)
    return status


cdef Status fetch_likeliest(const Sides* sides, Py_ssize_t needed, RowCache* cache) noexcept nogil:
    """Fetch one row, and with it the absent rows of greatest gain: they tend to move next."""
    cdef int32_t[MOST_FETCHED] places
    cdef double[MOST_FETCHED] gains
    cdef Py_ssize_t room = batch_size(cache), count = 1, rank
    cdef Py_ssize_t i = kernels.next_above(sides, 0, 0)
    places[0], gains[0] = sides.places[needed], INFINITY
    while i < sides.count:
        if i != needed and not cached_row(cache, sides.places[i]):
            count = min(count + 1, room)
            rank = count - 1
            while gains[rank - 1] < sides.gains[i]:
                places[rank], gains[rank] = places[rank - 1], gains[rank - 1]
                rank -= 1
            places[rank], gains[rank] = sides.places[i], sides.gains[i]
        i = kernels.next_above(sides, i + 1, gains[room - 1] if count == room else 0)
    return fetch_rows(cache, places, count)


cdef void move(Split* split, Py_ssize_t i, bint may_return) noexcept nogil:
    """Move row i of the cluster to the other side."""
    cdef Sides* sides = &split.sides
    cdef double sign = sides.signs[i]
    if not cached_row(split.cache, sides.places[i]):
        split.status = fetch_likeliest(sides, i, split.cache)
    if split.status != OK:
        return
    cdef double longest = kernels.add_row(sides, cached_row(split.cache, sides.places[i]), sign)
    forget_row(split.cache, sides.places[i])
    split.longest = max(split.longest, longest)
    split.size += <Py_ssize_t>sign
    sides.signs[i] = -sign if may_return else 0


cdef Py_ssize_t best_move(const Split* split, double a, double b) noexcept nogil:
    """The row that gains most by a * totals - b * across, or ABSENT if none gains."""
    cdef double best = kernels.rate(&split.sides, a, b), rounding = a * split.rounding
    if split.status != OK or best <= 2 * rounding:
        return ABSENT
    return kernels.next_above(&split.sides, 0, nextafter(best - rounding, 0))


cdef void diana(Split* split) noexcept nogil:
    """The most remote row leaves; then, while some row is nearer on average to the splinter than
    to the rest, the one for which this is most so follows. The gain is that difference of means
    times both their counts."""
    cdef Py_ssize_t i, others = split.sides.count - 1
    move(split, max(best_move(split, 1, 0), 0), False)
    while split.size < others:
        i = best_move(split, split.size, others)
        if i == ABSENT:
            return
        move(split, i, False)


cdef void improve_cut(Split* split) noexcept nogil:
    """Steepest ascent from the empty splinter: move whichever row adds most to the cut."""
    cdef Py_ssize_t i, _, count = split.sides.count
    move(split, max(best_move(split, 1, 0), 0), True)
    for _ in range(MOST_MOVES_PER_ROW * count):
        i = best_move(split, 1, 2)
        if i == ABSENT or not 0 < split.size + split.sides.signs[i] < count:
            return
        move(split, i, True)


cdef void exact_cut(Split* split) noexcept nogil:
    cdef int i, count = split.sides.count
    cdef const RowCache* cache = split.cache
    cdef uint32_t bits = subsets.greatest_cut(cache.rows, cache.stride, split.sides.places, count)
    for i in range(count):
        if bits >> i & 1:
            move(split, i, False)


cdef Py_ssize_t part_sides(Splinters* state, Cluster cluster) noexcept nogil:
    """Put the side of the lowest row first, hand down the totals, and count that side."""
    cdef Sides sides = sides_of(state, cluster)
    cdef Py_ssize_t* rows = state.division.order + cluster.first
    cdef Py_ssize_t* spare_rows = state.spare_rows + cluster.first
    cdef int32_t* spare_places = state.spare_places + cluster.first
    cdef double* spare_totals = sides.gains
    cdef Py_ssize_t i, left = 0, right = 0
    cdef bint stays, first_stays = sides.signs[0] > 0
    cdef double total
    for i in range(cluster.count):
        stays = sides.signs[i] > 0
        total = sides.totals[i] - sides.across[i] if stays else sides.across[i]
        if stays == first_stays:
            rows[left], sides.places[left], sides.totals[left] = rows[i], sides.places[i], total
            left += 1
        else:
            spare_rows[right], spare_places[right] = rows[i], sides.places[i]
            spare_totals[right] = total
            right += 1
    memcpy(rows + left, spare_rows, right * sizeof(Py_ssize_t))
    memcpy(sides.places + left, spare_places, right * sizeof(int32_t))
    memcpy(sides.totals + left, spare_totals, right * sizeof(double))
    clear_splinter(&sides)
    state.peaks[cluster.first + left] = state.peaks[cluster.first]
    return left


cdef Status split_once(Splinters* state, Cluster cluster, RowCache* cache) noexcept nogil:
    cdef Split split = Split(sides_of(state, cluster), cache, 0, 0, 0, OK)
    if cluster.count == 2:
        split.longest = cached_row(cache, split.sides.places[0])[split.sides.places[1]]
        record_split(state.division, cluster, 1, split.longest)
        return OK
    cdef bint few = cluster.count <= FEW_ROWS
    if few or is_stale(state, cluster):
        split.status = count_totals(state, cluster, cache)
    if split.status != OK:
        return split.status
    cdef double error = (cluster.count - 2) * DBL_EPSILON if few else DRIFT
    split.rounding = error * state.peaks[cluster.first]
    if not state.maxcut:
        diana(&split)
    elif cluster.count <= MOST_EXACT_ROWS:
        exact_cut(&split)
    else:
        improve_cut(&split)
    if split.status == OK:
        record_split(state.division, cluster, part_sides(state, cluster), split.longest)
    return split.status


cdef Status split_to_rows(Splinters* state, Cluster cluster, RowCache* cache) noexcept nogil:
    """With the whole matrix at hand, finish the subtree."""
    cdef Cluster* clusters = state.division.clusters
    cdef Py_ssize_t position
    cdef Status status = OK
    for position in range(cluster.first, cluster.first + cluster.count):
        while status == OK and clusters[position].count > 1:
            if clusters[position].count > 64 and stopped(cache.run):
                return STOPPED
            status = split_once(state, clusters[position], cache)
    return status


cdef Status peel(Splinters* state, Cluster cluster, RowCache* cache) noexcept nogil:
    """Split, and go on with the larger child while it fills most of the cache's places."""
    cdef Cluster left, right
    cdef Status status
    while True:
        status = split_once(state, cluster, cache)
        if status != OK:
            return status
        left = state.division.clusters[cluster.first]
        right = state.division.clusters[cluster.first + left.count]
        cluster = left if left.count >= right.count else right
        if 4 * cluster.count < 3 * cache.members.n or is_stale(state, cluster):
            return OK


cdef Status divide(void* method, Cluster cluster, Run* run) noexcept nogil:
    cdef Splinters* state = <Splinters*>method
    cdef Scratch scratch = new_scratch(run)
    cdef Sides sides = sides_of(state, cluster)
    cdef const Py_ssize_t* rows = state.division.order + cluster.first
    cdef Py_ssize_t i
    cdef RowCache cache
    for i in range(cluster.count):
        sides.places[i] = i
    cdef Status status = open_cache(&cache, state.X, rows, cluster.count, &scratch)
    if status == OK and cache.whole:
        status = split_to_rows(state, cluster, &cache)
    elif status == OK:
        status = peel(state, cluster, &cache)
    return release(&scratch, status)


cdef Status splinter_all(const Matrix* X, bint maxcut, Division* division, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t n = X.n
    cdef Sides all = Sides(
        n, take_doubles(&scratch, n), take_doubles(&scratch, n), take_doubles(&scratch, n),
        take_doubles(&scratch, n), take_labels(&scratch, n),
    )
    cdef Splinters state = Splinters(
        X, maxcut, division, all, take_doubles(&scratch, n), take_indices(&scratch, n),
        take_labels(&scratch, n),
    )
    if scratch.failed:
        return release(&scratch, OK)
    memset(all.totals, 0, n * sizeof(double))
    clear_splinter(&all)
    state.peaks[0] = INFINITY
    cdef Py_ssize_t grain = <Py_ssize_t>sqrt(TASK_CYCLES / pair_cycles(X))
    return release(&scratch, divide_all(division, divide, &state, grain, run))
