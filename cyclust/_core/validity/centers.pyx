"""Homogeneity and separation, after Chen et al. (2002): mean distances to and between centres.

Under cosine and correlation, a centre is the mean of the normalised rows, and a distance is one
less the cosine or correlation. Pairs with no distance are left out. Cost: O(n d) and O(k^2 d).
"""

from libc.math cimport NAN, isnan, sqrt

from cyclust._core.kernels.records cimport WEIGHT, record_size
from cyclust._core.rows.pairs cimport pair_distance, spare_size
from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.matrix cimport (
    CORRELATION, EUCLIDEAN, SPEARMAN, dense_matrix, weight_of,
)
from cyclust._core.runtime.memory cimport take, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div, round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport Task, parallel_for

cdef enum:
    TASK_ROWS = 256

cdef struct Mean:
    double sum, weight

cdef struct Distances:
    const Scatter* scatter
    Matrix rows, means
    const int32_t* labels
    Mean* parts             # by task
    double* spares


cdef Matrix means_of(const Scatter* scatter) noexcept nogil:
    cdef const Matrix* X = scatter.frame
    cdef Matrix means = dense_matrix(
        scatter.means, False, scatter.k, X.d, CORRELATION if X.metric == SPEARMAN else X.metric
    )
    means.incomplete = X.incomplete
    return means


cdef inline void add(Mean* mean, double distance, double weight) noexcept nogil:
    if not isnan(distance):
        mean.sum += distance * weight
        mean.weight += weight


cdef inline Py_ssize_t spare_room(const Distances* job) noexcept nogil:
    return round_up(max(spare_size(&job.means), job.means.n), 8)


cdef void rows_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Distances* job = <Distances*>data
    cdef double* spare = job.spares + thread * spare_room(job)
    cdef Mean part = Mean(0, 0)
    cdef Py_ssize_t i
    for i in range(index * TASK_ROWS, min((index + 1) * TASK_ROWS, job.rows.n)):
        add(
            &part, pair_distance(&job.rows, i, &job.means, job.labels[i], spare),
            weight_of(&job.rows, i),
        )
    job.parts[index] = part


cdef inline double size_of(const Scatter* scatter, Py_ssize_t c) noexcept nogil:
    return scatter.records[c * record_size(scatter.frame) + <int>WEIGHT]


cdef void centers_task(void* data, Py_ssize_t a, int thread) noexcept nogil:
    cdef Distances* job = <Distances*>data
    cdef double* spare = job.spares + thread * spare_room(job)
    cdef Mean part = Mean(0, 0)
    cdef Py_ssize_t d = job.means.d, b
    cdef bint plain = job.means.metric == EUCLIDEAN and not job.means.incomplete
    if plain:
        exact.squared_distances(job.scatter.means + a * d, job.scatter.means, a, d, spare)
    for b in range(a):
        add(
            &part, sqrt(spare[b]) if plain else pair_distance(&job.means, a, &job.means, b, spare),
            size_of(job.scatter, a) * size_of(job.scatter, b),
        )
    job.parts[a] = part


cdef Status average(
    const Scatter* scatter, const int32_t* labels, Task task, Py_ssize_t tasks, double pairs,
    double* mean, Scratch* keep,
) noexcept nogil:
    cdef Distances job = Distances(
        scatter, scatter.frame[0], means_of(scatter), labels,
        <Mean*>take(keep, tasks, sizeof(Mean)), NULL,
    )
    cdef double sum = 0, weight = 0
    cdef Py_ssize_t index
    job.rows.metric = job.means.metric      # Spearman's cells are ranks already.
    if job.means.incomplete and job.means.metric == EUCLIDEAN:
        job.means.incomplete = exact.scan(scatter.means, scatter.k * job.means.d).incomplete
    job.spares = take_doubles(keep, keep.run.n_threads * spare_room(&job))
    if keep.failed:
        return NO_MEMORY
    cdef Status status = parallel_for(keep.run, task, &job, tasks, pairs * (50 + job.means.d))
    for index in range(tasks if status == OK else 0):
        sum += job.parts[index].sum
        weight += job.parts[index].weight
    mean[0] = sum / weight if weight else NAN
    if job.means.metric == EUCLIDEAN:
        mean[0] /= scatter.frame.scale
    return status


cdef Status homogeneity(
    const Scatter* scatter, const int32_t* labels, double* mean, Scratch* keep
) noexcept nogil:
    cdef const Matrix* X = scatter.frame
    cdef double sum = 0, weight = 0
    cdef Py_ssize_t c
    if X.metric != EUCLIDEAN:
        return average(scatter, labels, rows_task, ceil_div(X.n, TASK_ROWS), X.n, mean, keep)
    for c in range(scatter.k):
        sum += scatter.errors[c].distances
        weight += scatter.errors[c].weight
    mean[0] = sum / weight / X.scale
    return OK


cdef Status separation(const Scatter* scatter, double* mean, Scratch* keep) noexcept nogil:
    return average(scatter, NULL, centers_task, scatter.k, 0.5 * scatter.k * scatter.k, mean, keep)
