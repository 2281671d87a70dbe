"""Self-organizing maps (Kohonen 1982) from start to finish: start, train, measure.

Batch training sees the rows only through a pass. It minimises no objective, so at a fixed radius it
may run round a cycle of nearly equal maps, which counts as converged. Memory: that of k-means with
k nodes, or for online training 8 bytes a row.
"""

from libc.math cimport INFINITY, ceil
from libc.string cimport memcmp, memcpy

from cyclust._core.kernels.records cimport Errors
from cyclust._core.partition.assignment cimport (
    ERRORS, FRESH, KEEP_BOUNDS, KEEP_NOTHING, RECORDS, Assignment, open_assignment, statistics_in,
)
from cyclust._core.partition.codebooks cimport GIVEN_CODEBOOK, PRINCIPAL_PLANE, start_codebook
from cyclust._core.partition.grid cimport grid_usable, node_count, u_matrix
from cyclust._core.partition.mapping cimport (
    GRID_NUMBERS, TOPOLOGY, mapping_size, mapping_source, torn_weight, write_grid,
)
from cyclust._core.partition.online cimport Online, new_online, online_epoch
from cyclust._core.partition.schedule cimport Epoch, progress_at, radius_at
from cyclust._core.partition.smoothing cimport Smoother, new_smoother, smooth
from cyclust._core.rows.reading cimport FEW_CELLS, exact, from_working, keep_working, to_working
from cyclust._core.rows.survey cimport cover
from cyclust._core.runtime.matrix cimport has_centers, is_spherical
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles
from cyclust._core.runtime.sizes cimport clamp
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK

cdef enum:
    MOST_COPIED_CELLS = 1 << 25     # of float64 rows, all of which are read in every epoch
    BATCH_EPOCHS = 30
    STEPS_PER_NODE = 1000

cdef double LAST_RADIUS = 0.4
cdef double FIRST_RATE = 0.1, LAST_RATE = 0.005
cdef double BATCH_TOL = 1e-4
cdef double LLOYD_TOL = 1e-8
cdef double LEAST_ERROR = 1e-4
cdef double ROUNDING = 1e-10        # of a squared distance between unit vectors in float32

cdef struct Training:
    Source source
    Run* run
    Py_ssize_t k
    Grid grid
    Schedule schedule
    Py_ssize_t most_epochs
    Py_ssize_t falling      # epochs that run whatever `tol` says
    double tol
    bint stops_early        # at `tol`, and not only when nothing moves
    double* model           # the centres in working units, then the grid
    double* statistics
    double* earlier         # centres that batch training may come back to
    Smoother smoother
    Online* online          # NULL for batch training


cdef inline double at_most(double default, double first) noexcept nogil:
    return default if first < 0 else min(default, first)


cdef Schedule schedule_for(const MapOptions* options, double n) noexcept nogil:
    cdef Schedule plan = options.schedule
    cdef double side = max(options.grid.rows, options.grid.columns)
    cdef double shown = ceil(STEPS_PER_NODE * node_count(&options.grid) / n)
    if plan.last_radius < 0:
        plan.last_radius = at_most(LAST_RADIUS, plan.first_radius)
    if plan.first_radius < 0:
        plan.first_radius = max(side / (2 if options.bubble else 3), plan.last_radius)
    if plan.last_rate < 0:
        plan.last_rate = at_most(LAST_RATE, plan.first_rate)
    if plan.first_rate < 0:
        plan.first_rate = max(FIRST_RATE, plan.last_rate)
    if plan.epochs < 0 and options.online:
        plan.epochs = clamp(<Py_ssize_t>shown, 2, MOST_AUTOMATIC_EPOCHS // 2)
    elif plan.epochs < 0:
        plan.epochs = BATCH_EPOCHS if plan.first_radius > plan.last_radius else 1
    return plan


cdef bint usable(const Matrix* frame, const MapOptions* options) noexcept nogil:
    if not (has_centers(frame.metric) and grid_usable(&options.grid)):
        return False
    cdef Schedule plan = schedule_for(options, 1)
    return (
        PRINCIPAL_PLANE <= options.start <= GIVEN_CODEBOOK and options.tol < INFINITY
        and plan.last_radius <= plan.first_radius < INFINITY
        and plan.last_rate <= plan.first_rate <= 1
    )


cdef inline double restlessness(double rate, double steps) noexcept nogil:
    """What a trained node still moves in so many steps, squared and over the error. It trembles
    about its place, and walks at random in directions in which all places are as good."""
    return rate * (2 + rate * steps)


cdef Training new_training(Source source, const MapOptions* options, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t k = node_count(&options.grid), d = source.frame.d
    cdef bint automatic = options.schedule.epochs < 0
    cdef Training training
    training.source, training.run, training.k, training.grid = source, keep.run, k, options.grid
    training.schedule = schedule_for(options, source.frame.n)
    training.most_epochs = MOST_AUTOMATIC_EPOCHS if automatic else options.schedule.epochs
    training.falling = training.schedule.epochs - 1
    if training.schedule.first_radius == training.schedule.last_radius and options.tol >= 0:
        training.falling = 0
    training.tol, training.stops_early = options.tol, automatic or options.tol >= 0
    if options.tol < 0 and options.online:
        training.tol = restlessness(training.schedule.last_rate, source.frame.n / <double>k)
    elif options.tol < 0:
        training.tol = BATCH_TOL if training.schedule.last_radius else LLOYD_TOL
    training.model = take_doubles(keep, k * d + <int>GRID_NUMBERS)
    training.statistics = take_doubles(keep, mapping_size(source.frame, k))
    training.online = NULL
    if not options.online:
        training.earlier = take_doubles(keep, k * d)
        training.smoother = new_smoother(source.frame, &options.grid, options.bubble, keep)
    if training.model:
        write_grid(&options.grid, training.model + k * d)
    return training


cdef Status ask(Training* training, int request, Epoch* epoch) noexcept nogil:
    cdef Source source = training.source
    cdef Status status = source.accumulate(
        source.state, training.model, training.k, request, training.statistics
    )
    cdef const Errors* errors = statistics_in(training.statistics, source.frame, training.k).errors
    cdef Py_ssize_t node
    epoch[0] = Epoch(0, 0, 0, 0)
    for node in range(training.k if status == OK else 0):
        epoch.weight += errors[node].weight
        epoch.squares += errors[node].squares
        epoch.distances += errors[node].distances
    return status


cdef Status run_epoch(Training* training, Py_ssize_t number, Epoch* epoch) noexcept nogil:
    if training.online:
        return online_epoch(training.online, &training.schedule, number, training.model, epoch)
    cdef Status status = ask(training, RECORDS | FRESH | ERRORS, epoch)
    if status != OK:
        return status
    return smooth(
        &training.smoother,
        statistics_in(training.statistics, training.source.frame, training.k).records,
        radius_at(&training.schedule, progress_at(number, training.schedule.epochs)),
        training.model, &epoch.moved,
    )


cdef bint came_back(Training* training, Py_ssize_t epochs) noexcept nogil:
    """Whether a batch map repeats itself, after so many `epochs` at one radius (Brent 1980)."""
    cdef Py_ssize_t size = training.k * training.source.frame.d * sizeof(double)
    if epochs > 1 and memcmp(training.earlier, training.model, size) == 0:
        return True
    if epochs & (epochs - 1) == 0:
        memcpy(training.earlier, training.model, size)
    return False


cdef double yardstick(const Training* training, const Epoch* epoch) noexcept nogil:
    """The rows' mean squared error, once for each node. An online map only ever approaches a
    perfect fit, so its error counts as at least a small share of its extent."""
    cdef const Matrix* frame = training.source.frame
    cdef double square, extent = 0
    cdef Py_ssize_t node
    for node in range(training.k if training.online else 0):
        exact.squared_distances(training.model + node * frame.d, frame.origin, 1, frame.d, &square)
        extent += LEAST_ERROR * square + ROUNDING * is_spherical(frame.metric)
    return max(training.k * epoch.squares / epoch.weight, extent)


cdef Status train(Training* training, MapFit* fit) noexcept nogil:
    cdef Py_ssize_t falling = training.falling
    cdef Status status
    cdef Epoch epoch
    fit.n_iter, fit.converged = 0, False
    training.run.total = training.schedule.epochs
    while fit.n_iter < training.most_epochs:
        status = run_epoch(training, fit.n_iter, &epoch)
        if status != OK:
            return status
        fit.curve[fit.n_iter] = epoch.distances / epoch.weight / training.source.frame.scale
        fit.n_iter += 1
        training.run.done, training.run.total = fit.n_iter, max(training.run.total, fit.n_iter)
        if fit.n_iter <= falling:
            continue
        fit.converged = epoch.moved <= training.tol * yardstick(training, &epoch)
        if not training.online and training.tol > 0:
            fit.converged |= came_back(training, fit.n_iter - falling)
        if fit.converged and (training.stops_early or epoch.moved == 0):
            break
    return OK


cdef Status train_and_measure(Training* training, MapFit* fit) noexcept nogil:
    cdef const Matrix* frame = training.source.frame
    cdef Py_ssize_t k = training.k, node
    cdef Epoch last
    cdef Status status = train(training, fit)
    if status == OK:
        status = ask(training, TOPOLOGY, &last)
    if status != OK:
        return status
    fit.quantization_error = last.distances / last.weight / frame.scale
    fit.topographic_error = min(torn_weight(training.statistics, frame, k)[0] / last.weight, 1.0)
    for node in range(k):
        fit.hits[node] = statistics_in(training.statistics, frame, k).errors[node].weight
    u_matrix(&training.grid, frame, training.model, fit.u_matrix)
    from_working(frame, training.model, k, fit.centers)
    return OK


cdef Status start_given(Training* training, const double* centers) noexcept nogil:
    if not to_working(training.source.frame, centers, training.k, training.model):
        return BAD_ARGUMENT
    return OK


cdef Status som(const Matrix* X, const MapOptions* options, MapFit* fit, Run* run) noexcept nogil:
    if not usable(X, options):
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t k = node_count(&options.grid)
    cdef Matrix rows = X[0]
    cdef Assignment state
    cdef Online online
    cdef bint given = options.start == GIVEN_CODEBOOK
    cdef Status status = cover(&rows, fit.centers, k, &scratch) if given else OK
    if status == OK:
        status = keep_working(&rows, FEW_CELLS if X.single else MOST_COPIED_CELLS, &scratch)
    if status == OK:
        # So many rows change node in an epoch that fresh sums cost no more than amended ones.
        status = open_assignment(
            &state, &rows, k, KEEP_NOTHING if options.online else KEEP_BOUNDS, fit.labels, &scratch
        )
    if status != OK:
        return release(&scratch, status)
    cdef Training training = new_training(mapping_source(&state), options, &scratch)
    if options.online:
        online = new_online(&rows, &options.grid, options.bubble, options.seed, &scratch)
        training.online = &online
    if scratch.failed:
        status = NO_MEMORY
    elif given:
        status = start_given(&training, fit.centers)
    else:
        status = start_codebook(
            &rows, &options.grid, options.start, options.seed, training.model, run
        )
    return release(&scratch, train_and_measure(&training, fit) if status == OK else status)


cdef Status som_from_source(
    Source source, const MapOptions* options, MapFit* fit, Run* run
) noexcept nogil:
    if options.online or not usable(source.frame, options):
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Training training = new_training(source, options, &scratch)
    cdef Status status = NO_MEMORY if scratch.failed else start_given(&training, fit.centers)
    return release(&scratch, train_and_measure(&training, fit) if status == OK else status)
