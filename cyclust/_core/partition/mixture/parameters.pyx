"""From weights, means and covariances to the model that the pass reads, and to verdicts on rows.

An oriented covariance is singular in the empty directions. It is given a filler there, the same in
every component, whose part of the determinant is then taken out. It costs k d^3 / 3, or k d.
"""

from libc.math cimport INFINITY, M_PI, isfinite, log, sqrt
from libc.string cimport memcpy

from cyclust._core.kernels.gaussians cimport Gaussians, padded, root_size
from cyclust._core.linalg.cholesky cimport cholesky, invert_lower, log_determinant
from cyclust._core.linalg.vectors cimport add_multiple, dot, set_multiple, set_zero
from cyclust._core.partition.mixture.expectation cimport (
    LOG_UNIT, RECORDS, SLACK, TOTALS, expectation_pass, gaussians_in, model_size, shape_model,
)
from cyclust._core.partition.mixture.models cimport (
    EEE, EEI, EII, VVV, covariance_size, is_oriented,
)
from cyclust._core.partition.mixture.space cimport condition, condition_spare, open_space
from cyclust._core.runtime.matrix cimport EUCLIDEAN
from cyclust._core.runtime.memory cimport new_scratch, release, take_doubles, take_zeros
from cyclust._core.runtime.status cimport BAD_ARGUMENT, DEGENERATE, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

# The slack's share of the filler. More would bias the filled-in cells, and less would round them.
cdef double TIGHTNESS = 1e-8
cdef double LEAST_VARIANCE = 1e-290


cdef inline double variance_of(const Mixture* mixture, Py_ssize_t c, Py_ssize_t j) noexcept nogil:
    cdef Py_ssize_t d = mixture.d
    return mixture.covariances[(c * d + j) * d + j if is_oriented(mixture.model) else c * d + j]


cdef Expression new_expression(
    const Mixture* mixture, const Space* space, const Prior* prior, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t k = mixture.k
    cdef Py_ssize_t size = model_size(k, space.d, is_oriented(mixture.model), space.n_empty)
    return Expression(
        mixture, space, prior, keep.run, <double*>take_zeros(keep, size, sizeof(double)), 0,
        take_doubles(keep, k), take_doubles(keep, k * condition_spare(space)), 0, False,
    )


cdef double empty_part(const Space* space, const double* variances) noexcept nogil:
    """The variance that independent cells would have, summed over the empty directions."""
    cdef Py_ssize_t e, j
    cdef double total = 0
    for e in range(space.n_empty):
        for j in range(space.d):
            total += space.empty[e * space.d + j] ** 2 * variances[j]
    return total


cdef void mean_variances(const Mixture* mixture, double* out) noexcept nogil:
    cdef Py_ssize_t c, j
    set_zero(out, mixture.d)
    for c in range(mixture.k):
        for j in range(mixture.d):
            out[j] += variance_of(mixture, c, j) / mixture.k


cdef Status diagonal_root(
    const Expression* job, const double* variances, double* root, double* log_volume, double* spare
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(job.space.n_varying):
        j = job.space.varying[i]
        root[j] = 1 / sqrt(variances[j])
    return condition(job.space, variances, log_volume, NULL, spare, job.run)


cdef Status triangular_root(
    const Expression* job, const double* covariance, double* root, double* log_volume, double* spare
) noexcept nogil:
    cdef const Space* space = job.space
    cdef Py_ssize_t d = space.d, e, j
    cdef const double* direction
    memcpy(root, covariance, d * d * sizeof(double))
    for e in range(space.n_empty):
        direction = space.empty + e * d
        if e and stopped(job.run):
            break
        for j in range(d):
            add_multiple(root + j * d, job.filler * direction[j], direction, j + 1)
    for j in range(d):
        if not covariance[j * d + j]:
            root[j * d + j] = 1
    cdef Status status = cholesky(root, d, job.run)
    if status != OK:
        return status
    log_volume[0] = log_determinant(root, d) - space.n_empty * log(job.filler)
    status = invert_lower(root, d, spare, job.run)
    for j in range(d):
        if not covariance[j * d + j]:
            root[j * d + j] = 0
    return status


cdef double prior_squares(const Expression* job, const double* root) noexcept nogil:
    """The trace of the prior's variances times the precision."""
    cdef const double* variances = job.prior.variances
    cdef bint oriented = is_oriented(job.mixture.model)
    cdef Py_ssize_t d = job.space.d, i, j
    cdef double total = 0
    for i in range(d if oriented else 1):
        for j in range(i + 1 if oriented else d):
            total += root[i * d + j] ** 2 * variances[j]
    return total - (empty_part(job.space, variances) / job.filler if oriented else 0.0)


cdef void express_task(void* data, Py_ssize_t c, int thread) noexcept nogil:
    """Set a component's root, and its constant as if it had all the weight."""
    cdef Expression* job = <Expression*>data
    cdef const Mixture* mixture = job.mixture
    cdef const Space* space = job.space
    cdef Gaussians model = gaussians_in(job.flat, space.d)
    cdef Py_ssize_t size = covariance_size(mixture.model, space.d)
    cdef const double* covariance = mixture.covariances + c * size
    cdef double* root = model.roots + c * root_size(space.d, model.oriented)
    cdef double* spare = job.spare + c * condition_spare(space)
    cdef double log_volume = 0
    cdef Status status = OK
    cdef Py_ssize_t i
    for i in range(space.n_varying):
        if not LEAST_VARIANCE < variance_of(mixture, c, space.varying[i]) < INFINITY:
            status = DEGENERATE
    if status == OK and model.oriented:
        status = triangular_root(job, covariance, root, &log_volume, spare)
    elif status == OK:
        status = diagonal_root(job, covariance, root, &log_volume, spare)
    if status != OK or not isfinite(log_volume):
        job.failed = True
        return
    model.constants[c] = space.rank * model.log_unit - log_volume / 2
    if job.prior:
        job.log_priors[c] = job.prior.strength * (model.constants[c] - prior_squares(job, root) / 2)


cdef Gaussians set_head(Expression* job) noexcept nogil:
    cdef const Mixture* mixture = job.mixture
    cdef const Space* space = job.space
    cdef Py_ssize_t d = space.d, e
    job.filler = 1
    if space.n_empty:
        mean_variances(mixture, job.spare)
        job.filler = empty_part(space, job.spare) / space.n_empty
    job.flat[<int>SLACK] = TIGHTNESS * job.filler
    job.flat[<int>LOG_UNIT] = log(mixture.scale) - log(2 * M_PI) / 2
    cdef Gaussians model = shape_model(
        job.flat, mixture.k, d, is_oriented(mixture.model), space.n_empty
    )
    memcpy(model.empty, space.empty, space.n_empty * d * sizeof(double))
    for e in range(space.n_empty):
        model.levels[e] = dot(space.empty + e * d, space.anchor, d)
    return model


cdef Status express(Expression* job) noexcept nogil:
    cdef const Mixture* mixture = job.mixture
    cdef Gaussians model = set_head(job)
    cdef Py_ssize_t d = model.d, size = root_size(d, model.oriented), c
    cdef Py_ssize_t distinct = 1 if mixture.model in (EII, EEI, EEE) else model.k
    job.failed, job.log_prior = False, 0
    cdef double work = distinct * size * (d / 3.0 if model.oriented else 20.0)
    cdef Status status = parallel_for(job.run, express_task, job, distinct, work)
    if status != OK or job.failed:
        return DEGENERATE if status == OK else status
    for c in range(distinct, model.k):
        memcpy(model.roots + c * size, model.roots, size * sizeof(double))
        model.constants[c], job.log_priors[c] = model.constants[0], job.log_priors[0]
    for c in range(model.k):
        memcpy(model.means + c * padded(d), mixture.means + c * d, d * sizeof(double))
        model.constants[c] += log(mixture.weights[c])
        if job.prior:
            job.log_prior += job.log_priors[c]
    return OK


cdef Status space_of(const Mixture* mixture, Space* space, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t d = mixture.d, c
    cdef double* variances = take_doubles(keep, d)
    if not (EII <= mixture.model <= VVV and mixture.k >= 1 and 0 <= mixture.n_empty < d):
        return BAD_ARGUMENT
    if keep.failed:
        return NO_MEMORY
    mean_variances(mixture, variances)
    cdef Status status = open_space(space, d, variances, mixture.empty, mixture.n_empty, keep)
    if status == OK:
        for c in range(mixture.k):
            add_multiple(space.anchor, mixture.weights[c], mixture.means + c * d, d)
    return status


cdef void rescale(Mixture* mixture, double scale) noexcept nogil:
    cdef double factor = scale / mixture.scale
    cdef Py_ssize_t size = mixture.k * covariance_size(mixture.model, mixture.d)
    if factor != 1:
        set_multiple(mixture.means, factor, mixture.means, mixture.k * mixture.d)
        set_multiple(mixture.covariances, factor * factor, mixture.covariances, size)
    mixture.scale = scale


cdef Status evaluate(
    const Matrix* X, const Mixture* mixture, Verdicts verdicts, Run* run
) noexcept nogil:
    if X.metric != EUCLIDEAN or X.d != mixture.d or not 0 < mixture.scale < INFINITY:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef double[RECORDS] totals
    cdef Matrix rows = X[0]
    cdef Space space
    cdef Status status = space_of(mixture, &space, &scratch)
    if status != OK:
        return release(&scratch, status)
    cdef Expression job = new_expression(mixture, &space, NULL, &scratch)
    status = NO_MEMORY if scratch.failed else express(&job)
    rows.scale, rows.weights = mixture.scale, NULL
    if status == OK:
        status = expectation_pass(&rows, job.flat, TOTALS, totals, verdicts, run)
    return release(&scratch, status)
