"""The best of several starts: short runs of EM from each, and a full run from the most promising
(Biernacki, Celeux and Govaert 2003).

A fit that has collapsed has a likelihood without bound, so it ranks below every other. Ties go to
the earlier start. Each start has its own random stream, so small ones may run side by side.
Their short runs take no momentum, which would carry components onto the ties of a few rounded rows.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from cyclust._core.partition.mixture.em cimport Em, assess, climb, new_em, new_estimate, skip_faint
from cyclust._core.partition.mixture.expectation cimport (
    Expectation, expectation_source, keep_rows, open_expectation,
)
from cyclust._core.partition.mixture.models cimport (
    covariance_size, is_oriented, rows_in_all, rows_per_component,
)
from cyclust._core.partition.mixture.momentum cimport hasten, takes_momentum
from cyclust._core.partition.mixture.spread cimport measure_spread
from cyclust._core.partition.mixture.starts cimport (
    CENTERS, VARIED, Views, fit_labels, halve_rows, open_views, partition_view,
)
from cyclust._core.runtime.memory cimport new_scratch, release, take, take_doubles, take_labels
from cyclust._core.runtime.random cimport Random, random_stream
from cyclust._core.runtime.status cimport DEGENERATE, NO_MEMORY, OK, STOPPED, TOO_FEW_ROWS
from cyclust._core.runtime.threads cimport Run, parallel_for, serial_run

cdef enum:
    SHORT_RUN = 50          # plain updates, or half as many with momentum
    CATCH_UP = 2            # updates on all the rows, after a short run on a sample
    LEAST_SAMPLE = 2048
    SAMPLE_MARGIN = 10      # times the rows that the components need
    SMALL_PASS = 1 << 22    # products

cdef double SHORT_TOL = 1e-4
cdef double TIE = 1e-9      # in the objective, for each row

cdef struct Entry:
    Estimate estimate
    Status status
    bint final

cdef struct Contest:
    const Setting* setting
    Views views
    Entry* entries
    Py_ssize_t count
    bint small              # a pass costs little
    Run* run

# EM with rows in memory for its source. It must not move once it is open.
cdef struct Bench:
    Expectation state
    Em em


cdef Status open_bench(
    Bench* bench, const Setting* setting, const Matrix* rows, Estimate* estimate, Scratch* keep
) noexcept nogil:
    cdef bint oriented = is_oriented(estimate.mixture.model)
    open_expectation(&bench.state, rows, estimate.mixture.k, oriented, setting.space.n_empty, keep)
    bench.em = new_em(
        expectation_source(&bench.state), estimate, &setting.space, &setting.prior, keep
    )
    return NO_MEMORY if keep.failed else keep_rows(&bench.state, keep)


cdef Status begin_first(const Setting* setting, Bench* bench) noexcept nogil:
    cdef double* means = bench.em.estimate.mixture.means
    cdef Py_ssize_t k = setting.options.k, d = setting.X.d, c, i, j
    memcpy(means, setting.means, k * d * sizeof(double))
    cdef Status status = fit_labels(&bench.em, &bench.state, setting.labels)
    for c in range(k if setting.options.start == CENTERS else 0):
        for i in range(setting.space.n_varying):
            j = c * d + setting.space.varying[i]
            means[j] = setting.centers[j] * setting.X.scale
    return status


cdef Status begin_later(
    const Contest* contest, Py_ssize_t index, Bench* bench, Scratch* scratch
) noexcept nogil:
    cdef const MixtureOptions* options = contest.setting.options
    cdef const Matrix* rows = &contest.views.rows
    cdef Random rng = random_stream(options.seed, index)
    cdef double* means = bench.em.estimate.mixture.means
    cdef double* variances = take_doubles(scratch, rows.d)
    cdef int32_t* labels = take_labels(scratch, rows.n)
    cdef Py_ssize_t c
    cdef Status status
    if scratch.failed:
        return NO_MEMORY
    if index == options.n_init:
        status = halve_rows(&contest.views, options.k, labels, scratch.run)
    else:
        status = partition_view(
            &contest.views, options.start, index, options.k, &rng, means, labels, scratch.run
        )
    for c in range(options.k):
        memcpy(means + c * rows.d, contest.setting.space.anchor, rows.d * sizeof(double))
    if status == OK:
        status = measure_spread(rows, labels, options.k, means, variances, scratch.run)
    return fit_labels(&bench.em, &bench.state, labels) if status == OK else status


cdef Status go_on(
    const Setting* setting, Estimate* estimate, Py_ssize_t max_iter, double tol, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Bench bench
    cdef Status status = open_bench(&bench, setting, setting.X, estimate, &scratch)
    if status == OK:
        skip_faint(&bench.em, tol)
        status = hasten(&bench.em, max_iter, tol)
    return release(&scratch, assess(&bench.em) if status == OK else status)


cdef Status try_start(const Contest* contest, Py_ssize_t index, Run* run) noexcept nogil:
    cdef const Setting* setting = contest.setting
    cdef const MixtureOptions* options = setting.options
    cdef const Matrix* rows = &contest.views.rows if index else setting.X
    cdef Entry* entry = &contest.entries[index]
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t max_iter = options.max_iter
    cdef double tol = options.tol
    cdef bint sampled = rows.n < setting.X.n, hasty
    cdef Bench bench
    entry.final = contest.count == 1
    hasty = not (entry.final or contest.small) and takes_momentum(entry.estimate.mixture.model)
    if not entry.final:
        max_iter = min(max_iter - (CATCH_UP if sampled else 0), SHORT_RUN // (1 + hasty))
        tol = max(tol, SHORT_TOL)
    cdef Status status = open_bench(&bench, setting, rows, &entry.estimate, &scratch)
    if status == OK and index == 0:
        status = begin_first(setting, &bench)
    elif status == OK:
        status = begin_later(contest, index, &bench, &scratch)
    if status == OK:
        skip_faint(&bench.em, 0.0 if entry.final else tol)
        status = hasten(&bench.em, max_iter, tol) if hasty else climb(&bench.em, max_iter, tol)
    if status == OK and not sampled:
        status = assess(&bench.em)
    status = release(&scratch, status)
    if status == OK and sampled:
        max_iter = min(entry.estimate.n_iter + CATCH_UP, options.max_iter)
        status = go_on(setting, &entry.estimate, max_iter, tol, run)
    return status


cdef void start_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Contest* contest = <Contest*>data
    cdef Run run = serial_run(contest.run)
    contest.entries[index].status = try_start(contest, index, &run)


cdef inline bint is_fatal(Status status) noexcept nogil:
    return status != OK and status != DEGENERATE and status != TOO_FEW_ROWS


cdef Status try_starts(Contest* contest) noexcept nogil:
    cdef bint side_by_side = contest.count > 1 and contest.small
    cdef Py_ssize_t index
    if side_by_side:
        if parallel_for(contest.run, start_task, contest, contest.count, INFINITY) != OK:
            return STOPPED
    for index in range(contest.count):
        if not side_by_side:
            contest.entries[index].status = try_start(contest, index, contest.run)
        if is_fatal(contest.entries[index].status):
            return contest.entries[index].status
    return OK


cdef bint beats(const Setting* setting, const Estimate* a, const Estimate* b) noexcept nogil:
    if a.collapsed != b.collapsed:
        return b.collapsed
    return a.objective > b.objective + TIE * setting.n_rows * setting.prior.row_weight


cdef Entry* leader(const Contest* contest) noexcept nogil:
    cdef Entry* best = NULL
    cdef Entry* entry
    cdef Py_ssize_t index
    for index in range(contest.count):
        entry = &contest.entries[index]
        if entry.status == OK:
            if not best or beats(contest.setting, &entry.estimate, &best.estimate):
                best = entry
    return best


cdef Status finish_leader(const Contest* contest) noexcept nogil:
    """Run the leader to the end, and the next if that collapses."""
    cdef const MixtureOptions* options = contest.setting.options
    cdef Entry* entry = leader(contest)
    while entry and not entry.final:
        entry.status = go_on(
            contest.setting, &entry.estimate, options.max_iter, options.tol, contest.run
        )
        if is_fatal(entry.status):
            return entry.status
        entry.final = True
        entry = leader(contest)
    return OK


cdef Status try_last_resort(Contest* contest, Model model, Scratch* keep) noexcept nogil:
    """A start with clusters of even size, if no other has come to a sound fit."""
    cdef const Setting* setting = contest.setting
    cdef Entry* entry = leader(contest)
    cdef bint sound = entry != NULL and not entry.estimate.collapsed
    if sound or contest.count == 1 or setting.options.start != VARIED:
        return OK
    entry = &contest.entries[contest.count]
    entry.estimate = new_estimate(model, setting.options.k, setting.X.scale, &setting.space, keep)
    entry.status = NO_MEMORY if keep.failed else try_start(contest, contest.count, keep.run)
    contest.count += 1
    return entry.status if is_fatal(entry.status) else finish_leader(contest)


cdef Status open_contest(
    Contest* contest, const Setting* setting, Model model, Scratch* keep
) noexcept nogil:
    cdef const MixtureOptions* options = setting.options
    cdef Py_ssize_t k = options.k, rank = setting.space.rank, index
    cdef Py_ssize_t size = SAMPLE_MARGIN * k * max(rows_per_component(model, rank), 10)
    cdef bint hopeless = setting.n_rows < rows_in_all(model, k, rank)
    cdef Random rng = random_stream(options.seed, options.n_init)
    cdef double products = k * covariance_size(model, setting.X.d)
    contest.setting, contest.run = setting, keep.run
    contest.small = products * (setting.X.n + setting.X.d) < SMALL_PASS
    contest.count = 1 if k == 1 or options.start >= CENTERS or hopeless else options.n_init
    contest.entries = <Entry*>take(keep, contest.count + 1, sizeof(Entry))
    for index in range(contest.count):
        if not keep.failed:
            contest.entries[index].estimate = new_estimate(
                model, k, setting.X.scale, &setting.space, keep
            )
    if keep.failed or contest.count == 1:
        return NO_MEMORY if keep.failed else OK
    return open_views(
        &contest.views, setting.X, max(size, <Py_ssize_t>LEAST_SAMPLE), options.start,
        is_oriented(model), &setting.space, setting.variances, &rng, keep,
    )


cdef Status best_estimate(
    const Setting* setting, Model model, Estimate* best, Scratch* keep
) noexcept nogil:
    cdef Contest contest
    cdef Status status = open_contest(&contest, setting, model, keep)
    if status == OK:
        status = try_starts(&contest)
    if status == OK:
        status = finish_leader(&contest)
    if status == OK:
        status = try_last_resort(&contest, model, keep)
    if status != OK or not leader(&contest):
        return DEGENERATE if status == OK else status
    best[0] = leader(&contest).estimate
    return OK
