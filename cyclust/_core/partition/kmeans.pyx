"""k-means from start to finish: seed, refine, run Lloyd's algorithm, keep the best of the restarts.

The result always comes from Lloyd's algorithm, and the labels from a last pass with the centres
returned. For rows much wider than they are many, the search before it runs in their span. Memory:
one float32 copy of the rows, 12 bytes a row, and O(k d).
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from cyclust._core.partition.assignment cimport (
    ERRORS, KEEP_SUMS, Assignment, assignment_source, open_assignment,
)
from cyclust._core.partition.breathing cimport breath_depth, breathe
from cyclust._core.partition.lloyd cimport (
    Lloyd, descend, new_lloyd, observe, renumber, set_centers, statistics_of,
)
from cyclust._core.partition.search cimport MOST_CENTERS
from cyclust._core.partition.seeding cimport GIVEN_CENTERS, KMEANS_PLUS_PLUS, seed_centers
from cyclust._core.partition.transfers cimport transfer_rows
from cyclust._core.rows.reading cimport FEW_CELLS, from_working, keep_working, project, to_working
from cyclust._core.rows.span cimport span_rows
from cyclust._core.rows.survey cimport cover
from cyclust._core.rows.tally cimport cluster_means
from cyclust._core.runtime.matrix cimport has_centers
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles
from cyclust._core.runtime.random cimport Random, random_stream
from cyclust._core.runtime.status cimport BAD_ARGUMENT, DEGENERATE, NO_MEMORY, OK

cdef double TRANSFER_TOL = 1e-6


cdef bint usable(const Matrix* X, const KMeansOptions* options) noexcept nogil:
    return (
        has_centers(X.metric) and 1 <= options.k <= min(X.n, <Py_ssize_t>MOST_CENTERS // 2)
        and KMEANS_PLUS_PLUS <= options.seeding <= GIVEN_CENTERS and options.n_init >= 1
        and options.max_iter >= 0 and options.tol >= 0
    )


cdef Status start_given(Lloyd* lloyd, const double* centers, Py_ssize_t k) noexcept nogil:
    if not to_working(lloyd.source.frame, centers, k, lloyd.centers):
        return BAD_ARGUMENT
    set_centers(lloyd, lloyd.centers, k)
    return OK


cdef Status one_start(
    Lloyd* lloyd, Assignment* state, const KMeansOptions* options, const double* given, Random rng
) noexcept nogil:
    cdef Status status
    if options.seeding == GIVEN_CENTERS:
        status = start_given(lloyd, given, options.k)
    else:
        status = seed_centers(
            &state.packed, options.seeding, options.k, &rng, lloyd.centers, lloyd.run
        )
        set_centers(lloyd, lloyd.centers, options.k)
    lloyd.inertia = INFINITY
    if status == OK and options.refine and options.max_iter > 0:
        status = breathe(lloyd, &state.search, &rng)
        if status == OK:
            status = transfer_rows(lloyd, &state.search, TRANSFER_TOL)
    if status == OK:
        status = descend(lloyd, options.max_iter, options.tol, True)
    return observe(lloyd, ERRORS) if status == OK else status


cdef Status finish(
    Lloyd* lloyd, const KMeansOptions* options, KMeansFit* fit, Status status
) noexcept nogil:
    cdef const Matrix* frame = lloyd.source.frame
    if status == OK:
        status = observe(lloyd, ERRORS) if options.seeding == GIVEN_CENTERS else renumber(lloyd)
    if status == OK:
        from_working(frame, lloyd.centers, lloyd.k, fit.centers)
        fit.inertia = lloyd.inertia / frame.scale / frame.scale
        fit.n_iter, fit.converged = lloyd.n_iter, lloyd.converged
    fit.distinct = lloyd.distinct
    return status


cdef Status best_start(
    Lloyd* lloyd, Assignment* state, const KMeansOptions* options, const double* given, double* best
) noexcept nogil:
    cdef Lloyd winner = lloyd[0]
    cdef Py_ssize_t start
    cdef Status status
    for start in range(options.n_init):
        status = one_start(lloyd, state, options, given, random_stream(options.seed, start))
        if status != OK or options.n_init == 1:
            return status
        if start == 0 or lloyd.inertia < winner.inertia * (1 - 1e-12):
            winner = lloyd[0]
            memcpy(best, lloyd.centers, options.k * state.packed.X.d * sizeof(double))
    lloyd[0] = winner
    set_centers(lloyd, best, options.k)
    return OK


cdef bint span_pays(const Matrix* X, const KMeansOptions* options) noexcept nogil:
    """Finding the span costs as much as a pass with n centres, and a search makes many passes."""
    return (
        options.refine and options.max_iter > 0 and options.seeding != GIVEN_CENTERS
        and options.k > 1 and not X.incomplete and X.d >= 2 * X.n + 100
        and X.n <= min(70.0 * options.k * options.n_init, 2000.0)
    )


cdef Status label_in_span(
    const Matrix* X, const KMeansOptions* options, KMeansFit* fit, Run* run
) noexcept nogil:
    """The whole fit there, of which only the labels are of use."""
    cdef Scratch scratch = new_scratch(run)
    cdef Matrix span
    cdef Status status = span_rows(X, &span, &scratch)
    return release(&scratch, kmeans(&span, options, fit, run) if status == OK else status)


cdef Status from_labels(
    Lloyd* lloyd, Assignment* state, const KMeansOptions* options
) noexcept nogil:
    cdef const Matrix* X = state.packed.X
    cdef Py_ssize_t k = options.k, c
    lloyd.k = k
    cdef Status status = cluster_means(
        &state.tally, state.search.labels, k, statistics_of(lloyd).records, lloyd.centers
    )
    if status != OK:
        return status
    for c in range(k):
        project(X, lloyd.centers + c * X.d)
    return descend(lloyd, options.max_iter, options.tol, True)


cdef Status kmeans(
    const Matrix* X, const KMeansOptions* options, KMeansFit* fit, Run* run
) noexcept nogil:
    if not usable(X, options):
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t k = options.k, capacity = k + (breath_depth(k, X.n) if options.refine else 0)
    cdef Matrix rows = X[0]
    cdef Assignment state
    cdef Status status = OK
    if options.seeding == GIVEN_CENTERS:
        status = cover(&rows, fit.centers, k, &scratch)
    if status == OK:
        status = keep_working(&rows, FEW_CELLS, &scratch)
    cdef bint labelled = status == OK and span_pays(X, options)
    if labelled:
        status = label_in_span(&rows, options, fit, run)
    if status == DEGENERATE:
        labelled, status = False, OK
    if status == OK:
        status = open_assignment(&state, &rows, capacity, KEEP_SUMS, fit.labels, &scratch)
    if status != OK:
        return release(&scratch, status)
    cdef Lloyd lloyd = new_lloyd(assignment_source(&state), capacity, &scratch)
    cdef double* best = take_doubles(&scratch, k * X.d if options.n_init > 1 else 0)
    if scratch.failed:
        status = NO_MEMORY
    elif labelled:
        status = from_labels(&lloyd, &state, options)
    else:
        status = best_start(&lloyd, &state, options, fit.centers, best)
    return release(&scratch, finish(&lloyd, options, fit, status))


cdef Status kmeans_from_source(
    Source source, const KMeansOptions* options, KMeansFit* fit, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Lloyd lloyd = new_lloyd(source, options.k, &scratch)
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    cdef Status status = start_given(&lloyd, fit.centers, options.k)
    if status == OK:
        status = descend(&lloyd, options.max_iter, options.tol, True)
    return release(&scratch, finish(&lloyd, options, fit, status))
