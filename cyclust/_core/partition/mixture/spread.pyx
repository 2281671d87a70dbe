"""How the rows spread, and the directions in which they do not.

Cholesky's factorisation of the correlations, with the largest pivot first, proposes the columns
that are linear functions of others. Sums of squares cannot tell such a column from one that is
dwarfed by a far cluster, so each proposal is then tried on the rows themselves. Too few complete
rows lie in a flat whatever their columns are, and are not searched.
"""

from libc.float cimport DBL_EPSILON, FLT_EPSILON
from libc.math cimport fabs, isnan, sqrt
from libc.string cimport memcpy, memset

from cyclust._core.kernels.deviations cimport Moments, line_start, moments_of
from cyclust._core.kernels.gaussians cimport Gaussians, padded
from cyclust._core.linalg.vectors cimport add_multiple, dot, set_zero
from cyclust._core.partition.mixture.expectation cimport (
    CENSUS, COMPLETE, RECORDS, Expectation, expectation_source, model_size, open_expectation,
    shape_model, statistics_size,
)
from cyclust._core.partition.mixture.space cimport open_space
from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.matrix cimport weight_of
from cyclust._core.runtime.memory cimport (
    new_scratch, release, take_doubles, take_indices, take_zeros,
)
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    TRIED_ROWS = 512

cdef double LEAST_VARIANCE = 1e-270
cdef double FAR_GUESS = 1e4     # squares about the guess, over those about the mean
cdef double LEAST_PIVOT = 1e-10
cdef double LEAST_TERM = 1e-7   # in standard deviations
cdef double RELATION_ERROR = 2e-6

# A pivoted factorisation of the correlations between the varying columns.
cdef struct Factors:
    Py_ssize_t n, rank
    Py_ssize_t* order       # columns, the independent ones first
    double* lower           # a row of d for each column
    double* left            # each column's share of variance that is not yet explained


cdef Status sum_by_label(
    const Matrix* X, const int32_t* labels, Py_ssize_t k, const double* means, int request,
    double* statistics, Run* run,
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef bint products = request == COMPLETE
    cdef Py_ssize_t size = model_size(k, X.d, products, 0)
    cdef double* flat = <double*>take_zeros(&scratch, size, sizeof(double))
    cdef Expectation state
    cdef Py_ssize_t c
    open_expectation(&state, X, k, products, 0, &scratch)
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    cdef Gaussians model = shape_model(flat, k, X.d, products, 0)
    for c in range(k):
        memcpy(model.means + c * padded(X.d), means + c * X.d, X.d * sizeof(double))
    state.given = labels
    cdef Status status = expectation_source(&state).accumulate(&state, flat, k, request, statistics)
    return release(&scratch, status)


cdef bint pool_column(
    const double* records, Py_ssize_t k, Py_ssize_t d, Py_ssize_t j, double* means,
    double* variances,
) noexcept nogil:
    cdef double weight = 0, squares = 0, about_guess = 0, size = 0, observed, shift
    cdef Moments census
    cdef Py_ssize_t c
    for c in range(k):
        census = moments_of(records, c, d, False)
        observed = census.weight[0] - census.missing[j]
        if observed > 1e-12 * census.weight[0]:
            shift = census.sums[j] / observed
            means[c * d + j] += shift
            weight += observed
            about_guess += census.squares[j]
            squares += census.squares[j] - shift * census.sums[j]
            size += observed * (4 * DBL_EPSILON * means[c * d + j]) ** 2
    variances[j] = squares / weight if squares > size + weight * LEAST_VARIANCE else 0.0
    return about_guess <= FAR_GUESS * squares


cdef Status measure_spread(
    const Matrix* X, const int32_t* labels, Py_ssize_t k, double* means, double* variances, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef double* statistics = take_doubles(&scratch, statistics_size(k, X.d, False))
    cdef Status status = NO_MEMORY if scratch.failed else OK
    cdef bint near = False
    cdef Py_ssize_t j, _
    for _ in range(3):
        if status == OK and not near:
            status = sum_by_label(X, labels, k, means, CENSUS, statistics, run)
            near = True
            for j in range(X.d if status == OK else 0):
                near &= pool_column(statistics + <int>RECORDS, k, X.d, j, means, variances)
    return release(&scratch, status)


cdef bint has_complete_rows(const Matrix* X, Py_ssize_t wanted, double* buffer) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(X.n):
        if weight_of(X, i) > 0:
            wanted -= not (X.incomplete and exact.scan(exact.read(X, i, 1, buffer), X.d).incomplete)
        if wanted <= 0:
            return True
    return False


cdef inline double correlation(
    Moments moments, const double* variances, Py_ssize_t i, Py_ssize_t j
) noexcept nogil:
    cdef double weight = moments.weight[0]
    cdef double product = moments.squares[line_start(max(i, j)) + min(i, j)] / weight
    product -= moments.sums[i] / weight * (moments.sums[j] / weight)
    return product / sqrt(variances[i]) / sqrt(variances[j])


cdef Status factorize(
    Factors* F, Moments moments, const double* variances, Py_ssize_t d, Run* run
) noexcept nogil:
    cdef Py_ssize_t step, best, i, j, pivot
    F.n = F.rank = 0
    for j in range(d):
        if variances[j]:
            F.order[F.n], F.left[j] = j, correlation(moments, variances, j, j)
            F.n += 1
    for step in range(F.n):
        best = step
        for i in range(step, F.n):
            if F.left[F.order[i]] > F.left[F.order[best]]:
                best = i
        pivot = F.order[best]
        if F.left[pivot] < LEAST_PIVOT or stopped(run):
            break
        F.order[best], F.order[step], F.rank = F.order[step], pivot, step + 1
        F.lower[pivot * d + step] = sqrt(F.left[pivot])
        for i in range(step + 1, F.n):
            j = F.order[i]
            F.lower[j * d + step] = (
                correlation(moments, variances, j, pivot)
                - dot(F.lower + j * d, F.lower + pivot * d, step)
            ) / F.lower[pivot * d + step]
            F.left[j] -= F.lower[j * d + step] ** 2
    return STOPPED if stopped(run) else OK


cdef void propose(
    Factors* F, Py_ssize_t column, const double* variances, Py_ssize_t d, double* direction
) noexcept nogil:
    """The column minus its regression on the independent ones."""
    cdef double* rest = F.lower + column * d
    cdef double slope
    cdef Py_ssize_t step, j
    set_zero(direction, d)
    direction[column] = 1
    for step in range(F.rank - 1, -1, -1):
        j = F.order[step]
        slope = rest[step] / F.lower[j * d + step]
        add_multiple(rest, -slope, F.lower + j * d, step)
        if fabs(slope) > LEAST_TERM:
            direction[j] = -slope * sqrt(variances[column]) / sqrt(variances[j])


cdef bint holds(const Matrix* X, const double* direction, double* buffer, Run* run) noexcept nogil:
    """Whether the rows that have all its cells agree along the direction, to within rounding.

    Neighbours are compared, each pair on its own scale, so that a far row hides nothing.
    """
    cdef double rounding = FLT_EPSILON if X.single else 4 * DBL_EPSILON
    cdef double errors = 0, pairs = -1, gap, allowed
    cdef double* last = buffer + X.d
    cdef const double* row
    cdef Py_ssize_t count = X.n if X.incomplete else min(X.n, <Py_ssize_t>TRIED_ROWS), t, i, j
    set_zero(last, X.d)
    for t in range(count):
        i = <Py_ssize_t>(t * (<double>X.n / count))
        if t % TRIED_ROWS == 0 and stopped(run):
            return False
        row, gap, allowed = exact.read(X, i, 1, buffer), 0, 0
        for j in range(X.d):
            if direction[j]:
                gap += direction[j] * (row[j] - last[j])
                allowed += fabs(direction[j]) * (
                    RELATION_ERROR * fabs(row[j] - last[j])
                    + rounding * (fabs(row[j]) + fabs(last[j]))
                )
        if weight_of(X, i) > 0 and not isnan(gap):
            pairs += 1
            errors += fabs(gap) / allowed if pairs and gap else 0.0
            memcpy(last, row, X.d * sizeof(double))
    return errors <= max(pairs, 0.0)


cdef Status open_with_relations(
    const Matrix* X, Space* space, const double* variances, double* mean, const int32_t* labels,
    Scratch* keep,
) noexcept nogil:
    """Also moves the mean to that of the complete rows."""
    cdef Scratch scratch = new_scratch(keep.run)
    cdef Py_ssize_t d = X.d, found = 0, i
    cdef double* statistics = take_doubles(&scratch, statistics_size(1, d, True))
    cdef double* empty = take_doubles(&scratch, d * d)
    cdef double* buffer = take_doubles(&scratch, 2 * d)
    cdef Factors F = Factors(
        0, 0, take_indices(&scratch, d), take_doubles(&scratch, d * d), take_doubles(&scratch, d)
    )
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    cdef Moments moments = moments_of(statistics + <int>RECORDS, 0, d, True)
    cdef Status status = sum_by_label(X, labels, 1, mean, COMPLETE, statistics, keep.run)
    if status == OK:
        status = factorize(&F, moments, variances, d, keep.run)
    if status != OK:
        return release(&scratch, status)
    for i in range(F.rank, F.n):
        propose(&F, F.order[i], variances, d, empty + found * d)
        found += holds(X, empty + found * d, buffer, keep.run)
        if stopped(keep.run):
            return release(&scratch, STOPPED)
    add_multiple(mean, 1 / moments.weight[0], moments.sums, d)
    return release(&scratch, open_space(space, d, variances, empty, found, keep))


cdef Status find_space(
    const Matrix* X, bint relations, Space* space, double* variances, int32_t* labels, Scratch* keep
) noexcept nogil:
    cdef double* mean = take_doubles(keep, 2 * X.d)
    cdef Py_ssize_t n_varying = 0, j
    if keep.failed:
        return NO_MEMORY
    memset(labels, 0, X.n * sizeof(int32_t))
    memcpy(mean, X.origin, X.d * sizeof(double))
    cdef Status status = measure_spread(X, labels, 1, mean, variances, keep.run)
    if status != OK:
        return status
    for j in range(X.d):
        n_varying += variances[j] > 0
    if relations and n_varying > 1 and has_complete_rows(X, n_varying + 1, mean + X.d):
        status = open_with_relations(X, space, variances, mean, labels, keep)
    else:
        status = open_space(space, X.d, variances, NULL, 0, keep)
    space.anchor = mean
    return status
