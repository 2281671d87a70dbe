"""Silhouettes (Rousseeuw 1987), from each row's summed distance to each cluster: O(n^2 d).

Cosine, correlation and Spearman distances of complete rows are halved squared distances on the
sphere, whose mean over a cluster follows from its mean and variance. Cost: O(n k d).
"""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t

from cyclust._core.rows.reading cimport FEW_CELLS, copy_row, exact, keep_working
from cyclust._core.runtime.matrix cimport (
    ABSOLUTE_CORRELATION, SQUARED_EUCLIDEAN, is_spherical, weight_of,
)
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport OK
from cyclust._core.runtime.threads cimport parallel_for
from cyclust._core.validity.scatter cimport Scatter, measure_scatter
from cyclust._core.validity.sums cimport sum_distances

cdef enum:
    BLOCK_ROWS = 8
    MEAN_CELLS = 2048

cdef struct Moments:
    const Matrix* X
    const Scatter* scatter
    const int32_t* labels
    const Py_ssize_t* scored
    Py_ssize_t n_scored, step
    double* buffers
    double* widths


cdef inline double own_weight(const Matrix* X, Py_ssize_t row) noexcept nogil:
    return min(weight_of(X, row), 1.0)


cdef inline double width_of(bint alone, double within, double nearest) noexcept nogil:
    if nearest == INFINITY:
        return NAN
    if alone or within == nearest:
        return 0
    return (nearest - within) / (nearest if nearest > within else within)


cdef double width_from(const Moments* job, Py_ssize_t row, const double* squares) noexcept nogil:
    cdef const Scatter* scatter = job.scatter
    cdef double mean, size, within = 0, nearest = INFINITY, fellows = 0
    cdef Py_ssize_t c
    for c in range(scatter.k):
        size = scatter.errors[c].weight
        mean = squares[c] + scatter.errors[c].squares / size
        if c == job.labels[row]:
            fellows = size - own_weight(job.X, row)
            within = mean * size / fellows if fellows > 0 else 0
        else:
            nearest = min(nearest, mean)
    # Rows that differ only by the rounding of their normalisation are the same row.
    if is_spherical(job.X.metric) and max(within, nearest) < 1e-28:
        within = nearest
    return width_of(fellows <= 0, within, nearest)


cdef void score_block(
    const Moments* job, Py_ssize_t first, Py_ssize_t count, double* buffer
) noexcept nogil:
    """The rows meet a few means at a time, which stay in cache."""
    cdef Py_ssize_t d = job.X.d, k = job.scatter.k, i, c
    cdef Py_ssize_t step = round_up(ceil_div(MEAN_CELLS, d), 4)
    cdef const double* rows = buffer
    cdef double* squares = buffer + BLOCK_ROWS * d
    if job.scored:
        for i in range(count):
            copy_row(job.X, job.scored[first + i], buffer + i * d)
    else:
        rows = exact.read(job.X, first, count, buffer)
    for c from 0 <= c < k by step:
        for i in range(count):
            exact.squared_distances(
                rows + i * d, job.scatter.means + c * d, min(step, k - c), d, squares + i * k + c
            )
    for i in range(first, first + count):
        job.widths[i] = width_from(job, job.scored[i] if job.scored else i, squares)
        squares += k


cdef void moments_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Moments* job = <Moments*>data
    cdef Py_ssize_t first, stop = min((index + 1) * job.step, job.n_scored)
    cdef double* buffer = job.buffers + thread * BLOCK_ROWS * (job.X.d + job.scatter.k)
    for first from index * job.step <= first < stop by BLOCK_ROWS:
        score_block(job, first, min(stop - first, <Py_ssize_t>BLOCK_ROWS), buffer)


cdef Status by_moments(Moments job, Py_ssize_t k, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Scatter scatter
    cdef double cycles = k * (8 + job.X.d / 4.0)
    job.scatter = &scatter
    job.step = round_up(clamp(<Py_ssize_t>(1e5 / cycles), 1, 512), BLOCK_ROWS)
    job.buffers = take_doubles(&scratch, run.n_threads * BLOCK_ROWS * (job.X.d + k))
    cdef Status status = measure_scatter(&scatter, job.X, job.labels, k, &scratch)
    if status == OK:
        status = parallel_for(
            run, moments_task, &job, ceil_div(job.n_scored, job.step), cycles * job.n_scored
        )
    return release(&scratch, status)


cdef void receive_sums(void* data, const RowSums* sums) noexcept nogil:
    cdef Widths* job = <Widths*>data
    cdef Labellings all = job.labellings
    cdef Py_ssize_t level, slot, own, base = 0
    cdef double itself = own_weight(job.X, sums.row), fellows, within, nearest
    for level in range(all.count):
        own, nearest = base + all.labels[level * job.X.n + sums.row], INFINITY
        for slot in range(base, base + all.ks[level]):
            if slot != own and sums.weights[slot] > 0:
                nearest = min(nearest, sums.distances[slot] / sums.weights[slot])
        fellows = sums.weights[own] - itself
        within = sums.distances[own] / fellows if fellows > 0 else NAN
        job.widths[level * job.n_scored + sums.place] = width_of(
            sums.sizes[own] <= itself, within, nearest
        )
        base += all.ks[level]


cdef Status silhouettes(
    const Matrix* X, Labellings labellings, const Py_ssize_t* scored, Py_ssize_t n_scored,
    double* widths, Run* run,
) noexcept nogil:
    cdef Widths job = Widths(X, labellings, n_scored, widths)
    cdef Py_ssize_t level
    if X.incomplete or X.metric == ABSOLUTE_CORRELATION or not (
        is_spherical(X.metric) or X.metric == SQUARED_EUCLIDEAN
    ):
        return sum_distances(X, labellings, scored, n_scored, receive_sums, &job, run)
    cdef Scratch scratch = new_scratch(run)
    cdef Matrix rows = X[0]
    cdef Status status = keep_working(&rows, FEW_CELLS, &scratch)
    for level in range(labellings.count):
        status = status if status != OK else by_moments(
            Moments(
                &rows, NULL, labellings.labels + level * X.n, scored, n_scored, 0, NULL,
                widths + level * n_scored,
            ),
            labellings.ks[level], run,
        )
    return release(&scratch, status)
