"""Starting centres: greedy k-means++ (Arthur and Vassilvitskii 2007), farthest-first or at random.

All three draw rows with probability weight x gap. A gap is the squared distance to the nearest
centre so far, or for random rows 1 until the row is drawn. Greedy k-means++ draws 2 + ln k
candidates and keeps the one that leaves the least potential. One pass over the rows both applies
the newest centre and scores all the candidates. Cost: O(n d k log k).
"""

from libc.math cimport log
from libc.string cimport memcpy

from cyclust._core.kernels.nearest cimport Probe
from cyclust._core.partition.drift cimport nearest_kernels, row_cycles
from cyclust._core.partition.search cimport new_probe
from cyclust._core.rows.packing cimport Stage, panels_at, take_stages
from cyclust._core.rows.reading cimport copy_filled_row
from cyclust._core.runtime.matrix cimport Matrix, weight_of
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles, take_floats
from cyclust._core.runtime.random cimport random_unit
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    MOST_TRIALS = 19

cdef float UNREACHED = 1e36

cdef struct Seeder:
    const Packed* packed
    Run* run
    Random* rng
    Py_ssize_t chunk, chunks, trials
    float* gaps             # padded with zeros; may lack the newest centre
    float* weights          # relative to the largest; NULL if all are equal
    double* mass            # by chunk, the sum of weight x gap, newest centre included
    double* potentials      # by chunk, then by vector of the probe
    double* vectors         # the newest centre, then the candidates
    Probe probe
    Stage* stages


cdef Seeder new_seeder(
    const Packed* packed, Py_ssize_t trials, Random* rng, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t n = packed.n, d = packed.X.d, tile = packed.kernels.tile_rows
    cdef Py_ssize_t chunk = round_up(clamp(n // 128, 1, min(2048, 65536 // d + 1)), tile)
    cdef Py_ssize_t chunks = ceil_div(n, chunk)
    cdef float* weights = take_floats(keep, chunks * chunk) if packed.X.weights else NULL
    return Seeder(
        packed, keep.run, rng, chunk, chunks, trials, take_floats(keep, chunks * chunk), weights,
        take_doubles(keep, chunks), take_doubles(keep, chunks * (trials + 1)),
        take_doubles(keep, (trials + 1) * d), new_probe(trials + 1, d, keep),
        take_stages(packed, chunk, keep),
    )


cdef void level_gaps(Seeder* seeder, float gap) noexcept nogil:
    """Give every row of positive weight the same gap."""
    cdef const Matrix* X = seeder.packed.X
    cdef Py_ssize_t i
    cdef double heaviest = 0
    for i in range(seeder.chunks * seeder.chunk):
        seeder.gaps[i] = gap if i < X.n and weight_of(X, i) > 0 else 0
    for i in range(seeder.chunks):
        seeder.mass[i] = <double>gap * min(seeder.chunk, X.n - i * seeder.chunk)
    if X.weights:
        for i in range(X.n):
            heaviest = max(heaviest, X.weights[i])
        for i in range(seeder.chunks * seeder.chunk):
            seeder.weights[i] = max(X.weights[i] / heaviest, 1e-30) if i < X.n else 0
        for i in range(seeder.chunks):
            seeder.mass[i] = chunk_mass(seeder, i)


cdef inline double row_mass(const Seeder* seeder, Py_ssize_t row) noexcept nogil:
    return <double>seeder.gaps[row] * (seeder.weights[row] if seeder.weights else 1)


cdef double chunk_mass(const Seeder* seeder, Py_ssize_t index) noexcept nogil:
    cdef double mass = 0
    cdef Py_ssize_t i
    for i in range(index * seeder.chunk, (index + 1) * seeder.chunk):
        mass += row_mass(seeder, i)
    return mass


cdef void score_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Seeder* seeder = <Seeder*>data
    cdef const Packed* packed = seeder.packed
    cdef Py_ssize_t first = index * seeder.chunk, count = min(seeder.chunk, packed.n - first)
    nearest_kernels.potentials(
        packed.X.incomplete, &seeder.probe, panels_at(packed, first, count, &seeder.stages[thread]),
        count, seeder.weights + first if seeder.weights else NULL, seeder.gaps + first,
        seeder.potentials + index * (seeder.trials + 1),
    )


cdef void aim_at(Seeder* seeder, Py_ssize_t count) noexcept nogil:
    seeder.probe.k = count
    nearest_kernels.aim(&seeder.probe, seeder.vectors, NULL, seeder.packed.origin)


cdef Status score(Seeder* seeder, Py_ssize_t count) noexcept nogil:
    aim_at(seeder, count)
    cdef double work = 2 * row_cycles(seeder.packed, count + 2) * seeder.packed.n
    return parallel_for(seeder.run, score_task, seeder, seeder.chunks, work)


cdef Py_ssize_t draw_row(Seeder* seeder, bint refresh) noexcept nogil:
    """A row drawn by mass. With `refresh`, its chunk's gaps first take in the newest centre."""
    cdef Py_ssize_t i, index = 0, row = -1
    cdef double left = 0
    for i in range(seeder.chunks):
        left += seeder.mass[i]
    left *= random_unit(seeder.rng)
    for i in range(seeder.chunks):
        if seeder.mass[i] > 0:
            index = i
            if left < seeder.mass[i]:
                break
            left -= seeder.mass[i]
    if refresh:
        score_task(seeder, index, 0)
    for i in range(index * seeder.chunk, (index + 1) * seeder.chunk):
        if seeder.gaps[i] > 0:
            row = i
            left -= row_mass(seeder, i)
            if left < 0:
                break
    return row if row >= 0 else any_row(seeder.packed.X)


cdef Py_ssize_t any_row(const Matrix* X) noexcept nogil:
    cdef Py_ssize_t row = 0
    while row < X.n - 1 and weight_of(X, row) == 0:
        row += 1
    return row


cdef inline void place(const Seeder* seeder, Py_ssize_t row, double* center) noexcept nogil:
    copy_filled_row(seeder.packed.X, row, seeder.packed.X.origin, center)


cdef Status next_greedy(Seeder* seeder, double* center) noexcept nogil:
    cdef Py_ssize_t d = seeder.probe.d, width = seeder.trials + 1, trial, index, best = 1
    cdef double[MOST_TRIALS + 1] totals
    aim_at(seeder, 1)
    for trial in range(1, width):
        place(seeder, draw_row(seeder, True), seeder.vectors + trial * d)
    cdef Status status = score(seeder, width)
    if status != OK:
        return status
    for trial in range(1, width):
        totals[trial] = 0
        for index in range(seeder.chunks):
            totals[trial] += seeder.potentials[index * width + trial]
        # Candidates that tie but for rounding go to the first, in any units.
        if totals[trial] < totals[best] * (1 - 1e-5):
            best = trial
    for index in range(seeder.chunks):
        seeder.mass[index] = seeder.potentials[index * width + best]
    memcpy(center, seeder.vectors + best * d, d * sizeof(double))
    return OK


cdef Status next_farthest(Seeder* seeder, double* center) noexcept nogil:
    cdef Status status = score(seeder, 1)
    cdef Py_ssize_t i, row = any_row(seeder.packed.X)
    cdef float widest = 0
    for i in range(seeder.packed.n):
        if seeder.gaps[i] > widest:
            row, widest = i, seeder.gaps[i]
    place(seeder, row, center)
    return status


cdef void next_random(Seeder* seeder, double* center) noexcept nogil:
    cdef Py_ssize_t row = draw_row(seeder, False)
    seeder.gaps[row] = 0
    seeder.mass[row // seeder.chunk] = chunk_mass(seeder, row // seeder.chunk)
    place(seeder, row, center)


cdef Status seed_centers(
    const Packed* packed, Seeding seeding, Py_ssize_t k, Random* rng, double* centers, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t d = packed.X.d, c, index
    cdef Seeder seeder = new_seeder(packed, 2 + <Py_ssize_t>log(k), rng, &scratch)
    cdef Status status = OK
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    level_gaps(&seeder, UNREACHED)
    next_random(&seeder, centers)
    for c in range(1, k):
        memcpy(seeder.vectors, centers + (c - 1) * d, d * sizeof(double))
        if seeding == KMEANS_PLUS_PLUS and c == 1:
            status = score(&seeder, 1)
            for index in range(seeder.chunks):
                seeder.mass[index] = seeder.potentials[index * (seeder.trials + 1)]
        if status != OK:
            break
        if seeding == KMEANS_PLUS_PLUS:
            status = next_greedy(&seeder, centers + c * d)
        elif seeding == FARTHEST_FIRST:
            status = next_farthest(&seeder, centers + c * d)
        else:
            next_random(&seeder, centers + c * d)
    return release(&scratch, status)
