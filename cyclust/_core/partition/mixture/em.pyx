"""EM for a Gaussian mixture (Dempster, Laird and Rubin 1977), over rows seen only through a pass.

The objective is the log likelihood plus the log of a conjugate prior on the covariances (after
Fraley and Raftery 2007), and no update lowers it. The prior only adds to each component's scatter
and count, so every model's update stays as it is.

A diagonal Gaussian that is held to a flat has no closed update. The variance that the flat takes
away is filled in like a missing cell's, which bounds the objective from below in the same way.
"""

from libc.math cimport INFINITY, fabs, isfinite

from cyclust._core.kernels.deviations cimport Moments, line_start, moments_of
from cyclust._core.linalg.vectors cimport mirror_lower, set_zero
from cyclust._core.partition.mixture.covariances cimport estimate_covariances, new_scatter
from cyclust._core.partition.mixture.expectation cimport (
    BEST_SCORES, CENSUS, EXPECTED, FAINT, LOG_LIKELIHOOD, RECORDS, statistics_size,
)
from cyclust._core.partition.mixture.models cimport (
    EQUAL, IDENTITY, covariance_size, is_oriented, orientation_of, rows_in_all, rows_per_component,
    shape_of,
)
from cyclust._core.partition.mixture.parameters cimport express, new_expression
from cyclust._core.partition.mixture.space cimport (
    condition, condition_spare, extend_matrix, restrict_matrix,
)
from cyclust._core.runtime.memory cimport take_doubles, take_zeros
from cyclust._core.runtime.status cimport DEGENERATE, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    REFILLS = 3

cdef double LEAST_WEIGHT = 1e-300
cdef double ROUNDING = 1e-11    # of a sum of squares
cdef double FAINTNESS = 100     # times `tol`
cdef double MOST_FAINT = 1e-3


cdef Estimate new_estimate(
    Model model, Py_ssize_t k, double scale, const Space* space, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t d = space.d
    cdef Mixture mixture = Mixture(
        model, k, d, scale, take_doubles(keep, k), take_doubles(keep, k * d),
        <double*>take_zeros(keep, k * covariance_size(model, d), sizeof(double)),
        space.n_empty, space.empty,
    )
    cdef double* axes = take_doubles(keep, d * d if orientation_of(model) == EQUAL else 0)
    return Estimate(
        mixture, take_doubles(keep, k), axes, False, 0, False, 0, 0, -INFINITY, 0,
        take_doubles(keep, k), False,
    )


cdef Em new_em(
    Source source, Estimate* estimate, const Space* space, const Prior* prior, Scratch* keep
) noexcept nogil:
    cdef Model model = estimate.mixture.model
    cdef Py_ssize_t k = estimate.mixture.k, d = space.d
    cdef Py_ssize_t width = space.rank if is_oriented(model) else space.n_varying
    return Em(
        source, estimate, space, prior, keep.run,
        new_expression(&estimate.mixture, space, prior, keep),
        new_scatter(model, k, width, space.rank, keep),
        take_doubles(keep, statistics_size(k, d, is_oriented(model))),
        take_doubles(keep, (k + 1) * d + condition_spare(space)), False,
    )


cdef Status expect(Em* em, int request) noexcept nogil:
    cdef Status status = express(&em.expression)
    if status == OK:
        status = em.source.accumulate(
            em.source.state, em.expression.flat, em.estimate.mixture.k, request, em.statistics
        )
    if status == OK and not isfinite(em.statistics[<int>LOG_LIKELIHOOD]):
        return DEGENERATE
    return status


cdef void skip_faint(Em* em, double tol) noexcept nogil:
    """The objective is flat at its top, so it loses only about the square of what is left out."""
    em.expression.flat[<int>FAINT] = min(FAINTNESS * tol, MOST_FAINT)


cdef double objective_of(const Em* em) noexcept nogil:
    return em.statistics[<int>LOG_LIKELIHOOD] + em.expression.log_prior


cdef inline Moments moments_in(const Em* em, Py_ssize_t c, bint products) noexcept nogil:
    return moments_of(em.statistics + <int>RECORDS, c, em.space.d, products)


cdef double total_weight(const Em* em, bint products) noexcept nogil:
    cdef Py_ssize_t c
    cdef double total = 0
    for c in range(em.estimate.mixture.k):
        total += moments_in(em, c, products).weight[0]
    return total


cdef double weight_in(const Em* em) noexcept nogil:
    return total_weight(em, is_oriented(em.estimate.mixture.model))


cdef inline double scatter_between(
    const Em* em, Moments moments, Py_ssize_t i, Py_ssize_t j, bint products
) noexcept nogil:
    """One cell of the scatter about the new mean, with the prior's."""
    cdef double squares = moments.squares[(line_start(i) if products else 0) + j]
    if moments.weight[0]:
        squares -= moments.sums[i] * (moments.sums[j] / moments.weight[0])
    return max(squares, 0.0) + em.prior.strength * em.prior.variances[j] if i == j else squares


cdef void scatter_task(void* data, Py_ssize_t c, int thread) noexcept nogil:
    cdef Em* em = <Em*>data
    cdef Py_ssize_t d = em.space.d, i, j
    cdef double* matrix = em.estimate.mixture.covariances + c * d * d
    cdef Moments moments = moments_in(em, c, True)
    for i in range(d):
        for j in range(i + 1):
            matrix[i * d + j] = scatter_between(em, moments, i, j, True)
    mirror_lower(matrix, d)
    restrict_matrix(
        em.space, matrix, em.scatter.matrices + c * em.space.rank ** 2, em.spare + c * d, em.run
    )


cdef void covariance_task(void* data, Py_ssize_t c, int thread) noexcept nogil:
    cdef Em* em = <Em*>data
    cdef Py_ssize_t d = em.space.d
    cdef double* matrix = em.estimate.mixture.covariances + c * d * d
    extend_matrix(
        em.space, em.scatter.matrices + c * em.space.rank ** 2, matrix, em.spare + c * d, em.run
    )
    mirror_lower(matrix, d)


cdef Status update_oriented(Em* em) noexcept nogil:
    cdef Py_ssize_t k = em.scatter.k
    cdef double work = 2.0 * k * em.space.d ** 2 * (1 + em.space.n_empty)
    cdef Status status = parallel_for(em.run, scatter_task, em, k, work)
    if status == OK:
        status = estimate_covariances(&em.scatter)
    return parallel_for(em.run, covariance_task, em, k, work) if status == OK else status


cdef Status update_diagonal(Em* em, bint refill) noexcept nogil:
    cdef const Space* space = em.space
    cdef Py_ssize_t d = space.d, width = space.n_varying, c, i, j
    cdef double* variances = em.estimate.mixture.covariances
    cdef double* lost = em.spare
    cdef double unused
    cdef Moments moments
    cdef Status status
    set_zero(lost, d)
    for c in range(em.scatter.k):
        moments = moments_in(em, c, False)
        if refill:
            status = condition(space, variances + c * d, &unused, lost, lost + d, em.run)
            if status != OK:
                return status
        for i in range(width):
            j = space.varying[i]
            em.scatter.spectra[c * width + i] = (
                scatter_between(em, moments, j, j, False) + em.scatter.counts[c] * lost[j]
            )
    status = estimate_covariances(&em.scatter)
    for c in range(em.scatter.k):
        for i in range(width):
            variances[c * d + space.varying[i]] = em.scatter.spectra[c * width + i]
    return status


cdef void update_means(Em* em) noexcept nogil:
    cdef Mixture* mixture = &em.estimate.mixture
    cdef double total = weight_in(em), weight, before
    cdef Moments moments
    cdef double* mean
    cdef Py_ssize_t c, i
    em.moved = False
    for c in range(mixture.k):
        moments = moments_in(em, c, is_oriented(mixture.model))
        weight = moments.weight[0]
        mixture.weights[c] = max(weight / total, LEAST_WEIGHT)
        em.scatter.counts[c] = weight + em.prior.strength
        for i in range(em.space.n_varying if weight else 0):
            mean = mixture.means + c * mixture.d + em.space.varying[i]
            before = mean[0]
            mean[0] += moments.sums[em.space.varying[i]] / weight
            em.moved |= mean[0] != before


cdef Status maximize(Em* em) noexcept nogil:
    cdef Estimate* estimate = em.estimate
    cdef Model model = estimate.mixture.model
    cdef bint held = em.space.n_empty and shape_of(model) != IDENTITY
    cdef Status status = OK
    cdef int _
    em.scatter.volumes, em.scatter.axes = estimate.volumes, estimate.axes
    em.scatter.warm = estimate.warm
    update_means(em)
    if is_oriented(model):
        status = update_oriented(em)
    else:
        for _ in range(REFILLS if held else 1):
            if status == OK:
                status = update_diagonal(em, held)
    estimate.warm = True
    return status


cdef Status climb(Em* em, Py_ssize_t max_iter, double tol) noexcept nogil:
    cdef Estimate* estimate = em.estimate
    cdef double objective = -INFINITY, gain
    cdef Status status = OK
    estimate.converged = False
    while estimate.n_iter < max_iter and not estimate.converged:
        status = expect(em, EXPECTED)
        if status == OK:
            status = maximize(em)
        if status != OK:
            break
        gain, objective = fabs(objective_of(em) - objective), objective_of(em)
        estimate.converged = gain / weight_in(em) <= tol and (tol > 0 or not em.moved)
        estimate.n_iter += 1
        em.run.done += 1
    return status


cdef bint has_spread(const Em* em, Moments census) noexcept nogil:
    """Whether the rows that have a label differ in any column."""
    cdef Py_ssize_t i, j
    cdef double observed
    for i in range(em.space.n_varying):
        j = em.space.varying[i]
        observed = census.weight[0] - census.missing[j]
        if census.squares[j] * (1 - ROUNDING) > census.sums[j] * (census.sums[j] / observed):
            return True
    return False


cdef bint has_collapsed(const Em* em, Py_ssize_t c) noexcept nogil:
    """A broad component in the shadow of others may win only a row or two, and be sound."""
    cdef const Estimate* estimate = em.estimate
    cdef Moments census = moments_in(em, c, False)
    cdef double rows = estimate.mixture.weights[c] * estimate.n_rows
    if rows + 0.5 < rows_per_component(estimate.mixture.model, em.space.rank):
        return True
    return 2 * census.weight[0] >= rows * em.prior.row_weight and not has_spread(em, census)


cdef Status assess(Em* em) noexcept nogil:
    cdef Estimate* estimate = em.estimate
    cdef Py_ssize_t k = estimate.mixture.k, c
    cdef Status status = expect(em, CENSUS)
    if status != OK:
        return status
    estimate.log_likelihood = em.statistics[<int>LOG_LIKELIHOOD]
    estimate.best_scores = em.statistics[<int>BEST_SCORES]
    estimate.objective = estimate.log_likelihood + em.expression.log_prior
    estimate.n_rows = total_weight(em, False) / em.prior.row_weight
    cdef Py_ssize_t needed = rows_in_all(estimate.mixture.model, k, em.space.rank)
    estimate.collapsed = estimate.n_rows + 0.5 < needed
    for c in range(k):
        estimate.sizes[c] = moments_in(em, c, False).weight[0]
        estimate.collapsed |= has_collapsed(em, c)
    return OK
