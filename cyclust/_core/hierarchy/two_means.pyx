"""2-means without chance: Lloyd's algorithm from a cut across the cluster's principal axis.

The start is Boley's principal direction (1998), found by a few power iterations from the row that
is farthest from the mean. Lloyd's algorithm stops when no row changes sides, or when an update
gains less than TOLERANCE of the cluster's sum of squares. Missing cells are left out of every sum.
A pass is O(rows x d), summed in chunks that follow from the data alone. A row on the plane stays
on the near side.
"""

from libc.math cimport isnan, sqrt
from libc.string cimport memset

from cyclust._core.kernels.bisection cimport AXIS, MEAN, SIDES, SPREAD, BisectionKernels, Step
from cyclust._core.rows.reading cimport copy_row, exact, rows_per_read
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.matrix cimport cell
from cyclust._core.runtime.memory cimport take, take_doubles, take_zeros
from cyclust._core.runtime.sizes cimport ceil_div, round_up
from cyclust._core.runtime.status cimport OK
from cyclust._core.runtime.threads cimport parallel_for

cdef const BisectionKernels* kernels = <const BisectionKernels*>load_kernels("bisection", F64)

cdef double TOLERANCE = 1e-5

cdef enum:
    POWER_ITERATIONS = 3
    CHUNK_CELLS = 1 << 16
    LEAST_CHUNK_ROWS = 16

cdef struct Pass:
    TwoMeans* fit
    const Matrix* rows
    char* beyond
    Step step
    Status status


cdef inline Py_ssize_t chunk_rows(const Matrix* X) noexcept nogil:
    return max(CHUNK_CELLS // round_up(X.d, 8), <Py_ssize_t>LEAST_CHUNK_ROWS)


cdef inline Py_ssize_t sums_size(const Plane* plane) noexcept nogil:
    return plane.width * (2 if plane.incomplete else 1)


cdef bint is_one_chunk(const Matrix* rows) noexcept nogil:
    return rows.n <= LEAST_CHUNK_ROWS or rows.n * round_up(rows.d, 8) <= CHUNK_CELLS


cdef TwoMeans new_two_means(const Matrix* X, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t width = round_up(X.d, 8), chunks = ceil_div(X.n, chunk_rows(X)), i
    cdef double* cells = <double*>take_zeros(keep, 6 * width, sizeof(double))
    cdef Plane plane = Plane(X.d, width, X.incomplete, cells, cells + width, cells + 2 * width)
    cdef Tally* tallies = <Tally*>take(keep, chunks, sizeof(Tally))
    cdef double* sums = take_doubles(keep, chunks * sums_size(&plane))
    cdef double* buffers = take_doubles(keep, keep.run.n_threads * rows_per_read(X) * X.d)
    if not keep.failed:
        for i in range(chunks):
            tallies[i].sums = sums + i * sums_size(&plane)
    return TwoMeans(keep.run, plane, cells + 3 * width, cells + 4 * width, tallies, buffers, 0, 0)


cdef void add_range(
    Pass* job, Py_ssize_t start, Py_ssize_t stop, Tally* tally, int thread
) noexcept nogil:
    cdef const Matrix* X = job.rows
    cdef Py_ssize_t first, count, step = rows_per_read(X) if X.single else stop
    cdef double* buffer = job.fit.buffers + (thread * step * X.d if X.single else 0)
    tally[0] = Tally(tally.sums, 0, 0, 0, 0, 0)
    memset(tally.sums, 0, sums_size(&job.fit.plane) * sizeof(double))
    for first from start <= first < stop by step:
        count = min(step, stop - first)
        kernels.add_rows(
            job.step, &job.fit.plane, exact.read(X, first, count, buffer), first, count, job.beyond,
            tally,
        )


cdef void chunk_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Pass* job = <Pass*>data
    cdef Py_ssize_t size = chunk_rows(job.rows), stop = min((index + 1) * size, job.rows.n)
    add_range(job, index * size, stop, &job.fit.tallies[index], thread)


cdef const Tally* run_pass(Pass* job, Step step) noexcept nogil:
    """The tally of all rows. It is arbitrary once `job.status` is not OK."""
    cdef const Matrix* X = job.rows
    cdef Tally* total = job.fit.tallies
    cdef Py_ssize_t chunks, i, j
    job.step = step
    if is_one_chunk(X):
        add_range(job, 0, X.n, total, 0)
        return total
    chunks = ceil_div(X.n, chunk_rows(X))
    job.status = parallel_for(job.fit.run, chunk_task, job, chunks, X.n * (4 + X.d / 4.0))
    if job.status != OK:
        total[0] = Tally(total.sums, 0, 0, 0, 0, 0)
        return total
    for i in range(1, chunks):
        for j in range(sums_size(&job.fit.plane)):
            total.sums[j] += total[i].sums[j]
        total.count += total[i].count
        total.crossings += total[i].crossings
        total.squares += total[i].squares
        if total[i].largest > total.largest:
            total.largest, total.farthest = total[i].largest, total[i].farthest
    return total


cdef void find_mean(Pass* job) noexcept nogil:
    """Sum about one of the cells of each column, so that equal rows have no spread at all."""
    cdef const Matrix* X = job.rows
    cdef Plane plane = job.fit.plane
    cdef Py_ssize_t i, j
    for j in range(X.d):
        i = 0
        while i < X.n and isnan(cell(X, i, j)):
            i += 1
        plane.mean[j] = cell(X, i, j) if i < X.n else 0
    cdef const Tally* tally = run_pass(job, MEAN)
    for j in range(X.d):
        job.fit.counts[j] = tally.sums[plane.width + j] if X.incomplete else X.n
        plane.mean[j] += tally.sums[j] / max(job.fit.counts[j], 1.0)


cdef void find_axis(Pass* job, Py_ssize_t farthest) noexcept nogil:
    """A plane through the mean. Of three rows, the farthest is the best one to cut off."""
    cdef Plane plane = job.fit.plane
    cdef const double* sums
    cdef double shrink = 1 / job.fit.squares    # keeps the normal in range
    cdef Py_ssize_t j, _
    copy_row(job.rows, farthest, plane.normal)
    for j in range(plane.d):
        plane.normal[j] = 0 if isnan(plane.normal[j]) else plane.normal[j] - plane.mean[j]
        plane.normal[j] *= sqrt(shrink)
        plane.shift[j] = 0
    for _ in range(POWER_ITERATIONS if job.rows.n > 3 and plane.d > 1 else 0):
        sums = run_pass(job, AXIS).sums
        for j in range(plane.d):
            plane.normal[j] = sums[j] * shrink


cdef double update_plane(TwoMeans* fit) noexcept nogil:
    """Put the plane midway between the sides' means, and return the sum of squares between them.
    In a column that one side lacks, both means are the cluster's."""
    cdef Plane plane = fit.plane
    cdef double far, near, sum, gap, between = 0
    cdef Py_ssize_t j
    for j in range(plane.d):
        far = fit.beyond_sums[plane.width + j] if plane.incomplete else fit.count
        near, sum = fit.counts[j] - far, fit.beyond_sums[j]
        gap = sum / (far * near) if far * near > 0 else 0
        plane.normal[j] = gap * (near + far)
        plane.shift[j] = plane.normal[j] * gap * (near - far) / 2
        between += sum * plane.normal[j]
    return between


cdef void lloyd(Pass* job) noexcept nogil:
    cdef TwoMeans* fit = job.fit
    cdef const Tally* tally
    cdef double before, between = 0
    cdef Py_ssize_t j, size = sums_size(&fit.plane)
    memset(fit.beyond_sums, 0, size * sizeof(double))
    while True:
        tally = run_pass(job, SIDES)
        fit.count += tally.count
        if not tally.crossings or job.rows.n == 3:
            return
        for j in range(size):
            fit.beyond_sums[j] += tally.sums[j]
        before, between = between, update_plane(fit)
        if not between - before > TOLERANCE * fit.squares:
            return


cdef Status two_means(TwoMeans* fit, const Matrix* rows, char* beyond) noexcept nogil:
    cdef Pass job = Pass(fit, rows, beyond, MEAN, OK)
    memset(beyond, 0, rows.n)
    find_mean(&job)
    cdef Tally spread = run_pass(&job, SPREAD)[0]
    fit.squares, fit.count = spread.squares, 0
    if rows.n > 2 and fit.squares > 1e-300:
        find_axis(&job, spread.farthest)
        lloyd(&job)
    return job.status
