"""A Gaussian mixture from start to finish: find the space, set the prior, keep the best start.

The prior's variances are those within the clusters of the first start. Those of the whole would
swamp clusters that are far apart. Labels and memberships come from the parameters as they are
returned, by the pass that serves new rows. Memory: k-means' own, and O(k d^2) for each start.
"""

from libc.math cimport INFINITY, isnan, log
from libc.string cimport memcpy

from cyclust._core.kernels.records cimport Errors
from cyclust._core.linalg.vectors cimport set_multiple
from cyclust._core.partition.mixture.contest cimport Setting, best_estimate
from cyclust._core.partition.mixture.em cimport Em, Estimate, assess, climb, new_em, new_estimate
from cyclust._core.partition.mixture.expectation cimport RECORDS, Verdicts
from cyclust._core.partition.mixture.models cimport (
    AUTOMATIC, VII, VVI, VVV, Model, count_parameters, covariance_size, is_oriented, rows_in_all,
)
from cyclust._core.partition.mixture.parameters cimport evaluate, rescale, space_of
from cyclust._core.partition.mixture.space cimport Space
from cyclust._core.partition.mixture.spread cimport find_space, measure_spread, pool_column
from cyclust._core.partition.mixture.starts cimport CENTERS, LABELS, VARIED, partition_rows
from cyclust._core.partition.ordering cimport in_order, order_clusters, reorder_rows
from cyclust._core.runtime.matrix cimport EUCLIDEAN, cell, weight_of
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take, take_doubles, take_indices,
)
from cyclust._core.runtime.random cimport Random, random_stream
from cyclust._core.runtime.status cimport BAD_ARGUMENT, DEGENERATE, NO_MEMORY, OK

cdef enum:
    AMPLE = 5               # times the fewest rows that a model needs
    COUNTED_ROWS = 1024
    MOST_STARTS = 1 << 20
    SEARCHED_COLUMNS = 1024     # for empty directions, under any model
    SMALL_COVARIANCES = 1 << 20

cdef double WEAKEST_PRIOR = 1e-4    # rows
cdef double PLAIN_SCALES = 2.0 ** 300


cdef bint usable(const Matrix* X, const MixtureOptions* options) noexcept nogil:
    cdef Py_ssize_t i
    if options.start == LABELS and options.labels:
        for i in range(X.n):
            if not 0 <= options.labels[i] < options.k:
                return False
    return (
        X.metric == EUCLIDEAN and 1 <= options.k <= X.n and AUTOMATIC <= options.model <= VVV
        and VARIED <= options.start <= LABELS and 1 <= options.n_init <= MOST_STARTS
        and options.regularization < INFINITY and options.max_iter >= 0 and options.tol >= 0
        and (options.start != CENTERS or options.centers != NULL)
        and (options.start != LABELS or options.labels != NULL)
    )


cdef bint may_orient(const Matrix* X, const MixtureOptions* options) noexcept nogil:
    """An automatic choice takes no more memory than the rows do."""
    if options.model != AUTOMATIC:
        return is_oriented(options.model)
    return X.n >= options.k * X.d or options.k * <double>X.d * X.d <= SMALL_COVARIANCES


cdef Py_ssize_t covariance_room(const Matrix* X, const MixtureOptions* options) noexcept nogil:
    return options.k * X.d * (X.d if may_orient(X, options) else 1)


cdef Py_ssize_t empty_room(const Matrix* X, const MixtureOptions* options) noexcept nogil:
    cdef bint searched = X.d <= SEARCHED_COLUMNS or (is_oriented(options.model) and X.n > X.d)
    return min(X.n, X.d) if searched else 0


cdef void count_rows(Setting* setting) noexcept nogil:
    """A weight of 1 is one row, unless the weights average less: then their mean is."""
    cdef const Matrix* X = setting.X
    cdef double total = 0
    cdef Py_ssize_t i, count = 0
    for i in range(X.n if X.weights else 0):
        total += X.weights[i]
        count += X.weights[i] > 0
    setting.prior.row_weight = min(total / count, 1.0) if X.weights else 1.0
    setting.n_rows = total / setting.prior.row_weight if X.weights else X.n


cdef double prior_rows(const Setting* setting) noexcept nogil:
    """Next to none if rows are plentiful; one if a component has no more rows than columns."""
    if setting.options.regularization >= 0:
        return setting.options.regularization
    cdef double scarcity = setting.options.k * setting.space.rank / setting.n_rows
    return max(min(scarcity ** 4, 1.0), WEAKEST_PRIOR)


cdef Status first_start(Setting* setting, MixtureFit* fit, Scratch* keep) noexcept nogil:
    """Label the rows, and set the prior's variances from those labels."""
    cdef const Matrix* X = setting.X
    cdef const MixtureOptions* options = setting.options
    cdef Py_ssize_t k = options.k, d = X.d, c, j
    cdef Random rng = random_stream(options.seed, 0)
    cdef double* within = setting.prior.variances
    cdef Status status = OK
    setting.centers, setting.means = take_doubles(keep, k * d), take_doubles(keep, k * d)
    if keep.failed:
        return NO_MEMORY
    setting.labels = options.labels if options.start == LABELS else fit.labels
    if options.start == CENTERS:
        memcpy(setting.centers, options.centers, k * d * sizeof(double))
    if options.start != LABELS and (k > 1 or options.start == CENTERS):
        status = partition_rows(
            X, options.start, k, &rng, setting.centers, fit.labels, &fit.distinct, keep.run
        )
    for c in range(k):
        memcpy(setting.means + c * d, setting.space.anchor, d * sizeof(double))
    if status == OK:
        status = measure_spread(X, setting.labels, k, setting.means, within, keep.run)
    for j in range(d if status == OK else 0):
        if not (within[j] and setting.variances[j]):
            within[j] = setting.variances[j]
    return status


cdef Status open_setting(
    Setting* setting, const Matrix* X, const MixtureOptions* options, MixtureFit* fit, Scratch* keep
) noexcept nogil:
    setting.X, setting.options = X, options
    setting.variances, setting.prior.variances = take_doubles(keep, X.d), take_doubles(keep, X.d)
    if keep.failed:
        return NO_MEMORY
    count_rows(setting)
    cdef Status status = find_space(
        X, empty_room(X, options) > 0, &setting.space, setting.variances, fit.labels, keep
    )
    if status == OK:
        setting.prior.strength = setting.prior.row_weight * prior_rows(setting)
        status = first_start(setting, fit, keep)
    return DEGENERATE if status == OK and not setting.space.rank else status


cdef void copy_mixture(const Mixture* source, Mixture* target) noexcept nogil:
    """All but the empty directions."""
    cdef Py_ssize_t k = source.k, d = source.d, size = covariance_size(source.model, d)
    target.model, target.k, target.d, target.scale = source.model, k, d, source.scale
    memcpy(target.weights, source.weights, k * sizeof(double))
    memcpy(target.means, source.means, k * d * sizeof(double))
    memcpy(target.covariances, source.covariances, k * size * sizeof(double))


cdef void change_units(MixtureFit* fit, double scale) noexcept nogil:
    cdef double factor = scale / fit.mixture.scale
    set_multiple(fit.prior.variances, factor * factor, fit.prior.variances, fit.mixture.d)
    rescale(&fit.mixture, scale)


cdef void report(
    const Estimate* estimate, const Space* space, const Prior* prior, MixtureFit* fit
) noexcept nogil:
    cdef const Mixture* mixture = &estimate.mixture
    copy_mixture(mixture, &fit.mixture)
    fit.mixture.n_empty = space.n_empty
    if space.n_empty:
        memcpy(fit.mixture.empty, space.empty, space.n_empty * space.d * sizeof(double))
    set_multiple(fit.prior.variances, 1, prior.variances, space.d)
    fit.prior.strength, fit.prior.row_weight = prior.strength, prior.row_weight
    if 1 / PLAIN_SCALES < mixture.scale < PLAIN_SCALES:
        change_units(fit, 1)
    fit.log_likelihood, fit.objective = estimate.log_likelihood, estimate.objective
    fit.rank, fit.n_parameters = space.rank, count_parameters(mixture.model, mixture.k, space.rank)
    fit.aic = 2 * (fit.n_parameters - fit.log_likelihood / prior.row_weight)
    fit.bic = fit.n_parameters * log(estimate.n_rows) - 2 * fit.log_likelihood / prior.row_weight
    fit.icl = fit.bic + 2 * (fit.log_likelihood - estimate.best_scores) / prior.row_weight
    fit.n_iter, fit.converged = estimate.n_iter, estimate.converged
    fit.collapsed = estimate.collapsed


cdef double observed_share(const Setting* setting) noexcept nogil:
    """Of the varying columns' cells, in some evenly spaced rows."""
    cdef const Matrix* X = setting.X
    cdef Py_ssize_t count = min(X.n, <Py_ssize_t>COUNTED_ROWS), missing = 0, t, i
    for t in range(count if X.incomplete else 0):
        for i in range(setting.space.n_varying):
            missing += isnan(cell(X, t * X.n // count, setting.space.varying[i])) != 0
    return 1 - <double>missing / (count * setting.space.n_varying)


cdef Model first_choice(const Setting* setting) noexcept nogil:
    """A variance counts the rows that have its cell, and a covariance those that have both."""
    cdef Py_ssize_t k = setting.options.k, rank = setting.space.rank
    if setting.options.model != AUTOMATIC:
        return setting.options.model
    cdef double share = observed_share(setting), rows = setting.n_rows * share
    cdef bint ample = rows * share >= AMPLE * rows_in_all(VVV, k, rank)
    if ample and may_orient(setting.X, setting.options):
        return VVV
    return VVI if rows >= AMPLE * rows_in_all(VVI, k, rank) else VII


cdef Status fit_models(
    const Setting* setting, MixtureFit* fit, double* sizes, Run* run
) noexcept nogil:
    """An automatic choice that collapses gives way to a simpler model that does not."""
    cdef Model model = first_choice(setting)
    cdef bint found = False
    cdef Scratch scratch
    cdef Estimate best
    cdef Status status
    while True:
        scratch = new_scratch(run)
        status = best_estimate(setting, model, &best, &scratch)
        if status == OK and not (found and best.collapsed):
            report(&best, &setting.space, &setting.prior, fit)
            memcpy(sizes, best.sizes, setting.options.k * sizeof(double))
            found = True
        status = release(&scratch, status)
        if status != OK and status != DEGENERATE:
            return status
        if setting.options.model != AUTOMATIC or model == VII or (found and not fit.collapsed):
            return OK if found else DEGENERATE
        model = VVI if model == VVV else VII


cdef Status sort_components(
    Mixture* mixture, double* sizes, const double* first_rows, bint* changed, Run* run
) noexcept nogil:
    """Largest first, with ties by `first_rows`, or as they stand if that is NULL."""
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t k = mixture.k, size = covariance_size(mixture.model, mixture.d), c
    cdef Errors* clusters = <Errors*>take(&scratch, k, sizeof(Errors))
    cdef Py_ssize_t* order = take_indices(&scratch, k)
    cdef double* spare = take_doubles(&scratch, k * size)
    cdef double* arrays[4]
    cdef Py_ssize_t[4] widths = [1, 1, mixture.d, size]
    arrays[:] = [sizes, mixture.weights, mixture.means, mixture.covariances]
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    for c in range(k):
        clusters[c].weight, clusters[c].first_row = sizes[c], first_rows[c] if first_rows else c
    cdef Status status = order_clusters(clusters, k, order, run)
    changed[0] = status == OK and not in_order(order, k)
    for c in range(4 if changed[0] else 0):
        reorder_rows(arrays[c], order, k, widths[c], spare)
        memcpy(arrays[c], spare, k * widths[c] * sizeof(double))
    return release(&scratch, status)


cdef Status label_in_order(
    const Matrix* X, MixtureFit* fit, double* sizes, Run* run
) noexcept nogil:
    """`sizes` has room for k more numbers."""
    cdef Verdicts verdicts = Verdicts(fit.labels, fit.memberships, NULL)
    cdef Py_ssize_t k = fit.mixture.k, c, i
    cdef double* first_rows = sizes + k
    cdef bint changed, tied = False
    cdef Status status = sort_components(&fit.mixture, sizes, NULL, &changed, run)
    if status == OK:
        status = evaluate(X, &fit.mixture, verdicts, run)
    for c in range(k):
        first_rows[c] = INFINITY
        tied |= c > 0 and sizes[c] == sizes[c - 1]
    if status != OK or not tied:
        return status
    for i in range(X.n - 1, -1, -1):
        if weight_of(X, i) > 0:
            first_rows[fit.labels[i]] = i
    status = sort_components(&fit.mixture, sizes, first_rows, &changed, run)
    return evaluate(X, &fit.mixture, verdicts, run) if status == OK and changed else status


cdef Status gaussian_mixture(
    const Matrix* X, const MixtureOptions* options, MixtureFit* fit, Run* run
) noexcept nogil:
    if not usable(X, options):
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef double* sizes = take_doubles(&scratch, 2 * options.k)
    cdef Setting setting
    cdef Status status = open_setting(&setting, X, options, fit, &scratch)
    if status == OK:
        status = fit_models(&setting, fit, sizes, run)
    if status == OK and options.start >= CENTERS:
        status = evaluate(X, &fit.mixture, Verdicts(fit.labels, fit.memberships, NULL), run)
    elif status == OK:
        status = label_in_order(X, fit, sizes, run)
    return release(&scratch, status)


cdef Status open_em(
    Em* em, Source source, Estimate* estimate, Space* space, const MixtureFit* fit, Scratch* keep
) noexcept nogil:
    cdef const Mixture* start = &fit.mixture
    cdef Status status = space_of(start, space, keep)
    if status != OK:
        return status
    estimate[0] = new_estimate(start.model, start.k, start.scale, space, keep)
    em[0] = new_em(source, estimate, space, &fit.prior, keep)
    if keep.failed:
        return NO_MEMORY
    copy_mixture(start, &estimate.mixture)
    return OK


cdef Status wake_columns(Source source, MixtureFit* fit, Run* run) noexcept nogil:
    """Give a variance to each column that is constant in the earlier fit, but not in these rows."""
    cdef Scratch scratch = new_scratch(run)
    cdef Mixture* mixture = &fit.mixture
    cdef double* variances = fit.prior.variances
    cdef Py_ssize_t d = mixture.d, size = covariance_size(mixture.model, d), c, j
    cdef Estimate estimate
    cdef Space space
    cdef Em em
    cdef Status status = open_em(&em, source, &estimate, &space, fit, &scratch)
    if status != OK or space.n_varying == d:
        return release(&scratch, status)
    status = assess(&em)
    for j in range(d if status == OK else 0):
        if not variances[j]:
            pool_column(em.statistics + <int>RECORDS, mixture.k, d, j, mixture.means, variances)
            for c in range(mixture.k):
                mixture.covariances[c * size + j * (d + 1 if size > d else 1)] = variances[j]
    return release(&scratch, status)


cdef Status mixture_from_source(
    Source source, Py_ssize_t max_iter, double tol, bint renumber, MixtureFit* fit, Run* run
) noexcept nogil:
    if source.frame.metric != EUCLIDEAN or source.frame.d != fit.mixture.d or not tol >= 0:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Estimate estimate
    cdef Space space
    cdef Em em
    cdef bint changed
    change_units(fit, source.frame.scale)
    cdef Status status = wake_columns(source, fit, run)
    if status == OK:
        status = open_em(&em, source, &estimate, &space, fit, &scratch)
    if status == OK:
        status = climb(&em, max_iter, tol)
    if status == OK:
        status = assess(&em)
    if status == OK and renumber:
        status = sort_components(&estimate.mixture, estimate.sizes, NULL, &changed, run)
    if status == OK:
        report(&estimate, &space, &fit.prior, fit)
    return release(&scratch, status)
