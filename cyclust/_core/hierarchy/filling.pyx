"""Fill a matrix of distances between clusters from those between their rows: O(n^2 d).

A task owns a band of whole clusters, and measures their rows against all the earlier ones.
"""

from libc.math cimport isnan
from libc.stdint cimport int32_t
from libc.string cimport memset

from cyclust._core.hierarchy.members cimport MOST_MEMBERS
from cyclust._core.hierarchy.rules cimport COMPLETE, on_squares
from cyclust._core.hierarchy.triangle cimport row_start
from cyclust._core.rows.packing cimport Packed, Stage
from cyclust._core.rows.pairs cimport (
    Block, block_at, measure_strip, open_pairs, spare_size, take_block_stages,
)
from cyclust._core.runtime.matrix cimport is_spherical
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take_doubles, take_labels,
)
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport NO_DISTANCE, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    MOST_BAND_ROWS = 128
    MOST_TILE_ROWS = 32

cdef struct Job:
    Linkage linkage
    const Members* members
    double* cells
    Run* run
    Packed rows, band_rows
    Stage* tile_stages
    Stage* band_stages
    int32_t* owners         # by position: its cluster
    double* continues       # by position: 1 if the next is of the same cluster, else 0
    Py_ssize_t step, bands, room
    double* workspaces      # per thread: a strip, then the spare doubles
    bint unmeasured


cdef void copy_strip(Job* job, Block band, Block tile, const double* strip) noexcept nogil:
    """For clusters of one row each."""
    cdef Py_ssize_t width = job.rows.kernels.tile_rows, row, count, j
    cdef bint squared = on_squares(job.linkage), spherical = is_spherical(job.rows.X.metric)
    cdef double* target
    cdef double[MOST_TILE_ROWS] sums
    memset(sums, 0, sizeof(sums))
    for row in range(band.first, band.first + band.count):
        target, count = job.cells + row_start(row) + tile.first, min(width, row - tile.first)
        for j in range(count):
            target[j] = strip[j] * ((2 if spherical else strip[j]) if squared else 1)
            sums[j] += strip[j]
        strip += width
    for j in range(width):
        if isnan(sums[j]):
            job.unmeasured = True


cdef inline void pool_strip(
    Job* job, bint largest, Block band, Block tile, const double* strip
) noexcept nogil:
    """Fold the strip over each cluster of the band, and then into the tile's clusters."""
    cdef const Members* members = job.members
    cdef const int32_t* owners = job.owners + tile.first
    cdef const double* shares = members.shares
    cdef Py_ssize_t width = job.rows.kernels.tile_rows, cluster, i, j, count
    cdef double[MOST_TILE_ROWS] folded
    cdef double* target
    cdef double run
    for cluster in range(job.owners[band.first], job.owners[band.first + band.count - 1] + 1):
        memset(folded, 0, sizeof(folded))
        for i in range(members.starts[cluster], members.starts[cluster + 1]):
            for j in range(width):
                folded[j] = max(folded[j], strip[j]) if largest else folded[j] + shares[i] * strip[j]
            strip += width
        target, count = job.cells + row_start(cluster), members.starts[cluster] - tile.first
        if count <= 0:
            continue
        run = target[owners[0]] if members.starts[owners[0]] < tile.first else 0
        for j in range(min(count, width)):
            if largest:
                run = max(run, folded[j])
            else:
                run += shares[tile.first + j] * folded[j]
            target[owners[j]] = run
            run *= job.continues[tile.first + j]


cdef inline Py_ssize_t band_start(const Job* job, Py_ssize_t band) noexcept nogil:
    if band == job.bands:
        return job.rows.n
    return job.members.starts[job.owners[band * job.step]]


cdef void band_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t first = band_start(job, job.bands - 1 - index), start = 0
    cdef Py_ssize_t stop = band_start(job, job.bands - index), width = job.rows.kernels.tile_rows
    cdef double* strip = job.workspaces + thread * job.room
    if first == stop:
        return
    cdef Block tile, band = block_at(&job.band_rows, first, stop - first, &job.band_stages[thread])
    while start < stop and not (job.unmeasured or stopped(job.run)):
        tile = block_at(&job.rows, start, min(width, job.rows.n - start), &job.tile_stages[thread])
        measure_strip(band, tile, strip, strip + job.room - spare_size(job.rows.X))
        if job.members.count == job.rows.n:
            copy_strip(job, band, tile, strip)
        elif job.linkage == COMPLETE:
            pool_strip(job, True, band, tile, strip)
        else:
            pool_strip(job, False, band, tile, strip)
        start += width


cdef Status fill_triangle(
    const Matrix* X, Linkage linkage, const Members* members, double* cells, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t n = X.n, cluster, i
    cdef Job job
    cdef Status status = open_pairs(
        &job.rows, X, members.rows if members.count < n else NULL, n, &scratch
    )
    if status != OK:
        return release(&scratch, status)
    cdef Py_ssize_t width = job.rows.kernels.tile_rows
    job.linkage, job.members, job.cells, job.run, job.unmeasured = linkage, members, cells, run, False
    job.step = round_up(clamp(n // 16, 1, MOST_BAND_ROWS), width)
    job.bands, job.band_rows = ceil_div(n, job.step), job.rows
    if members.count < n:       # then a band may start anywhere, and is packed when it is needed
        job.band_rows.kept.cells = NULL
    job.tile_stages = take_block_stages(&job.rows, width, &scratch)
    job.band_stages = take_block_stages(&job.band_rows, job.step + MOST_MEMBERS, &scratch)
    job.room = round_up(round_up(job.step + MOST_MEMBERS, 4) * width + spare_size(X), 8)
    job.workspaces = take_doubles(&scratch, run.n_threads * job.room)
    job.owners, job.continues = take_labels(&scratch, n), take_doubles(&scratch, n)
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    for cluster in range(members.count):
        for i in range(members.starts[cluster], members.starts[cluster + 1]):
            job.owners[i], job.continues[i] = cluster, i + 1 < members.starts[cluster + 1]
    status = parallel_for(run, band_task, &job, job.bands, 0.5 * n * n * (4 + X.d / 16.0))
    return release(&scratch, NO_DISTANCE if status == OK and job.unmeasured else status)
