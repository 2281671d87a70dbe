"""Partitions from which EM starts.

k-means cuts stretched clusters across their length, and heeds the columns with the largest units.
So it is also run on standardized columns and on whitened rows, and seeds with no k-means after them
give EM starts of unequal size. Where those all leave a cluster too small, repeated halving leaves
none. Many rows are stood in for by a sample.
"""

from libc.math cimport fabs, isnan, sqrt

from cyclust._core.linalg.vectors cimport add_multiple, dot, set_multiple, set_zero
from cyclust._core.partition.kmeans cimport KMeansFit, KMeansOptions, kmeans
from cyclust._core.partition.mixture.em cimport expect, maximize
from cyclust._core.partition.mixture.expectation cimport EXPECTED
from cyclust._core.partition.mixture.models cimport covariance_size, is_oriented
from cyclust._core.partition.mixture.parameters cimport Mixture
from cyclust._core.partition.seeding cimport GIVEN_CENTERS, KMEANS_PLUS_PLUS, RANDOM_ROWS, Seeding
from cyclust._core.rows.reading cimport copy_row
from cyclust._core.rows.survey cimport survey
from cyclust._core.runtime.matrix cimport EUCLIDEAN, cell, dense_matrix, weight_of
from cyclust._core.runtime.memory cimport new_scratch, release, take_doubles, take_indices
from cyclust._core.runtime.random cimport random_bits, random_unit
from cyclust._core.runtime.sorting cimport sort_by_key
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    LLOYD_STEPS = 50
    POWER_STEPS = 8
    WHITENED_COLUMNS = 64   # beyond this, whitening raises more noise than structure

cdef double LLOYD_TOL = 1e-4
cdef double LEAST_RESIDUAL = 1e-10


cdef Status partition_rows(
    const Matrix* X, Start start, Py_ssize_t k, Random* rng, double* centers, int32_t* labels,
    Py_ssize_t* distinct, Run* run,
) noexcept nogil:
    cdef Seeding seeding = RANDOM_ROWS if start == RANDOM_SEEDS else KMEANS_PLUS_PLUS
    cdef KMeansOptions options = KMeansOptions(
        k, GIVEN_CENTERS if start == CENTERS else seeding, 1, start == VARIED,
        LLOYD_STEPS if start <= KMEANS else 0, LLOYD_TOL, random_bits(rng),
    )
    cdef KMeansFit fit = KMeansFit(centers, labels, 0, 0, False, 0)
    cdef Status status = kmeans(X, &options, &fit, run)
    distinct[0] = fit.distinct
    return status


cdef Status draw_sample(
    const Matrix* X, Py_ssize_t size, Random* rng, Matrix* sample, Scratch* keep
) noexcept nogil:
    """One row from each of `size` stretches of equal weight, with that weight, in working units."""
    cdef double* cells = take_doubles(keep, size * X.d)
    cdef double* weights = take_doubles(keep, size)
    cdef double total = 0, passed = weight_of(X, 0), mark
    cdef Py_ssize_t i, row = 0
    if keep.failed:
        return NO_MEMORY
    for i in range(X.n):
        total += weight_of(X, i)
    for i in range(size):
        mark = (i + random_unit(rng)) * total / size
        while passed <= mark and row + 1 < X.n:
            row += 1
            passed += weight_of(X, row)
        copy_row(X, row, cells + i * X.d)
        weights[i] = total / size
    sample[0] = dense_matrix(cells, False, size, X.d, EUCLIDEAN)
    sample.weights, sample.incomplete, sample.origin = weights, X.incomplete, X.origin
    return OK


cdef Status view_columns(
    const Matrix* rows, const double* columns, Py_ssize_t d, Matrix* view, Scratch* keep
) noexcept nogil:
    view[0] = dense_matrix(columns, False, rows.n, d, EUCLIDEAN)
    view.row_stride, view.column_stride, view.weights = 1, rows.n, rows.weights
    return survey(view, keep)


cdef void standardize(
    const Matrix* rows, const Space* space, const double* variances, double* columns, Run* run
) noexcept nogil:
    """Missing cells, and rows of no weight, are put at the mean."""
    cdef Py_ssize_t i, a, j
    cdef double value, factor
    for a in range(space.n_varying):
        if stopped(run):
            return
        j = space.varying[a]
        factor = 1 / sqrt(variances[j])
        for i in range(rows.n):
            value = (cell(rows, i, j) * rows.scale - space.anchor[j]) * factor
            columns[a * rows.n + i] = 0.0 if isnan(value) or not weight_of(rows, i) else value


cdef Py_ssize_t whiten(
    const double* columns, Py_ssize_t n, Py_ssize_t d, double* out, Run* run
) noexcept nogil:
    """Gram and Schmidt's orthogonalisation. Returns the number of columns that are left."""
    cdef Py_ssize_t j, earlier, count = 0
    cdef double* column
    cdef double squares
    for j in range(d):
        if stopped(run):
            break
        column = out + count * n
        set_multiple(column, 1, columns + j * n, n)
        for earlier in range(count):
            add_multiple(column, -dot(column, out + earlier * n, n) / n, out + earlier * n, n)
        squares = dot(column, column, n) / n
        if squares > LEAST_RESIDUAL:
            set_multiple(column, 1 / sqrt(squares), column, n)
            count += 1
    return count


cdef Status open_views(
    Views* views, const Matrix* X, Py_ssize_t size, Start start, bint oriented, const Space* space,
    const double* variances, Random* rng, Scratch* keep,
) noexcept nogil:
    views.rows = X[0]
    cdef Status status = draw_sample(X, size, rng, &views.rows, keep) if X.n > 2 * size else OK
    if status != OK or start != VARIED:
        return status
    cdef Py_ssize_t n = views.rows.n, d = space.n_varying
    cdef bint whitens = oriented and d <= WHITENED_COLUMNS and n > 2 * d
    cdef double* columns = take_doubles(keep, n * d * (1 + whitens))
    if keep.failed:
        return NO_MEMORY
    standardize(&views.rows, space, variances, columns, keep.run)
    if stopped(keep.run):
        return STOPPED
    status = view_columns(&views.rows, columns, d, &views.standardized, keep)
    views.whitened = views.standardized
    cdef Py_ssize_t rank = whiten(columns, n, d, columns + n * d, keep.run) if whitens else 0
    if status == OK and rank:
        status = view_columns(&views.rows, columns + n * d, rank, &views.whitened, keep)
    return STOPPED if stopped(keep.run) else status


cdef Status partition_view(
    const Views* views, Start start, Py_ssize_t index, Py_ssize_t k, Random* rng, double* centers,
    int32_t* labels, Run* run,
) noexcept nogil:
    cdef const Matrix* view = &views.rows
    cdef Py_ssize_t distinct
    if start == VARIED:
        if index % 3:
            view = &views.whitened if index % 3 == 1 else &views.standardized
        start = VARIED if index < 3 else RANDOM_SEEDS if index // 3 % 2 else KMEANS
    return partition_rows(view, start, k, rng, centers, labels, &distinct, run)


cdef void project(
    const Matrix* view, const Py_ssize_t* members, Py_ssize_t count, double* places, double* next
) noexcept nogil:
    """One step of the power method towards the members' places on their first principal axis."""
    cdef const double* column
    cdef double mean, loading, size = 0
    cdef Py_ssize_t t, j
    for t in range(count):
        next[members[t]] = 0
        size = max(size, fabs(places[members[t]]))
    for j in range(view.d if size else 0):
        column, mean, loading = <const double*>view.cells + j * view.n, 0, 0
        for t in range(count):
            mean += column[members[t]] / count
        for t in range(count):
            loading += (column[members[t]] - mean) * places[members[t]] / size
        for t in range(count):
            next[members[t]] += (column[members[t]] - mean) * loading
    for t in range(count):
        places[members[t]] = next[members[t]]


cdef Status halve_rows(const Views* views, Py_ssize_t k, int32_t* labels, Run* run) noexcept nogil:
    """Cluster c holds the c-th k-th of the ordered rows. Each run of clusters is ordered along its
    own principal axis, and then its halves are."""
    cdef Scratch scratch = new_scratch(run)
    cdef const Matrix* view = &views.standardized
    cdef Py_ssize_t* order = take_indices(&scratch, 2 * view.n)
    cdef double* places = take_doubles(&scratch, 2 * view.n)
    cdef Py_ssize_t n = 0, span = 1, c, first, count, i, _
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    for i in range(view.n):
        order[n], labels[i] = i, 0
        n += weight_of(view, i) > 0
    while span < k:
        span *= 2
    while span > 1:
        for c from 0 <= c < k by span:
            first = c * n // k
            count = min(c + span, k) * n // k - first
            for i in range(count):
                places[order[first + i]] = i
            for _ in range(POWER_STEPS):
                if stopped(run):
                    return release(&scratch, STOPPED)
                project(view, order + first, count, places, places + view.n)
            sort_by_key(order + first, count, places, order + view.n)
        span //= 2
    for c in range(k):
        for i in range(c * n // k, (c + 1) * n // k):
            labels[order[i]] = c
    return release(&scratch, OK)


cdef Status fit_labels(Em* em, Expectation* state, const int32_t* labels) noexcept nogil:
    """Missing cells are first filled in from the prior's variances."""
    cdef Mixture* mixture = &em.estimate.mixture
    cdef Py_ssize_t d = mixture.d, size = covariance_size(mixture.model, d), c, j
    cdef Py_ssize_t step = d + 1 if is_oriented(mixture.model) else 1
    set_zero(mixture.covariances, mixture.k * size)
    for c in range(mixture.k):
        mixture.weights[c] = 1.0 / mixture.k
        for j in range(d):
            mixture.covariances[c * size + j * step] = em.prior.variances[j]
    state.given = labels
    cdef Status status = expect(em, EXPECTED)
    state.given = NULL
    return maximize(em) if status == OK else status
