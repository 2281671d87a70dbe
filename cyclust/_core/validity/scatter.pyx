"""Indices from cluster means: Calinski and Harabasz (1974), Davies and Bouldin (1979).

Sums of squares run over the observed cells. Distances from a row to its mean, and between means,
use the columns that both have and are rescaled to all columns. Cost: O(n d + k^2 d).
"""

from libc.math cimport INFINITY, NAN, isnan

from cyclust._core.kernels.records cimport COUNT, SUMS, column_weight, record_size
from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.pairs cimport open_pairs
from cyclust._core.rows.survey cimport survey
from cyclust._core.rows.sweeps cimport Strip, sweep_across
from cyclust._core.rows.tally cimport Tally, new_tally, record_mean, tally_errors, tally_sums
from cyclust._core.runtime.matrix cimport EUCLIDEAN, dense_matrix
from cyclust._core.runtime.memory cimport take, take_doubles
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK
from cyclust._core.validity.labellings cimport check_labels

cdef enum:
    COLUMNS = 256

cdef struct Rivalry:
    double* spreads         # by cluster, in the units of the distances between means
    double* worst           # by cluster; negative until it has a rival


cdef Status tally_means(
    Scatter* scatter, Tally* tally, const Matrix* X, const int32_t* labels, Py_ssize_t k,
    Scratch* keep,
) noexcept nogil:
    if check_labels(labels, X.n, k) != OK:
        return BAD_ARGUMENT
    cdef Py_ssize_t size = record_size(X), c
    tally[0] = new_tally(X, k, False, keep)
    scatter[0] = Scatter(X, k, take_doubles(keep, k * size), take_doubles(keep, k * X.d), NULL)
    if keep.failed:
        return NO_MEMORY
    cdef Status status = tally_sums(tally, labels, k, True, scatter.records)
    if status != OK:
        return status
    for c in range(k):
        if scatter.records[c * size + <int>COUNT] == 0:
            return BAD_ARGUMENT
    find_means(scatter)
    return OK


cdef Status measure_means(
    Scatter* scatter, const Matrix* X, const int32_t* labels, Py_ssize_t k, Scratch* keep
) noexcept nogil:
    cdef Tally tally
    return tally_means(scatter, &tally, X, labels, k, keep)


cdef Status measure_scatter(
    Scatter* scatter, const Matrix* X, const int32_t* labels, Py_ssize_t k, Scratch* keep
) noexcept nogil:
    cdef Tally tally
    cdef Status status = tally_means(scatter, &tally, X, labels, k, keep)
    if status != OK:
        return status
    scatter.errors = <Errors*>take(keep, k, sizeof(Errors))
    if keep.failed:
        return NO_MEMORY
    return tally_errors(&tally, labels, scatter.means, k, scatter.errors, NULL)


cdef void find_means(Scatter* scatter) noexcept nogil:
    cdef const Matrix* X = scatter.frame
    cdef Py_ssize_t c, j
    for c in range(scatter.k):
        for j in range(X.d):
            scatter.means[c * X.d + j] = NAN
        record_mean(X, scatter.records + c * record_size(X), scatter.means + c * X.d)


cdef double within_squares(const Scatter* scatter) noexcept nogil:
    cdef double squares = 0
    cdef Py_ssize_t c
    for c in range(scatter.k):
        squares += scatter.errors[c].squares
    return squares


cdef double between_squares(const Scatter* scatter) noexcept nogil:
    cdef double squares = 0
    cdef Py_ssize_t first
    for first from 0 <= first < scatter.frame.d by COLUMNS:
        squares += squares_of(scatter, first, min(scatter.frame.d - first, <Py_ssize_t>COLUMNS))
    return squares


cdef double squares_of(const Scatter* scatter, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    """Between the clusters, in some columns."""
    cdef Matrix X = scatter.frame[0]
    cdef double[COLUMNS] weights, grand, squares
    cdef const double* record
    cdef double gap, sum = 0
    cdef Py_ssize_t c, j
    for j in range(count):
        weights[j] = grand[j] = squares[j] = 0
    for c in range(scatter.k):
        record = scatter.records + c * record_size(&X)
        for j in range(count):
            weights[j] += column_weight(&X, record, first + j)
            grand[j] += record[<int>SUMS + first + j]
    for j in range(count):
        grand[j] = X.origin[first + j] + grand[j] / weights[j]
    for c in range(scatter.k):
        record = scatter.records + c * record_size(&X)
        for j in range(count):
            gap = scatter.means[c * X.d + first + j] - grand[j]
            gap = gap if gap == gap else 0.0
            squares[j] += column_weight(&X, record, first + j) * gap * gap
    for j in range(count):
        sum += squares[j]
    return sum


cdef double calinski_harabasz(const Scatter* scatter) noexcept nogil:
    cdef double n = 0, within = within_squares(scatter), between = between_squares(scatter)
    cdef Py_ssize_t c, k = scatter.k
    for c in range(k):
        n += scatter.errors[c].weight
    if k < 2 or n <= k:
        return NAN
    if within == 0:
        return INFINITY if between > 0 else NAN
    return between / (k - 1) / (within / (n - k))


cdef void find_rivals(void* data, const Strip* strip, int thread) noexcept nogil:
    cdef Rivalry* rivalry = <Rivalry*>data
    cdef Py_ssize_t i, j, a, b
    cdef double distance, spread, ratio
    for i in range(strip.others_count):
        for j in range(strip.tile_count):
            a, b = strip.tile_first + j, strip.others_first + i
            distance = strip.distances[i * strip.width + j]
            if a != b and not isnan(distance):
                spread = rivalry.spreads[a] + rivalry.spreads[b]
                ratio = spread / distance if distance else INFINITY
                rivalry.worst[a] = max(rivalry.worst[a], ratio)


cdef Status davies_bouldin(const Scatter* scatter, double* index, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t c, k = scatter.k, rated = 0
    cdef Matrix means = dense_matrix(scatter.means, False, k, scatter.frame.d, EUCLIDEAN)
    cdef Rivalry rivalry = Rivalry(take_doubles(keep, k), take_doubles(keep, k))
    cdef Packed packed
    cdef double sum = 0
    cdef Status status = NO_MEMORY if keep.failed else survey(&means, keep)
    if status == OK:
        status = open_pairs(&packed, &means, NULL, k, keep)
    if status != OK:
        return status
    for c in range(k):
        rivalry.spreads[c] = scatter.errors[c].distances / scatter.errors[c].weight * means.scale
        rivalry.worst[c] = -1
    status = sweep_across(&packed, &packed, find_rivals, &rivalry, keep.run)
    for c in range(k):
        if rivalry.worst[c] >= 0:
            sum += rivalry.worst[c]
            rated += 1
    index[0] = sum / rated if rated else NAN
    return status
