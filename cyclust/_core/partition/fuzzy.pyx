"""Fuzzy c-means from start to finish: seed, choose m, keep the best of the restarts.

An automatic m is the estimate of Schwammle and Jensen (2010), capped at 2, and is lowered until the
first start no longer collapses. Among restarts, a fit that has not collapsed beats one that has,
and then the lower objective wins. Memory: at most one packed copy of the rows, and O(k d).
"""

from libc.math cimport INFINITY, log, pow
from libc.string cimport memcpy

from cyclust._core.kernels.records cimport COUNT, WEIGHT, record_size
from cyclust._core.partition.assignment cimport ERRORS, RECORDS
from cyclust._core.partition.bezdek cimport (
    Bezdek, alternate, any_idle, ask, measure_objective, move_centers, open_bezdek, reseat_idle,
)
from cyclust._core.partition.kmeans cimport KMeansFit, KMeansOptions, kmeans
from cyclust._core.partition.lloyd cimport statistics_of
from cyclust._core.partition.ordering cimport in_order, order_clusters, reorder_rows
from cyclust._core.partition.search cimport MOST_CENTERS
from cyclust._core.partition.seeding cimport KMEANS_PLUS_PLUS
from cyclust._core.partition.sharing cimport (
    Sharing, open_sharing, random_records, sharing_source, write_memberships,
)
from cyclust._core.rows.reading cimport FEW_CELLS, from_working, keep_working, to_working
from cyclust._core.rows.survey cimport cover
from cyclust._core.runtime.matrix cimport has_centers
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles
from cyclust._core.runtime.random cimport Random, random_bits, random_stream
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK

cdef enum:
    KMEANS_UPDATES = 100
    MOST_RENUMBERINGS = 100

cdef double KMEANS_TOL = 1e-5
cdef double LOWERING = 0.7          # of m - 1, after a collapse
cdef double LEAST_M = 1.0001
cdef double MOST_AUTOMATIC_M = 2

# The state of a whole fit. It must not move once it is open.
cdef struct Fitting:
    Bezdek bezdek
    const FuzzyOptions* options
    FuzzyFit* fit
    double* start           # the centres from which the latest attempt began
    double* best            # those of the attempt that `fit` describes
    Py_ssize_t bytes        # of either


cdef double estimate_fuzzifier(double n, double d) noexcept nogil:
    cdef double exponent = -0.0406 * log(n) - 0.1134
    return 1 + (1418 / n + 22.05) / (d * d) + (12.33 / n + 0.243) * pow(d, exponent)


cdef bint usable(const Matrix* frame, const FuzzyOptions* options) noexcept nogil:
    return (
        has_centers(frame.metric) and 1 <= options.k <= MOST_CENTERS // 2
        and (options.m == 0 or 1 < options.m < INFINITY)
        and FROM_KMEANS <= options.start <= FROM_CENTERS and options.n_init >= 1
        and options.max_iter >= 0 and options.tol >= 0
    )


cdef Status open_fitting(
    Fitting* fitting, Source source, const FuzzyOptions* options, FuzzyFit* fit, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t size = options.k * source.frame.d
    open_bezdek(&fitting.bezdek, source, options.k, keep)
    fitting.options, fitting.fit, fitting.bytes = options, fit, size * sizeof(double)
    fitting.start, fitting.best = take_doubles(keep, size), take_doubles(keep, size)
    fitting.bezdek.m = options.m
    return NO_MEMORY if keep.failed else OK


cdef Status estimate(Bezdek* bezdek, double* m) noexcept nogil:
    """A weight counts as so many rows, unless that makes fewer rows than there are."""
    cdef const Matrix* frame = bezdek.source.frame
    cdef Status status = ask(bezdek, RECORDS)
    cdef const double* records = statistics_of(&bezdek.hard).records
    cdef double weight = 0, count = 0
    cdef Py_ssize_t c
    for c in range(bezdek.k):
        weight += records[c * record_size(frame) + <int>WEIGHT]
        count += records[c * record_size(frame) + <int>COUNT]
    m[0] = max(LEAST_M, min(estimate_fuzzifier(max(weight, count), frame.d), MOST_AUTOMATIC_M))
    return status


cdef inline double lowered(double m) noexcept nogil:
    return 1 + LOWERING * (m - 1)


cdef Status lower_until_apart(Fitting* fitting, double m) noexcept nogil:
    """Fit again from the start, at `m` and then lower, while the centres collapse."""
    cdef Bezdek* bezdek = &fitting.bezdek
    cdef Status status = OK
    while status == OK and bezdek.collapsed and m >= LEAST_M:
        bezdek.m = m
        memcpy(bezdek.centers, fitting.start, fitting.bytes)
        status = reseat_idle(bezdek)
        if status == OK:
            status = alternate(bezdek, fitting.options.max_iter, fitting.options.tol)
        m = lowered(m)
    return status


cdef Status attempt(Fitting* fitting, bint first) noexcept nogil:
    """Fit from the centres as they stand, and keep the outcome if it is the best so far."""
    cdef Bezdek* bezdek = &fitting.bezdek
    cdef FuzzyFit* fit = fitting.fit
    cdef const FuzzyOptions* options = fitting.options
    cdef bint choosing = first and options.m == 0
    cdef Status status = estimate(bezdek, &bezdek.m) if choosing else OK
    memcpy(fitting.start, bezdek.centers, fitting.bytes)
    if status == OK:
        status = alternate(bezdek, options.max_iter, options.tol)
    if status == OK and choosing and options.max_iter > 0:
        status = lower_until_apart(fitting, lowered(bezdek.m))
    if status == OK and options.n_init > 1:
        status = measure_objective(bezdek)
    if first or bezdek.collapsed < fit.collapsed or (
        bezdek.collapsed == fit.collapsed and bezdek.objective < fit.objective * (1 - 1e-12)
    ):
        memcpy(fitting.best, bezdek.centers, fitting.bytes)
        fit.m = fit.advised_m = bezdek.m
        fit.objective, fit.n_iter = bezdek.objective, bezdek.n_iter
        fit.converged, fit.collapsed = bezdek.converged, bezdek.collapsed
    return status


cdef Status explain_collapse(Fitting* fitting, bint* strayed) noexcept nogil:
    """Either there are too few distinct rows, or m is too high. A fit that was allowed to converge
    is repeated until an m is known to do. `strayed` is set if other centres have been tried."""
    cdef Bezdek* bezdek = &fitting.bezdek
    cdef FuzzyFit* fit = fitting.fit
    cdef const Matrix* frame = bezdek.source.frame
    cdef Status status = OK
    if any_idle(bezdek):
        strayed[0] = True
        memcpy(bezdek.centers, fitting.start, fitting.bytes)
        status = reseat_idle(bezdek)
    if status != OK or fitting.options.m == 0:
        return status
    fit.advised_m = min(estimate_fuzzifier(frame.n, frame.d), lowered(fit.m), MOST_AUTOMATIC_M)
    if fit.converged and fit.advised_m >= LEAST_M:
        strayed[0] = True
        status = lower_until_apart(fitting, fit.advised_m)
        fit.advised_m = bezdek.m
    return status


cdef Status renumber(Bezdek* bezdek) noexcept nogil:
    """Largest first, from measured errors. A tied row may change sides, so it is checked again."""
    cdef Py_ssize_t k = bezdek.k, d = bezdek.source.frame.d
    cdef Py_ssize_t* order = bezdek.hard.order
    cdef Status status = OK
    cdef int _
    for _ in range(MOST_RENUMBERINGS):
        if status == OK:
            status = order_clusters(statistics_of(&bezdek.hard).errors, k, order, bezdek.hard.run)
        if status != OK or in_order(order, k):
            break
        reorder_rows(bezdek.centers, order, k, d, bezdek.spare)
        memcpy(bezdek.centers, bezdek.spare, k * d * sizeof(double))
        status = ask(bezdek, ERRORS)
    return status


cdef Status settle(Fitting* fitting) noexcept nogil:
    """Go back to the best centres, in their final order, so that the last pass labels by them."""
    cdef Bezdek* bezdek = &fitting.bezdek
    cdef FuzzyFit* fit = fitting.fit
    cdef bint strayed = fitting.options.n_init > 1
    cdef Status status = explain_collapse(fitting, &strayed) if fit.collapsed else OK
    if status == OK and strayed:
        bezdek.m = fit.m
        memcpy(bezdek.centers, fitting.best, fitting.bytes)
        status = ask(bezdek, ERRORS)
    if status == OK and fitting.options.start != FROM_CENTERS:
        status = renumber(bezdek)
    return status


cdef Status finish(Fitting* fitting, Status status) noexcept nogil:
    cdef Bezdek* bezdek = &fitting.bezdek
    cdef const Matrix* frame = bezdek.source.frame
    if status == OK:
        from_working(frame, bezdek.centers, bezdek.k, fitting.fit.centers)
        fitting.fit.objective = bezdek.objective / frame.scale / frame.scale
    fitting.fit.distinct = bezdek.hard.distinct
    return status


cdef Status start_from_fit(Fitting* fitting) noexcept nogil:
    cdef Bezdek* bezdek = &fitting.bezdek
    cdef bint usable = to_working(
        bezdek.source.frame, fitting.fit.centers, bezdek.k, bezdek.centers
    )
    return OK if usable else BAD_ARGUMENT


cdef Status seed(Fitting* fitting, Sharing* state, Random rng) noexcept nogil:
    cdef Bezdek* bezdek = &fitting.bezdek
    cdef const FuzzyOptions* options = fitting.options
    cdef bint refine = options.start == FROM_KMEANS
    cdef KMeansOptions asked = KMeansOptions(
        options.k, KMEANS_PLUS_PLUS, 1, refine, KMEANS_UPDATES if refine else 0, KMEANS_TOL,
        random_bits(&rng),
    )
    cdef KMeansFit hard = KMeansFit(fitting.fit.centers, fitting.fit.labels, 0, 0, False, 0)
    cdef Status status = OK
    if options.start != FROM_CENTERS:
        status = kmeans(bezdek.source.frame, &asked, &hard, bezdek.hard.run)
        bezdek.hard.distinct = hard.distinct
    if status == OK:
        status = start_from_fit(fitting)
    if status == OK and options.start == FROM_RANDOM_MEMBERSHIPS:
        status = random_records(state, 2, random_bits(&rng), statistics_of(&bezdek.hard).records)
        move_centers(bezdek)
    return status


cdef Status fuzzy_cmeans(
    const Matrix* X, const FuzzyOptions* options, FuzzyFit* fit, Run* run
) noexcept nogil:
    if not usable(X, options) or options.k > X.n:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Matrix rows = X[0]
    cdef Sharing state
    cdef Fitting fitting
    cdef Py_ssize_t start
    cdef bint given = options.start == FROM_CENTERS
    cdef Status status = cover(&rows, fit.centers, options.k, &scratch) if given else OK
    if status == OK:
        status = keep_working(&rows, FEW_CELLS, &scratch)
    if status == OK:
        status = open_sharing(&state, &rows, options.k, False, True, fit.labels, &scratch)
    if status == OK:
        status = open_fitting(&fitting, sharing_source(&state), options, fit, &scratch)
    if status != OK:
        return release(&scratch, status)
    for start in range(1 if given else options.n_init):
        status = seed(&fitting, &state, random_stream(options.seed, start))
        if status == OK:
            status = attempt(&fitting, start == 0)
        if status != OK:
            break
    if status == OK:
        status = settle(&fitting)
    if status == OK and fit.memberships:
        status = write_memberships(
            &state, fitting.bezdek.centers, fit.memberships, &fitting.bezdek.objective
        )
    elif status == OK:
        status = measure_objective(&fitting.bezdek)
    return release(&scratch, finish(&fitting, status))


cdef Status fuzzy_from_source(
    Source source, const FuzzyOptions* options, FuzzyFit* fit, Run* run
) noexcept nogil:
    if not usable(source.frame, options):
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Fitting fitting
    cdef Status status = open_fitting(&fitting, source, options, fit, &scratch)
    if status == OK:
        status = start_from_fit(&fitting)
    if status == OK:
        status = attempt(&fitting, True)
    if status == OK:
        status = settle(&fitting)
    if status == OK:
        status = measure_objective(&fitting.bezdek)
    return release(&scratch, finish(&fitting, status))
