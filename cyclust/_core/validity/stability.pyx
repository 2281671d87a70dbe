"""Leave one column out: the adjusted figure of merit (Yeung, Haynor and Ruzzo 2001), and APN, AD
and ADM (Datta and Datta 2003), as clValid defines them.

AD would take all the distances for each column left out. But one side of its pairs is always a
cluster of the full data, so one sweep gives what every column needs, and each then costs O(n k).
"""

from libc.math cimport NAN, isnan, sqrt

from cyclust._core.rows.pairs cimport from_working_distance, pair_distance, spare_size
from cyclust._core.runtime.matrix cimport EUCLIDEAN, cell
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take_doubles, take_zeros,
)
from cyclust._core.runtime.status cimport BAD_ARGUMENT, OK
from cyclust._core.validity.centers cimport means_of
from cyclust._core.validity.labellings cimport count_clusters
from cyclust._core.validity.overlap cimport Overlap, cross, non_overlap
from cyclust._core.validity.scatter cimport Scatter, measure_means
from cyclust._core.validity.sums cimport RowSums, sum_distances

cdef struct Means:
    const Matrix* X
    Py_ssize_t n_slots
    double* means


cdef double figure_of_merit(
    const Scatter* scatter, Labelling reduced, Py_ssize_t column
) noexcept nogil:
    cdef const Matrix* X = scatter.frame
    cdef double squares = 0, seen = 0, error
    cdef Py_ssize_t i
    for i in range(X.n):
        error = cell(X, i, column) * X.scale - scatter.means[reduced.labels[i] * X.d + column]
        if not isnan(error):
            squares += error * error
            seen += 1
    return sqrt(squares / (seen - reduced.k)) / X.scale if seen > reduced.k else NAN


cdef double distance_between_means(
    const Overlap* overlap, const Scatter* full, const Scatter* reduced, double* spare
) noexcept nogil:
    cdef Matrix before = means_of(full), after = means_of(reduced)
    cdef double sum = 0, seen = 0, distance
    cdef Py_ssize_t i
    for i in range(overlap.n_cells):
        distance = pair_distance(&before, overlap.cells[i].a, &after, overlap.cells[i].b, spare)
        if not isnan(distance):
            sum += overlap.cells[i].size * distance
            seen += overlap.cells[i].size
    return sum / seen / full.frame.scale


cdef Status measure_change(
    const Matrix* X, Labelling full, Labelling reduced, Py_ssize_t column, Change* change, Run* run
) noexcept nogil:
    if X.metric != EUCLIDEAN or not 0 <= column < X.d:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef double* spare = take_doubles(&scratch, spare_size(X))
    cdef Overlap overlap
    cdef Scatter before, after
    cdef Status status = cross(&overlap, full, reduced, X.n, &scratch)
    if status == OK:
        status = measure_means(&before, X, full.labels, full.k, &scratch)
    if status == OK:
        status = measure_means(&after, X, reduced.labels, reduced.k, &scratch)
    if status == OK:
        change[0] = Change(
            figure_of_merit(&after, reduced, column), non_overlap(&overlap),
            distance_between_means(&overlap, &before, &after, spare),
        )
    return release(&scratch, status)


cdef void receive_sums(void* data, const RowSums* sums) noexcept nogil:
    cdef Means* job = <Means*>data
    cdef Py_ssize_t slot
    for slot in range(job.n_slots):
        job.means[sums.row * job.n_slots + slot] = from_working_distance(
            job.X, sums.distances[slot] / sums.weights[slot]
        )


cdef Status mean_distances(
    const Matrix* X, Labellings labellings, double* means, Run* run
) noexcept nogil:
    cdef Means job = Means(X, count_clusters(labellings), means)
    return sum_distances(X, labellings, NULL, X.n, receive_sums, &job, run)


cdef Status average_distance(
    const double* means, Py_ssize_t stride, Py_ssize_t n, Labelling full, Labelling reduced,
    double* average, Run* run,
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Overlap overlap
    cdef Status status = cross(&overlap, reduced, full, n, &scratch)
    cdef Py_ssize_t* starts = <Py_ssize_t*>take_zeros(&scratch, reduced.k + 1, sizeof(Py_ssize_t))
    cdef double sum = 0, seen = 0, share, mean
    cdef Py_ssize_t i, c
    cdef int own
    if status != OK or scratch.failed:
        return release(&scratch, status)
    for c in range(overlap.n_cells):
        starts[overlap.cells[c].a + 1] = c + 1
    for i in range(n):
        own = reduced.labels[i]
        for c in range(starts[own], starts[own + 1]):
            share = overlap.cells[c].size / overlap.sizes_a[own]
            mean = means[i * stride + overlap.cells[c].b]
            if not isnan(mean):
                sum += share * mean
                seen += share
    average[0] = sum / seen
    return release(&scratch, OK)
